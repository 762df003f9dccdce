import { type Connection, folderSchema, joinPath, parseInput } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { z } from 'zod';
import { FormDialog } from './Dialog.tsx';
import { TextField } from './Field.tsx';
import { FolderBrowser } from './FolderBrowser.tsx';
import type { FormValues } from './form-values.ts';

interface FolderPickerProps {
  title?: string;
  submitLabel?: string;
  connection?: Connection | undefined;
  initialPath?: string;
  /** Additional form fields. */
  children?: ReactNode;
  onPick(path: string, values: FormValues): unknown;
  onClose(): void;
}

export function FolderPicker({
  connection,
  initialPath = '',
  onPick,
  children,
  ...dialog
}: FolderPickerProps): ReactNode {
  const [path, setPath] = useState(initialPath);
  async function pick(values: FormValues): Promise<void> {
    const { inside } = parseInput(z.object({ inside: folderSchema }), { inside: values('inside') });
    await onPick(joinPath(path, inside), values);
  }
  return (
    <FormDialog title="Choose a folder" submitLabel="Use this folder" {...dialog} onSubmit={pick}>
      <FolderBrowser connection={connection} path={path} onOpen={setPath} />
      <TextField name="inside" label="New subfolder (optional)" />
      {children}
    </FormDialog>
  );
}

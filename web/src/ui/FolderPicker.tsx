import type { Connection } from '@towline/shared';
import { joinPath } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { FormDialog } from './Dialog.tsx';
import { TextField } from './Field.tsx';
import { FolderBrowser } from './FolderBrowser.tsx';

interface FolderPickerProps {
  connection: Connection | undefined;
  onPick(path: string): void;
  onClose(): void;
}

export function FolderPicker({ connection, onPick, onClose }: FolderPickerProps): ReactNode {
  const [path, setPath] = useState('');
  const pick = async (inside: string): Promise<void> => onPick(joinPath(path, inside));
  return (
    <FormDialog
      title="Choose a folder"
      submitLabel="Use this folder"
      onClose={onClose}
      onSubmit={(values) => pick(values('inside').trim())}
    >
      <FolderBrowser connection={connection} path={path} onOpen={setPath} />
      <TextField name="inside" label="New folder inside it (optional)" />
    </FormDialog>
  );
}

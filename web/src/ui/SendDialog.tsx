import { nameOf, Problem } from '@towline/shared';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { updateCachedTransfers } from '../api/overview.ts';
import { FormDialog } from './Dialog.tsx';
import { SelectField, TextField } from './Field.tsx';
import type { Submission } from './Form.tsx';
import type { FormValues } from './form-values.ts';
import { toast } from './Toasts.tsx';
import { AfterFetchFields, readAfterFetch, useLocationOptions } from './transfer-fields.tsx';

interface SendDialogProps {
  from: string;
  path: string;
  /** The file's stamp from the listing in Files. If given, a different file that now has the same name is not sent. */
  stamp?: string;
  onClose(): void;
}

/** Queues a copy of a file from the connection `from`, or from the user's home if `from` is empty. */
export function SendDialog({ from, path, stamp, onClose }: SendDialogProps): ReactNode {
  const locationOptions = useLocationOptions().filter(([name]) => name !== from);
  async function send(values: FormValues, { key }: Submission): Promise<void> {
    if (stamp && !(await api.fileExists({ location: from, path, stamp })))
      throw new Problem('not_found', `“${nameOf(path)}” has been deleted, moved or changed since it was listed.`);
    const transfer = await api.call('send', {
      body: {
        from: from || null,
        path,
        destination: values('destination') || null,
        folder: values('folder'),
        ...readAfterFetch(values),
      },
      headers: { 'idempotency-key': key },
    });
    updateCachedTransfers([transfer]);
    toast(`${transfer.name} is queued. You can see its progress under Downloads.`);
  }
  return (
    <FormDialog title={`Send ${nameOf(path)}`} submitLabel="Send" onClose={onClose} onSubmit={send}>
      <SelectField name="destination" label="Send to" options={locationOptions} />
      <TextField name="folder" label="Folder (optional)" />
      {from && <AfterFetchFields />}
    </FormDialog>
  );
}

import { type AfterFetchFields as AfterFetch, type IfExists, nameOf, Problem } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api } from '../api/client.ts';
import { useConnections } from '../api/connections.ts';
import { updateCachedTransfers } from '../api/overview.ts';
import { useRights } from '../api/rights.ts';
import { FormDialog } from './Dialog.tsx';
import { SelectField, TextField } from './Field.tsx';
import type { Submission } from './Form.tsx';
import type { FormValues } from './form-values.ts';
import { toast } from './Toasts.tsx';

const IF_EXISTS_OPTIONS: [IfExists, string][] = [
  ['fail', 'Stop and ask'],
  ['keep_both', 'Keep both'],
  ['replace', 'Replace the file'],
];

/**
 * Replacing deletes the existing file, which only managers may do on a team's connection. An empty `destination` means
 * the user's home.
 */
export function useMayReplace(destination: string): boolean {
  const { may } = useRights();
  const connection = useConnections().find(({ name }) => name === destination);
  return !connection || may('manager', connection);
}

export function useIfExistsOptions(destination: string): [IfExists, string][] {
  const mayReplace = useMayReplace(destination);
  return IF_EXISTS_OPTIONS.filter(([choice]) => mayReplace || choice !== 'replace');
}

/**
 * Returns the options for a location field: the user's home, whose value is an empty string, and then each connection.
 */
export function useLocationOptions(): [string, string][] {
  return [['', 'My files'], ...useConnections().map(({ name }): [string, string] => [name, name])];
}

const AFTER_FETCH_OPTIONS: [string, string][] = [
  ['leave', 'Keep the original'],
  ['delete', 'Delete the original'],
  ['move', 'Move the original to a folder'],
];

/** The fields for what happens to a file on a connection after it has been fetched. */
export function AfterFetchFields({ stored = {} }: { stored?: Record<string, unknown> }): ReactNode {
  const [choice, setChoice] = useState(String(stored.afterFetch ?? 'leave'));
  return (
    <div className="columns">
      <SelectField
        name="afterFetch"
        label="After the transfer"
        options={AFTER_FETCH_OPTIONS}
        value={choice}
        onChange={({ target }) => setChoice(target.value)}
      />
      {choice === 'move' && (
        <TextField
          name="moveTo"
          label="Folder for the original"
          placeholder="archive"
          defaultValue={String(stored.moveTo ?? '')}
          required
        />
      )}
    </div>
  );
}

export function readAfterFetch(values: FormValues): AfterFetch {
  const afterFetch = (values('afterFetch') || 'leave') as AfterFetch['afterFetch'];
  return { afterFetch: afterFetch === 'leave' ? undefined : afterFetch, moveTo: values('moveTo') || undefined };
}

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

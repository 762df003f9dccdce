import { type AfterFetchFields as AfterFetch, type IfExists, nameOf, Problem } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api } from '../api/client.ts';
import { useConnections } from '../api/connections.ts';
import { showTransfers } from '../api/overview.ts';
import { useRights } from '../api/rights.ts';
import { FormDialog } from './Dialog.tsx';
import { SelectField, TextField } from './Field.tsx';
import type { Submission } from './Form.tsx';
import type { Values } from './form-values.ts';
import { toast } from './Toasts.tsx';

const IF_EXISTS_OPTIONS: [IfExists, string][] = [
  ['fail', 'Stop and ask'],
  ['keep_both', 'Keep both'],
  ['replace', 'Replace it'],
];

/** Replacing deletes a file, which on a team's connection only managers may do. An empty name means the user's files. */
export function useMayReplace(destination: string): boolean {
  const { may } = useRights();
  const connection = useConnections().find(({ name }) => name === destination);
  return !connection || may('manager', connection);
}

export function useIfExistsOptions(destination: string): [IfExists, string][] {
  const mayReplace = useMayReplace(destination);
  return IF_EXISTS_OPTIONS.filter(([choice]) => mayReplace || choice !== 'replace');
}

/** The user's files, under the empty name, and then each connection. */
export function usePlaces(): [string, string][] {
  return [['', 'My files'], ...useConnections().map(({ name }): [string, string] => [name, name])];
}

const AFTER_FETCH_OPTIONS: [string, string][] = [
  ['leave', 'Leave it there'],
  ['delete', 'Delete it there'],
  ['move', 'Move it to a folder'],
];

/** What becomes of a file on a connection once it has been fetched. */
export function AfterFetchFields({ stored = {} }: { stored?: Record<string, unknown> }): ReactNode {
  const [choice, setChoice] = useState(String(stored.afterFetch ?? 'leave'));
  return (
    <div className="columns">
      <SelectField
        name="afterFetch"
        label="Once a file is fetched"
        options={AFTER_FETCH_OPTIONS}
        value={choice}
        onChange={({ target }) => setChoice(target.value)}
      />
      {choice === 'move' && (
        <TextField
          name="moveTo"
          label="Move it to"
          placeholder="archive"
          defaultValue={String(stored.moveTo ?? '')}
          required
        />
      )}
    </div>
  );
}

export function afterFetchOf(values: Values): AfterFetch {
  const afterFetch = (values('afterFetch') || 'leave') as AfterFetch['afterFetch'];
  return { afterFetch: afterFetch === 'leave' ? undefined : afterFetch, moveTo: values('moveTo') || undefined };
}

interface SendDialogProps {
  from: string;
  path: string;
  /** From the listing in Files. With it, another file that has taken the name is not sent. */
  stamp?: string;
  onClose(): void;
}

/** Queues a copy of a file that is on the connection `from`, or, with none, in the user's files. */
export function SendDialog({ from, path, stamp, onClose }: SendDialogProps): ReactNode {
  const places = usePlaces().filter(([name]) => name !== from);
  async function send(values: Values, { key }: Submission): Promise<void> {
    if (stamp && !(await api.fileExists({ location: from, path, stamp })))
      throw new Problem('not_found', `“${nameOf(path)}” has been deleted, moved or changed since it was listed.`);
    const transfer = await api.call('send', {
      body: {
        from: from || null,
        path,
        destination: values('destination') || null,
        folder: values('folder'),
        ...afterFetchOf(values),
      },
      headers: { 'idempotency-key': key },
    });
    showTransfers([transfer]);
    toast(`${transfer.name} is queued. Follow it under Downloads.`);
  }
  return (
    <FormDialog title={`Send ${nameOf(path)}`} submitLabel="Send" onClose={onClose} onSubmit={send}>
      <SelectField name="destination" label="To" options={places} />
      <TextField name="folder" label="Folder (optional)" />
      {from && <AfterFetchFields />}
    </FormDialog>
  );
}

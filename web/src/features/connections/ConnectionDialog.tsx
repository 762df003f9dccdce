import { useMutation } from '@tanstack/react-query';
import type { Connection } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import { type Values, valuesOf } from '../../ui/Form.tsx';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { SpecFields } from '../../ui/SpecFields.tsx';
import { ADDRESS_FIELDS, conventionFields, settingsOf, TYPE_NAMES } from './fields.ts';

interface ConnectionDialogProps {
  /** Null for a new one. */
  stored: Connection | null;
  isAdmin: boolean;
  onClose(): void;
}

export function ConnectionDialog({ stored, isAdmin, onClose }: ConnectionDialogProps): ReactNode {
  const [type, setType] = useState(stored?.type ?? 'sftp');
  const [hostKey, setHostKey] = useState(String(stored?.hostKey ?? ''));
  const testing = useMutation({
    mutationFn(values: Values) {
      const settings = settingsOf(type, values);
      return stored
        ? api.call('testConnection', { id: stored.id, body: { settings } })
        : api.call('testNewConnection', { body: settings });
    },
  });

  async function save(values: Values): Promise<void> {
    const body = settingsOf(type, values);
    await (stored ? api.call('changeConnection', { id: stored.id, body }) : api.call('addConnection', { body }));
    refresh('listConnections', 'overview', 'listFeeds', 'listSchedules');
  }

  const types = Object.entries(TYPE_NAMES).filter(([key]) => (stored ? key === type : isAdmin || key !== 'folder'));
  const result = testing.data;
  const testButton = (
    <Button
      busy={testing.isPending}
      onClick={({ currentTarget: { form } }) => form?.reportValidity() && testing.mutate(valuesOf(form))}
    >
      {testing.isPending ? 'Testing…' : 'Test'}
    </Button>
  );
  const accept = (): void => {
    setHostKey(result?.hostKey ?? '');
    testing.reset();
  };

  return (
    <FormDialog
      title={stored ? `Change ${stored.name}` : 'New connection'}
      wide
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
      extra={testButton}
    >
      <div className="columns">
        <TextField
          name="name"
          label="Name"
          defaultValue={stored?.name}
          hint={stored && 'Feeds and schedules follow a new name. Your scripts must be given it.'}
          required
        />
        <SelectField
          label="Type"
          options={types}
          value={type}
          onChange={({ target }) => setType(target.value as Connection['type'])}
        />
      </div>
      <SpecFields key={type} specs={ADDRESS_FIELDS[type]} stored={stored ?? {}} />
      {type === 'sftp' && (
        <TextField
          name="hostKey"
          label="Host key"
          placeholder="SHA256:… Test shows it"
          value={hostKey}
          onChange={({ target }) => setHostKey(target.value)}
        />
      )}
      <details>
        <summary>Temporary names, markers and order</summary>
        <SpecFields specs={conventionFields(type)} stored={stored ?? {}} />
      </details>
      <ErrorNotice error={testing.error} />
      {result && (
        <Notice tone={result.ok ? 'good' : result.hostKey && !hostKey ? 'warn' : 'bad'}>
          {result.message}
          {result.hostKey && (
            <div className="cluster spread">
              <code>{result.hostKey}</code>
              <Button onClick={accept}>Accept this key</Button>
            </div>
          )}
        </Notice>
      )}
    </FormDialog>
  );
}

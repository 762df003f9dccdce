import {
  type Connection,
  type FormField,
  fieldsOf,
  type GeneratedKey,
  namesOf,
  PROTOCOLS,
  secretsOf,
} from '@towline/shared';
import { type ReactNode, useRef, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import { FormFields } from '../../ui/FormFields.tsx';
import type { Values } from '../../ui/form-values.ts';
import { Notice } from '../../ui/Notice.tsx';
import { TeamField } from '../../ui/Team.tsx';
import { toast } from '../../ui/Toasts.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { settingsOf } from './fields.ts';
import { KeyGenerator } from './KeyGenerator.tsx';

interface ConnectionDialogProps {
  /** Null for a new one. */
  connection: Connection | null;
  isAdmin: boolean;
  onClose(): void;
}

export function ConnectionDialog({ connection, isAdmin, onClose }: ConnectionDialogProps): ReactNode {
  const { opened: stored, merge } = useEdit(connection, () => api.call('getConnection', { id: connection?.id ?? '' }));
  const [type, setType] = useState(stored?.type ?? 'sftp');
  const fields = fieldsOf(type);
  const pinField = fields.find(({ role }) => role === 'pin');
  const [pin, setPin] = useState(String(stored?.[pinField?.name ?? ''] ?? ''));
  const [isOtherAccount, setIsOtherAccount] = useState(false);
  const [generated, setGenerated] = useState<GeneratedKey | null>(null);
  const [hasPastedKey, setHasPastedKey] = useState(false);
  const dismissTest = useRef(() => {});
  const isSaving = useRef(false);

  async function test(values: Values, dismiss: () => void): Promise<ReactNode> {
    const settings = settingsOf(type, values);
    const {
      ok,
      message,
      rights,
      hostKey: seen,
    } = await (stored
      ? api.call('testConnection', { id: stored.id, body: { settings } })
      : api.call('testNewConnection', { body: settings }));
    refresh('listConnections', 'overview');
    dismissTest.current = dismiss;
    const accept = (): void => {
      setPin(seen ?? '');
      dismiss();
    };
    return (
      <Notice tone={ok ? 'good' : rights || (seen && !pin) ? 'warn' : 'bad'}>
        {message}
        {seen && (
          <div className="cluster spread">
            <code>{seen}</code>
            <Button onClick={accept}>Accept this {pinField?.label.split(' ').at(-1)?.toLowerCase()}</Button>
          </div>
        )}
      </Notice>
    );
  }

  async function save(values: Values, { initial }: Submission): Promise<void> {
    const body = settingsOf(type, values);
    const meant =
      secretsOf(type).some((name) => values(name)) || generated ? ['type', ...namesOf(type, 'account')] : [];
    isSaving.current = true;
    try {
      if (stored)
        await api.call('changeConnection', {
          id: stored.id,
          body: await merge(settingsOf(type, initial), body, meant),
        });
      else await api.call('addConnection', { body });
    } catch (error) {
      isSaving.current = false;
      throw error;
    }
    refresh('listConnections', 'overview', 'listFeeds', 'listSchedules', 'session', 'list');
  }

  function close(): void {
    if (generated && !isSaving.current)
      toast('The generated key was not saved, and is gone. If the partner has its public half, give them a new one.');
    onClose();
  }

  function withSecretState(field: FormField): FormField {
    if (!stored?.storedSecrets.some((name) => name === field.name)) return field;
    if (isOtherAccount && !(field.kind === 'key' && stored.publicKey))
      return { ...field, placeholder: 'Enter it again', hint: 'It is not kept for another server or account.' };
    return { ...field, placeholder: 'Unchanged', isRemovable: secretsOf(type).length > 1 };
  }

  function changeKey(key: GeneratedKey | null): void {
    setGenerated(key);
    setHasPastedKey(false);
    dismissTest.current();
  }

  const mainFields = fields
    .filter((field) => !field.isAdvanced && field !== pinField)
    .filter(({ name }) => !generated || !['privateKey', 'passphrase'].includes(name));
  const types = Object.entries(PROTOCOLS)
    .filter(([key, { needsAdmin }]) => (stored ? key === type : isAdmin || !needsAdmin))
    .map(([key, { title }]): [string, string] => [key, title]);
  return (
    <FormDialog
      title={stored ? `Change ${stored.name}` : 'New connection'}
      wide
      submitLabel="Save"
      onClose={close}
      onSubmit={save}
      onEdit={(values, initial) => {
        setIsOtherAccount(namesOf(type, 'account').some((name) => values(name).trim() !== initial(name)));
        setHasPastedKey(values('privateKey').trim() !== '');
      }}
      trial={{ label: 'Test', run: test }}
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
          onChange={({ target }) => {
            setType(target.value as Connection['type']);
            setPin('');
            setGenerated(null);
          }}
        />
      </div>
      <TeamField team={stored?.team} />
      <FormFields key={type} fields={mainFields.map(withSecretState)} stored={stored ?? {}} />
      {fields.some(({ role }) => role === 'key') && (
        <KeyGenerator
          generated={generated}
          storedPublicKey={hasPastedKey ? null : (stored?.publicKey ?? null)}
          onChange={changeKey}
        />
      )}
      {pinField && (
        <TextField
          name={pinField.name}
          label={pinField.label}
          placeholder={pinField.placeholder}
          hint={pinField.hint}
          value={pin}
          onChange={({ target }) => setPin(target.value)}
        />
      )}
      <details>
        <summary>Temporary names, markers and more</summary>
        <FormFields fields={fields.filter(({ isAdvanced }) => isAdvanced)} stored={stored ?? {}} />
      </details>
    </FormDialog>
  );
}

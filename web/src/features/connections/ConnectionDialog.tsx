import {
  type Connection,
  type FormField,
  fieldNamesWithRole,
  fieldsOf,
  type GeneratedKey,
  PROTOCOLS,
  secretFieldNames,
} from '@towline/shared';
import { type ReactNode, useRef, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import { FormFields } from '../../ui/FormFields.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { Notice } from '../../ui/Notice.tsx';
import { confirmTeamChange, TeamField } from '../../ui/Team.tsx';
import { toast } from '../../ui/Toasts.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { readConnectionSettings } from './fields.ts';
import { KeyGenerator } from './KeyGenerator.tsx';

interface ConnectionDialogProps {
  /** Null when creating a connection. */
  connection: Connection | null;
  isAdmin: boolean;
  onClose(): void;
}

export function ConnectionDialog({ connection, isAdmin, onClose }: ConnectionDialogProps): ReactNode {
  const { snapshot: stored, merge } = useEdit(connection, () =>
    api.call('getConnection', { id: connection?.id ?? '' }),
  );
  const [type, setType] = useState(stored?.type ?? 'sftp');
  const fields = fieldsOf(type);
  const pinField = fields.find(({ role }) => role === 'pin');
  const [pin, setPin] = useState(String(stored?.[pinField?.name ?? ''] ?? ''));
  const [isOtherAccount, setIsOtherAccount] = useState(false);
  const [generatedKey, setGeneratedKey] = useState<GeneratedKey | null>(null);
  const [hasPastedKey, setHasPastedKey] = useState(false);
  const dismissTest = useRef(() => {});
  const isSaving = useRef(false);

  async function test(values: FormValues, dismiss: () => void): Promise<ReactNode> {
    const settings = readConnectionSettings(type, values);
    const {
      ok,
      message,
      rights,
      hostKey: serverHostKey,
    } = await (stored
      ? api.call('testConnection', { id: stored.id, body: { settings } })
      : api.call('testNewConnection', { body: settings }));
    refresh('listConnections', 'overview');
    dismissTest.current = dismiss;
    const accept = (): void => {
      setPin(serverHostKey ?? '');
      dismiss();
    };
    return (
      <Notice tone={ok ? 'good' : rights || (serverHostKey && !pin) ? 'warn' : 'bad'}>
        {message}
        {serverHostKey && (
          <div className="cluster spread">
            <code>{serverHostKey}</code>
            <Button onClick={accept}>Accept this {pinField?.label.split(' ').at(-1)?.toLowerCase()}</Button>
          </div>
        )}
      </Notice>
    );
  }

  async function save(values: FormValues, { initial }: Submission): Promise<void> {
    const body = readConnectionSettings(type, values);
    const explicitFields =
      secretFieldNames(type).some((name) => values(name)) || generatedKey
        ? ['type', ...fieldNamesWithRole(type, 'account')]
        : [];
    isSaving.current = true;
    try {
      if (stored)
        await api.call('changeConnection', {
          id: stored.id,
          body: await merge(readConnectionSettings(type, initial), body, explicitFields),
        });
      else await api.call('addConnection', { body });
    } catch (error) {
      isSaving.current = false;
      throw error;
    }
    refresh('listConnections', 'overview', 'listFeeds', 'listSchedules', 'session', 'list');
  }

  function close(): void {
    if (generatedKey && !isSaving.current)
      toast(
        'The generated key was not saved. If you gave its public key to the partner, generate a new key and send that one.',
      );
    onClose();
  }

  function withSecretState(field: FormField): FormField {
    if (!stored?.storedSecrets.some((name) => name === field.name)) return field;
    if (isOtherAccount && !(field.kind === 'key' && stored.publicKey))
      return {
        ...field,
        placeholder: 'Enter again',
        hint: 'The stored value is not used for a different server or account.',
      };
    return { ...field, placeholder: 'Unchanged', isRemovable: secretFieldNames(type).length > 1 };
  }

  function changeKey(key: GeneratedKey | null): void {
    setGeneratedKey(key);
    setHasPastedKey(false);
    dismissTest.current();
  }

  const mainFields = fields
    .filter((field) => !field.isAdvanced && field !== pinField)
    .filter(({ name }) => !generatedKey || !['privateKey', 'passphrase'].includes(name));
  const types = Object.entries(PROTOCOLS)
    .filter(([key, { needsAdmin }]) => (stored ? key === type : isAdmin || !needsAdmin))
    .map(([key, { title }]): [string, string] => [key, title]);
  return (
    <FormDialog
      title={stored ? `Edit ${stored.name}` : 'New connection'}
      wide
      submitLabel="Save"
      onClose={close}
      onSubmit={save}
      confirm={confirmTeamChange}
      onEdit={(values, initial) => {
        setIsOtherAccount(fieldNamesWithRole(type, 'account').some((name) => values(name).trim() !== initial(name)));
        setHasPastedKey(values('privateKey').trim() !== '');
      }}
      dryRun={{ label: 'Test', run: test }}
    >
      <div className="columns">
        <TextField
          name="name"
          label="Name"
          defaultValue={stored?.name}
          hint={
            stored &&
            'If you rename the connection, update the scripts that use its name. Schedules and expected files are updated automatically.'
          }
          required
        />
        <SelectField
          label="Type"
          options={types}
          value={type}
          onChange={({ target }) => {
            setType(target.value as Connection['type']);
            setPin('');
            setGeneratedKey(null);
          }}
        />
      </div>
      <TeamField team={stored?.team} />
      <FormFields key={type} fields={mainFields.map(withSecretState)} stored={stored ?? {}} />
      {fields.some(({ role }) => role === 'key') && (
        <KeyGenerator
          generatedKey={generatedKey}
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
        <summary>Advanced options</summary>
        <FormFields fields={fields.filter(({ isAdvanced }) => isAdvanced)} stored={stored ?? {}} />
      </details>
    </FormDialog>
  );
}

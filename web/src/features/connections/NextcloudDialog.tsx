import { useQuery } from '@tanstack/react-query';
import { type Connection, type ConnectionSettingsInput, fieldsOf, Problem } from '@towline/shared';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useDefaultLocation } from '../../api/session.ts';
import { Dialog } from '../../ui/Dialog.tsx';
import { Checkbox, TextField } from '../../ui/Field.tsx';
import { FolderPicker } from '../../ui/FolderPicker.tsx';
import { Form } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';

const POLL_INTERVAL_MS = 2000;

interface LoginFlow {
  loginUrl: string;
  ticket: string;
}

interface NextcloudDialogProps {
  /** The connection to sign in again. Null when creating a connection. */
  connection: Connection | null;
  onClose(): void;
}

function AccessGrantPrompt({
  flow: { loginUrl, ticket },
  onGranted,
}: {
  flow: LoginFlow;
  onGranted(connection: Connection): void;
}): ReactNode {
  const { data, error } = useQuery({
    queryKey: ['finishNextcloudSignIn', ticket],
    queryFn: () => api.call('finishNextcloudSignIn', { body: { ticket } }),
    refetchInterval: ({ state }) =>
      state.error instanceof Problem && state.error.code === 'wrong_state' ? false : POLL_INTERVAL_MS,
    refetchIntervalInBackground: true,
  });
  const notifyGranted = useEffectEvent(onGranted);
  useEffect(() => {
    if (data?.connection) notifyGranted(data.connection);
  }, [data]);
  return (
    <>
      <Notice tone="busy">
        Grant Towline access in{' '}
        <a href={loginUrl} target="_blank" rel="noreferrer">
          your Nextcloud
        </a>
        , and then return to this tab.
      </Notice>
      <ErrorNotice error={error} />
    </>
  );
}

async function saveRoot(id: string, root: string): Promise<Connection> {
  const stored = await api.call('getConnection', { id });
  // If the reply to an earlier submit was lost, the root may already be set.
  if (stored.root === root) return stored;
  await api.call('makeConnectionFolder', { id, body: { path: root } });
  const settings = Object.fromEntries(fieldsOf('webdav').map(({ name }) => [name, stored[name]]));
  return api.call('changeConnection', {
    id,
    body: { ...settings, type: 'webdav', name: stored.name, root } as ConnectionSettingsInput,
  });
}

/**
 * The connection is already saved, with access to all of the account's files. This step restricts the connection to one
 * folder, or removes the connection if the user cancels.
 */
function RootFolderPicker({ connection, onClose }: { connection: Connection; onClose(): void }): ReactNode {
  const [isHomeTheDefault] = useState(useDefaultLocation().destination === null);
  const { id, name } = connection;
  /** The user may close the dialog while the chosen folder is being saved. */
  const isRootSaved = useRef(Promise.resolve(false));
  async function removeUnlessRootIsSaved(): Promise<void> {
    if (await isRootSaved.current) return;
    await api.call('removeConnection', { id });
    refresh('listConnections');
    toast(`${name} was not connected, because no folder was chosen. You can revoke its app password in Nextcloud.`);
  }
  function close(): void {
    removeUnlessRootIsSaved().catch(toastError);
    onClose();
  }
  async function pick(root: string, values: FormValues): Promise<void> {
    const saving = saveRoot(id, root);
    isRootSaved.current = saving.then(
      () => true,
      () => false,
    );
    const stored = await saving;
    if (values('isDefault'))
      await api.call('changeDefaultLocation', { body: { destination: stored.name, folder: '' } });
    refresh('listConnections', 'browseConnection', 'session');
    toast(`${stored.name} is connected.`);
  }
  return (
    <FolderPicker
      title={`Which folder of ${name} should Towline use?`}
      connection={connection}
      onPick={pick}
      onClose={close}
    >
      <Checkbox
        name="isDefault"
        label="Save my downloads in this folder by default"
        defaultChecked={isHomeTheDefault}
      />
    </FolderPicker>
  );
}

export function NextcloudDialog({ connection, onClose }: NextcloudDialogProps): ReactNode {
  const [flow, setFlow] = useState<LoginFlow | null>(null);
  const [createdConnection, setCreatedConnection] = useState<Connection | null>(null);

  async function startSignIn(values: FormValues): Promise<void> {
    const startedFlow = await api.call('beginNextcloudSignIn', {
      body: { address: values('address'), connection: connection?.id },
    });
    setFlow(startedFlow);
    // If the browser blocks the popup, the user can follow the link in the dialog.
    window.open(startedFlow.loginUrl, '_blank', 'noreferrer');
  }

  function finish(saved: Connection): void {
    refresh('listConnections', 'overview');
    if (connection) onClose();
    else setCreatedConnection(saved);
  }

  if (createdConnection) return <RootFolderPicker connection={createdConnection} onClose={onClose} />;
  return (
    <Dialog title="Sign in to Nextcloud" onClose={onClose}>
      {flow ? (
        <AccessGrantPrompt flow={flow} onGranted={finish} />
      ) : (
        <Form submitLabel="Sign in" onSubmit={startSignIn}>
          <TextField
            name="address"
            label="Nextcloud address"
            inputMode="url"
            placeholder="cloud.example.com"
            hint="The address at which you open Nextcloud. Towline receives an app password, and never sees your own password."
            defaultValue={String(connection?.url ?? '').replace(/\/remote\.php\/.*/, '')}
            required
          />
        </Form>
      )}
    </Dialog>
  );
}

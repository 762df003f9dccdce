import { type Connection, PROTOCOLS, referenceTo, type User } from '@towline/shared';
import { Cable, Cloud, FolderDown, Pencil, Plus, Send, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { nextcloudFolderUrl } from '../../api/connections.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { useDefaultLocation } from '../../api/session.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { askToRemove } from '../../ui/Confirmation.tsx';
import { ChoiceDialog } from '../../ui/choice/ChoiceDialog.tsx';
import { describeConnectionProblem } from '../../ui/connection-state.ts';
import { Dialog } from '../../ui/Dialog.tsx';
import { FolderBrowser } from '../../ui/FolderBrowser.tsx';
import { formatDateTime } from '../../ui/format.ts';
import { RowMenu } from '../../ui/Menu.tsx';
import { EmptyState, ErrorNotice } from '../../ui/Notice.tsx';
import { SendDialog } from '../../ui/SendDialog.tsx';
import { TeamBadge, teamWarning } from '../../ui/Team.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';
import { ConnectionDialog } from './ConnectionDialog.tsx';
import { formatConnectionAddress } from './fields.ts';
import { NextcloudDialog } from './NextcloudDialog.tsx';

function BrowseDialog({ connection, onClose }: { connection: Connection; onClose(): void }): ReactNode {
  const [path, setPath] = useState('');
  const defaultLocation = useDefaultLocation();
  const [isChoosing, setChoosing] = useState(false);
  const [pathToSend, setPathToSend] = useState<string | null>(null);
  return (
    <Dialog title={`Files on ${connection.name}`} wide onClose={onClose}>
      <FolderBrowser
        connection={connection}
        path={path}
        onOpen={setPath}
        fileAction={(file, { name }) => (
          <IconButton icon={Send} label="Send a copy" subject={name} onClick={() => setPathToSend(file)} />
        )}
      />
      <div className="cluster form-actions">
        <Button icon={FolderDown} onClick={() => setChoosing(true)}>
          Copy files from this folder
        </Button>
      </div>
      {isChoosing && (
        <ChoiceDialog
          source={{ from: connection.name, path }}
          target={defaultLocation.destination === connection.name ? {} : defaultLocation}
          onClose={() => setChoosing(false)}
        />
      )}
      {pathToSend && <SendDialog from={connection.name} path={pathToSend} onClose={() => setPathToSend(null)} />}
    </Dialog>
  );
}

function ConnectionRow({ connection, isAdmin }: { connection: Connection; isAdmin: boolean }): ReactNode {
  const { id, name, type, lastSuccessAt } = connection;
  const problem = describeConnectionProblem(connection);
  const { may } = useRights();
  const [mayOperate, mayManage] = [may('operator', connection), may('manager', connection)];
  const [dialog, setDialog] = useState<'browse' | 'change' | 'sign in' | null>(null);
  const testing = useApiMutation('testConnection', 'listConnections', 'overview');
  const removing = useApiMutation('removeConnection', 'listConnections');
  const close = (): void => setDialog(null);
  const remove = (): void =>
    askToRemove(
      name,
      `Towline deletes the connection’s settings. No files are deleted.${teamWarning(connection.team)}`,
      () => removing.mutateAsync({ id }),
    );
  const test = (): void =>
    testing.mutate({ id, body: {} }, { onSuccess: ({ message }) => toast(message), onError: toastError });

  return (
    <li className="wraps">
      <span className={`tile ${problem ? 'bad' : 'busy'}`}>
        <Cable aria-hidden />
      </span>
      <div className="grow">
        <strong>{name}</strong> <TeamBadge team={connection.team} />
        {problem && <span className="badge bad">{problem.label}</span>}
        <p className="quiet">
          {[
            PROTOCOLS[type].title,
            formatConnectionAddress(connection),
            lastSuccessAt && `last used ${formatDateTime(lastSuccessAt)}`,
          ]
            .filter(Boolean)
            .join(' · ')}
        </p>
        {problem && <p className="quiet">{problem.message}</p>}
      </div>
      <div className="row-actions">
        {mayManage && connection.held && nextcloudFolderUrl(connection) && (
          <Button aria-label={`Sign in again: ${name}`} onClick={() => setDialog('sign in')}>
            Sign in again
          </Button>
        )}
        {mayOperate && (
          <>
            <Button aria-label={`Browse: ${name}`} onClick={() => setDialog('browse')}>
              Browse
            </Button>
            <Button aria-label={`Test: ${name}`} busy={testing.isPending} onClick={test}>
              Test
            </Button>
          </>
        )}
        <RowMenu
          name={name}
          actions={[
            mayManage && { label: 'Edit', icon: Pencil, run: () => setDialog('change') },
            mayManage && { label: 'Remove', icon: Trash2, isDanger: true, run: remove },
          ]}
        />
      </div>
      {dialog === 'browse' && (
        <BrowseDialog connection={{ ...connection, name: referenceTo(connection) }} onClose={close} />
      )}
      {dialog === 'sign in' && <NextcloudDialog connection={connection} onClose={close} />}
      {dialog === 'change' && <ConnectionDialog connection={connection} isAdmin={isAdmin} onClose={close} />}
    </li>
  );
}

export function ConnectionsPage({ user }: { user: User }): ReactNode {
  const { data, error } = useApiQuery('listConnections', {});
  const [adding, setAdding] = useState<'any' | 'nextcloud' | null>(null);
  return (
    <section className="stack">
      <div className="cluster spread">
        <h1>Connections</h1>
        <div className="cluster">
          <Button icon={Cloud} onClick={() => setAdding('nextcloud')}>
            Sign in to Nextcloud
          </Button>
          <Button icon={Plus} onClick={() => setAdding('any')}>
            New connection
          </Button>
        </div>
      </div>
      <ErrorNotice error={error} />
      <div className="card">
        {data?.items.length === 0 && (
          <EmptyState icon={Cable} title="No connections yet">
            Connect your Nextcloud, {user.admin && 'a media folder, '}an SFTP or FTP server, or an S3 bucket. You can
            then download files directly to it.
          </EmptyState>
        )}
        <ul className="rows">
          {data?.items.map((connection) => (
            <ConnectionRow key={connection.id} connection={connection} isAdmin={user.admin} />
          ))}
        </ul>
      </div>
      {adding === 'any' && <ConnectionDialog connection={null} isAdmin={user.admin} onClose={() => setAdding(null)} />}
      {adding === 'nextcloud' && <NextcloudDialog connection={null} onClose={() => setAdding(null)} />}
    </section>
  );
}

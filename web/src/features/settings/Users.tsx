import type { ManagedUser, User } from '@towline/shared';
import { Pencil, Plus, Trash2, Unlink } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useSession } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { formatBytes, formatList } from '../../ui/format.ts';
import { RowMenu } from '../../ui/Menu.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Section.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { UnlinkSso } from './Account.tsx';
import { amountToFieldValue, GIGA, parseAmount } from './amounts.ts';
import { askToUnlinkNextcloud } from './NextcloudAccount.tsx';
import { RemoveUserDialog } from './RemoveUserDialog.tsx';

function readRights(values: FormValues): Pick<ManagedUser, 'admin' | 'quotaBytes'> {
  return { admin: values('admin') === 'on', quotaBytes: parseAmount(values('quotaBytes'), GIGA) };
}

function DemotionWarning({ user: { name, serverFolders } }: { user: ManagedUser }): ReactNode {
  return (
    <Notice tone="warn">
      Only admins can use their own server folders, so {name} will lose{' '}
      {formatList(serverFolders.map((folder) => `“${folder}”`))}. Transfers, schedules and expected files that use a
      lost folder will fail, and a default location there changes to My files. To keep a folder in use, {name} can move
      it to a team first.
    </Notice>
  );
}

function UserDialog({ user, onClose }: { user: ManagedUser | null; onClose(): void }): ReactNode {
  const adding = useApiMutation('addUser', 'listUsers');
  const changing = useApiMutation('changeUser', 'listUsers', 'space');
  const { merge } = useEdit(
    user,
    async () => (await api.call('listUsers')).items.find(({ id }) => id === user?.id) ?? {},
  );
  const hasPasswords = useSession()?.signInBy.password;
  const [isDemoting, setIsDemoting] = useState(false);
  async function save(values: FormValues, { initial }: Submission): Promise<unknown> {
    const password = values('password');
    if (!user) return adding.mutateAsync({ body: { name: values('name'), password, ...readRights(values) } });
    const rights = await merge(readRights(initial), readRights(values));
    return changing.mutateAsync({ id: user.id, body: { ...rights, ...(password && { password }) } });
  }
  return (
    <FormDialog
      title={user ? `Edit ${user.name}` : 'New user'}
      submitLabel={user ? 'Save' : 'Add user'}
      onClose={onClose}
      onSubmit={save}
      onEdit={(values, initial) => setIsDemoting(readRights(initial).admin && !readRights(values).admin)}
    >
      {!user && <TextField name="name" label="User name" required />}
      {hasPasswords && (
        <TextField
          name="password"
          label={user ? 'New password (optional)' : 'Password'}
          type="password"
          autoComplete="new-password"
          required={!user}
        />
      )}
      <TextField
        name="quotaBytes"
        label="Storage quota in GB"
        type="number"
        min={0}
        step="any"
        placeholder="No quota"
        defaultValue={amountToFieldValue(user?.quotaBytes ?? null, GIGA)}
      />
      <Checkbox name="admin" label="Admin: can manage users and the server" defaultChecked={user?.admin ?? false} />
      {user && isDemoting && user.serverFolders.length > 0 && <DemotionWarning user={user} />}
    </FormDialog>
  );
}

export function Users({ user: self }: { user: User }): ReactNode {
  const users = useApiQuery('listUsers', {}, { refetchInterval: 30_000 }).data?.items ?? [];
  const hasPasswords = useSession()?.signInBy.password;
  const [editing, setEditing] = useState<{ user: ManagedUser | null } | null>(null);
  const [userToRemove, setUserToRemove] = useState<ManagedUser | null>(null);

  return (
    <Section
      title="Users"
      description="Users cannot see each other’s downloads and files."
      action={
        hasPasswords && (
          <Button icon={Plus} onClick={() => setEditing({ user: null })}>
            New user
          </Button>
        )
      }
    >
      <ul className="rows">
        {users.map((user) => (
          <li key={user.id}>
            <div className="grow">
              {user.name} {user.admin && <span className="badge busy">Admin</span>}{' '}
              {user.nextcloudUser?.isSuspended && <span className="badge warn">Suspended</span>}
              <p className="quiet">
                {formatBytes(user.usedBytes)} used
                {user.quotaBytes === null ? ', no quota' : ` of ${formatBytes(user.quotaBytes)}`}
                {user.keptBytes > 0 && ` · ${formatBytes(user.keptBytes)} kept for retries`}
                {user.nextcloudUser && ` · Nextcloud user ${user.nextcloudUser.id}`}
              </p>
            </div>
            <div className="row-actions">
              {user.id !== self.id && user.ssoName && <UnlinkSso user={user} ssoName={user.ssoName} />}
              <RowMenu
                name={user.name}
                actions={[
                  { label: 'Edit', icon: Pencil, run: () => setEditing({ user }) },
                  user.nextcloudUser !== null && {
                    label: 'Unlink Nextcloud',
                    icon: Unlink,
                    run: () => askToUnlinkNextcloud(user, user.nextcloudUser?.id ?? ''),
                  },
                  user.id !== self.id && {
                    label: 'Remove',
                    icon: Trash2,
                    isDanger: true,
                    run: () => setUserToRemove(user),
                  },
                ]}
              />
            </div>
          </li>
        ))}
      </ul>
      {userToRemove && (
        <RemoveUserDialog
          user={userToRemove}
          otherUsers={users.filter(({ id }) => id !== userToRemove.id)}
          onClose={() => setUserToRemove(null)}
        />
      )}
      {editing && (
        <UserDialog
          user={users.find(({ id }) => id === editing.user?.id) ?? editing.user}
          onClose={() => setEditing(null)}
        />
      )}
    </Section>
  );
}

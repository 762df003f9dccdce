import type { LoginChange, SavedLogin } from '@towline/shared';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { askToRemove } from '../../ui/Confirmation.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { RowMenu } from '../../ui/Menu.tsx';
import { Section } from '../../ui/Section.tsx';
import { useEdit } from '../../ui/use-edit.ts';

function readAccount(values: FormValues): LoginChange {
  return { site: values('site'), username: values('username') };
}

function LoginDialog({ login, onClose }: { login: SavedLogin | null; onClose(): void }): ReactNode {
  const [adding, changing] = [useApiMutation('addLogin', 'listLogins'), useApiMutation('changeLogin', 'listLogins')];
  const { merge } = useEdit(login, () => api.call('getLogin', { id: login?.id ?? '' }));
  async function save(values: FormValues, { initial }: Submission): Promise<unknown> {
    const password = values('password');
    if (!login) return adding.mutateAsync({ body: { ...readAccount(values), password } });
    const account = await merge(readAccount(initial), readAccount(values), password ? ['site', 'username'] : []);
    return changing.mutateAsync({ id: login.id, body: { ...account, password: password || undefined } });
  }
  return (
    <FormDialog
      title={login ? 'Edit saved login' : 'New saved login'}
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
    >
      <TextField
        name="site"
        label="Site"
        placeholder="https://login.example.com"
        hint="The site that asks for the login. A failed download names this site in its error."
        defaultValue={login?.site}
        required
      />
      <TextField name="username" label="User name" defaultValue={login?.username} />
      <TextField
        name="password"
        label="Password"
        type="password"
        autoComplete="new-password"
        placeholder={login ? 'Unchanged' : undefined}
        required={!login}
      />
    </FormDialog>
  );
}

export function Logins(): ReactNode {
  const logins = useApiQuery('listLogins', {}).data?.items ?? [];
  const [editing, setEditing] = useState<{ login: SavedLogin | null } | null>(null);
  const removing = useApiMutation('removeLogin', 'listLogins');
  const remove = ({ id, site }: SavedLogin): void =>
    askToRemove(site, 'Downloads and schedules that need this login will fail.', () => removing.mutateAsync({ id }));
  return (
    <Section
      title="Saved logins"
      description="Towline sends a saved login only when its site asks for a user name and password."
      action={
        <Button icon={Plus} onClick={() => setEditing({ login: null })}>
          New login
        </Button>
      }
    >
      <ul className="rows">
        {logins.map((login) => (
          <li key={login.id}>
            <div className="grow">
              {login.site}
              <p className="quiet">{login.username}</p>
            </div>
            <RowMenu
              name={login.site}
              actions={[
                { label: 'Edit', icon: Pencil, run: () => setEditing({ login }) },
                { label: 'Remove', icon: Trash2, isDanger: true, run: () => remove(login) },
              ]}
            />
          </li>
        ))}
      </ul>
      {editing && <LoginDialog login={editing.login} onClose={() => setEditing(null)} />}
    </Section>
  );
}

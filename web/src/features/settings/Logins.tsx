import type { LoginChange, SavedLogin } from '@towline/shared';
import { Pencil, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { RemoveButton } from '../../ui/RemoveButton.tsx';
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
      title={login ? 'Change saved login' : 'New saved login'}
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
    >
      <TextField
        name="site"
        label="Site"
        placeholder="https://login.example.com"
        hint="The one that asks for the login, which a failed download names."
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
  return (
    <Section
      title="Saved logins"
      description="Sent only when that site asks one of your downloads for a user name and password."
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
            <div className="row-actions">
              <IconButton icon={Pencil} label="Change" subject={login.site} onClick={() => setEditing({ login })} />
              <RemoveButton name={login.site} onRemove={() => removing.mutateAsync({ id: login.id })}>
                Downloads and schedules that need this login will fail.
              </RemoveButton>
            </div>
          </li>
        ))}
      </ul>
      {editing && <LoginDialog login={editing.login} onClose={() => setEditing(null)} />}
    </Section>
  );
}

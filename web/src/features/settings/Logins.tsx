import type { SavedLogin } from '@towline/shared';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { askToRemove } from '../../ui/Confirmation.tsx';
import { LoginDialog } from '../../ui/LoginDialog.tsx';
import { RowMenu } from '../../ui/Menu.tsx';
import { Section } from '../../ui/Section.tsx';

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

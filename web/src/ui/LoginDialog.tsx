import type { LoginChange, SavedLogin } from '@towline/shared';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { useApiMutation } from '../api/hooks.ts';
import { FormDialog } from './Dialog.tsx';
import { TextField } from './Field.tsx';
import type { Submission } from './Form.tsx';
import type { FormValues } from './form-values.ts';
import { useEdit } from './use-edit.ts';

interface Props {
  /** Null when creating a login. */
  login: SavedLogin | null;
  /** The failed download that needs the login. The download is retried once the login has been saved. */
  failed?: { site: string; retry(): void };
  onClose(): void;
}

function readAccount(values: FormValues): LoginChange {
  return { site: values('site'), username: values('username') };
}

export function LoginDialog({ login, failed, onClose }: Props): ReactNode {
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
      submitLabel={failed ? 'Save and retry' : 'Save'}
      onClose={onClose}
      onSubmit={(values, submission) => save(values, submission).then(failed?.retry)}
    >
      <TextField
        name="site"
        label="Site"
        placeholder="https://login.example.com"
        hint="Towline sends the login only to this site."
        defaultValue={login?.site ?? failed?.site}
        readOnly={Boolean(failed)}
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

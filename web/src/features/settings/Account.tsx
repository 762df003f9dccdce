import type { User } from '@towline/shared';
import { Unlink } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { beginSso } from '../../api/session.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { TextField } from '../../ui/Field.tsx';
import { Form, type Submission } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { formatDateTime } from '../../ui/format.ts';
import { NewPasswordFields, readNewPassword } from '../../ui/NewPassword.tsx';
import { Section } from '../../ui/Section.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';

export function Password({ user }: { user: User }): ReactNode {
  const changing = useApiMutation('changePassword', 'listSessions');
  async function change(values: FormValues, { form }: Submission): Promise<void> {
    await changing.mutateAsync({ body: { current: values('current'), password: readNewPassword(values) } });
    form.reset();
    toast('Your password has been changed, and your other browsers have been signed out.');
  }
  return (
    <Section title="Password">
      <Form submitLabel="Change password" onSubmit={change}>
        <input hidden readOnly autoComplete="username" value={user.name} />
        <div className="columns">
          <TextField name="current" label="Current password" type="password" autoComplete="current-password" required />
          <NewPasswordFields label="New password" />
        </div>
      </Form>
    </Section>
  );
}

/** The order matters, because a browser's user agent can also contain the names that come later in this list. */
const BROWSERS = { Edg: 'Edge', Firefox: 'Firefox', Chrome: 'Chrome', Safari: 'Safari' };
const SYSTEMS = {
  Android: 'Android',
  iPhone: 'iPhone',
  iPad: 'iPad',
  Windows: 'Windows',
  Macintosh: 'macOS',
  Linux: 'Linux',
};

function describeDevice(userAgent: string): string {
  const find = (names: Record<string, string>): string | undefined =>
    Object.entries(names).find(([keyword]) => userAgent.includes(keyword))?.[1];
  return [find(BROWSERS) ?? 'A browser', find(SYSTEMS)].filter(Boolean).join(' on ');
}

export function Sessions(): ReactNode {
  const sessions = useApiQuery('listSessions', {}).data?.items ?? [];
  const signingOut = useApiMutation('signOutElsewhere', 'listSessions');
  const action = sessions.length > 1 && (
    <Button onClick={() => signingOut.mutate({}, { onError: toastError })}>Sign out other browsers</Button>
  );
  return (
    <Section title="Where you are signed in" action={action}>
      <ul className="rows">
        {sessions.map(({ id, label, current, createdAt, lastUsedAt }) => (
          <li key={id}>
            <span className="grow">{describeDevice(label)}</span>
            {current ? (
              <span className="badge busy">This browser</span>
            ) : (
              <span className="quiet">Last seen {formatDateTime(lastUsedAt ?? createdAt)}</span>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function UnlinkSso({ user, ssoName }: { user: User; ssoName: string }): ReactNode {
  const unlinking = useApiMutation('unlinkSso', 'session', 'listUsers', 'listSessions', 'listTeams');
  const unlink = (): unknown =>
    askToConfirm({
      title: 'Unlink single sign-on?',
      text: `The single sign-on user ${ssoName} will no longer be able to sign in as ${user.name}, so the account will need a password. Its other browsers are signed out, and it loses the team roles that came from single sign-on groups.${user.admin ? ' The account stays an admin.' : ''}`,
      submitLabel: 'Unlink',
      danger: true,
      run: () => unlinking.mutateAsync({ id: user.id }),
    });
  return <IconButton icon={Unlink} label="Unlink single sign-on" subject={user.name} onClick={unlink} />;
}

export function SingleSignOn({ user, ssoName }: { user: User; ssoName: string | null | undefined }): ReactNode {
  return (
    <Section
      title="Single sign-on"
      description={
        ssoName
          ? `This account is linked to the single sign-on user ${ssoName}.`
          : 'Link your single sign-on to use it for this account. You cannot sign in with your password while a sign-on group gives you a role.'
      }
      action={
        <div className="cluster">
          {ssoName && <UnlinkSso user={user} ssoName={ssoName} />}
          <Button onClick={() => beginSso({ provider: 'oidc', link: true }).catch(toastError)}>
            {ssoName ? 'Link a different user' : 'Link single sign-on'}
          </Button>
        </div>
      }
    />
  );
}

import type { User } from '@towline/shared';
import { Unlink } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { beginSso } from '../../api/session.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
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
    toast('Your password is changed, and other browsers are signed out.');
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
    <Button onClick={() => signingOut.mutate({}, { onError: toastError })}>Sign out elsewhere</Button>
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
  const [isConfirming, setIsConfirming] = useState(false);
  return (
    <>
      <IconButton
        icon={Unlink}
        label="Unlink single sign-on"
        subject={user.name}
        onClick={() => setIsConfirming(true)}
      />
      {isConfirming && (
        <FormDialog
          title="Unlink single sign-on?"
          submitLabel="Unlink"
          danger
          onClose={() => setIsConfirming(false)}
          onSubmit={() => unlinking.mutateAsync({ id: user.id })}
        >
          <p>
            The sign-on of {ssoName} will no longer open the account {user.name}, which then needs a password. Its other
            browsers are signed out, and the team roles that its groups gave end.
            {user.admin && ' The account stays an admin.'}
          </p>
        </FormDialog>
      )}
    </>
  );
}

export function SingleSignOn({ user, ssoName }: { user: User; ssoName: string | null | undefined }): ReactNode {
  return (
    <Section
      title="Single sign-on"
      description={
        ssoName
          ? `Signing on as ${ssoName} opens this account.`
          : 'Link it, and it opens this account from then on. You cannot sign in with your password while a sign-on group gives you a role.'
      }
      action={
        <div className="cluster">
          {ssoName && <UnlinkSso user={user} ssoName={ssoName} />}
          <Button onClick={() => beginSso({ link: true }).catch(toastError)}>
            {ssoName ? 'Link another' : 'Link it'}
          </Button>
        </div>
      }
    />
  );
}

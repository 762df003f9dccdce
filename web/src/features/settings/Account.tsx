import type { User } from '@towline/shared';
import { Unlink } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useChange, useReply } from '../../api/hooks.ts';
import { beginSso } from '../../api/session.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import { Form, type Submission } from '../../ui/Form.tsx';
import type { Values } from '../../ui/form-values.ts';
import { formatMoment } from '../../ui/format.ts';
import { NewPasswordFields, newPasswordOf } from '../../ui/NewPassword.tsx';
import { Section } from '../../ui/Section.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';

export function Password({ user }: { user: User }): ReactNode {
  const changing = useChange('changePassword', 'listSessions');
  async function change(values: Values, { form }: Submission): Promise<void> {
    await changing.mutateAsync({ body: { current: values('current'), password: newPasswordOf(values) } });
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

/** Each browser claims to be those after it too, so the order matters. */
const BROWSERS = { Edg: 'Edge', Firefox: 'Firefox', Chrome: 'Chrome', Safari: 'Safari' };
const SYSTEMS = {
  Android: 'Android',
  iPhone: 'iPhone',
  iPad: 'iPad',
  Windows: 'Windows',
  Macintosh: 'macOS',
  Linux: 'Linux',
};

function deviceOf(userAgent: string): string {
  const find = (names: Record<string, string>): string | undefined =>
    Object.entries(names).find(([mark]) => userAgent.includes(mark))?.[1];
  return [find(BROWSERS) ?? 'A browser', find(SYSTEMS)].filter(Boolean).join(' on ');
}

export function Sessions(): ReactNode {
  const sessions = useReply('listSessions', {}).data?.items ?? [];
  const signingOut = useChange('signOutElsewhere', 'listSessions');
  const action = sessions.length > 1 && (
    <Button onClick={() => signingOut.mutate({}, { onError: toastError })}>Sign out elsewhere</Button>
  );
  return (
    <Section title="Where you are signed in" action={action}>
      <ul className="rows">
        {sessions.map(({ id, label, current, createdAt, lastUsedAt }) => (
          <li key={id}>
            <span className="grow">{deviceOf(label)}</span>
            {current ? (
              <span className="badge busy">This browser</span>
            ) : (
              <span className="quiet">Last seen {formatMoment(lastUsedAt ?? createdAt)}</span>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function UnlinkSso({ user, ssoName }: { user: User; ssoName: string }): ReactNode {
  const unlinking = useChange('unlinkSso', 'session', 'listUsers', 'listSessions', 'listTeams');
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton icon={Unlink} label="Unlink single sign-on" subject={user.name} onClick={() => setAsking(true)} />
      {asking && (
        <FormDialog
          title="Unlink single sign-on?"
          submitLabel="Unlink"
          danger
          onClose={() => setAsking(false)}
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
      about={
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

import { useMutation } from '@tanstack/react-query';
import type { Session } from '@towline/shared';
import { KeyRound } from 'lucide-react';
import { beginSso, switchSession } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { NewPasswordFields, readNewPassword } from '../../ui/NewPassword.tsx';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import './signin.css';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { TextField } from '../../ui/Field.tsx';
import { Form } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { Logo } from '../../ui/Logo.tsx';
import { replaceRoute, useRoute } from '../../ui/route.ts';

function SetupForm({ token }: { token: string }): ReactNode {
  async function create(values: FormValues): Promise<void> {
    const session = await api.call('setup', {
      body: { token, name: values('name'), password: readNewPassword(values) },
    });
    replaceRoute('#/');
    switchSession(session);
  }
  return (
    <Form submitLabel="Create account" onSubmit={create}>
      <p className="quiet">Create the admin account. You can add more users later.</p>
      <TextField name="name" label="User name" autoComplete="username" autoFocus required />
      <NewPasswordFields label="Password" />
    </Form>
  );
}

function LoginForm({ onSignedIn }: { onSignedIn(): void }): ReactNode {
  const signIn = (values: FormValues): Promise<void> =>
    api
      .call('login', { body: { name: values('name'), password: values('password') } })
      .then(switchSession)
      .then(onSignedIn);
  return (
    <Form submitLabel="Sign in" onSubmit={signIn}>
      <TextField name="name" label="User name" autoComplete="username" autoFocus required />
      <TextField name="password" label="Password" type="password" autoComplete="current-password" required />
    </Form>
  );
}

/** Returns the token in the URL if the page was opened with a sign-in link created on the command line. */
export function useSignInToken(): string | undefined {
  return /^sign-in\/(.+)/.exec(useRoute().page)?.[1];
}

function SignInLinkForm({ token }: { token: string }): ReactNode {
  async function signIn(): Promise<void> {
    switchSession(await api.call('loginByLink', { body: { token } }));
    replaceRoute('#/');
  }
  return (
    <Form submitLabel="Sign in" onSubmit={signIn}>
      <p className="quiet">This sign-in link works only once.</p>
    </Form>
  );
}

function SsoButton({ provider, label }: { provider: 'oidc' | 'nextcloud'; label: string }): ReactNode {
  const startingSso = useMutation({ mutationFn: beginSso });
  return (
    <>
      <Button
        icon={KeyRound}
        className="primary"
        busy={startingSso.isPending}
        onClick={() => startingSso.mutate({ provider, link: false })}
      >
        {label}
      </Button>
      <ErrorNotice error={startingSso.error} />
    </>
  );
}

interface SignInProps {
  session: Session;
  notice: ReactNode;
  onSignedIn(): void;
}

export function SignIn({ session: { setupNeeded, signInBy }, notice, onSignedIn }: SignInProps): ReactNode {
  const [token, linkToken] = [/^setup\/(.+)/.exec(useRoute().page)?.[1], useSignInToken()];
  return (
    <main className="signin">
      <Logo />
      <div className="card padded stack">
        <h1>{setupNeeded ? 'Welcome to Towline' : 'Sign in'}</h1>
        {notice}
        {linkToken && <SignInLinkForm token={linkToken} />}
        {signInBy.sso && !linkToken && !token && <SsoButton provider="oidc" label="Use single sign-on" />}
        {signInBy.nextcloud && !linkToken && <SsoButton provider="nextcloud" label="Sign in with Nextcloud" />}
        {signInBy.password && !setupNeeded && !linkToken && <LoginForm onSignedIn={onSignedIn} />}
        {setupNeeded && token && <SetupForm token={token} />}
        {setupNeeded && !token && (
          <Notice tone="busy">
            There is no account yet. Open the one-time link that the server printed when it started.
          </Notice>
        )}
      </div>
    </main>
  );
}

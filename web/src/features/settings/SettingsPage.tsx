import type { User } from '@towline/shared';
import { LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { signOut, useSession } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { toastError } from '../../ui/Toasts.tsx';
import { Password, Sessions, SingleSignOn } from './Account.tsx';
import { DefaultLocationSection } from './DefaultLocationSection.tsx';
import { Extensions } from './Extensions.tsx';
import { Logins } from './Logins.tsx';
import { SendLinks } from './SendLinks.tsx';
import { ServerSettingsSection } from './ServerSettings.tsx';
import { Teams } from './Teams.tsx';
import { Tokens } from './Tokens.tsx';
import { Users } from './Users.tsx';

export function SettingsPage({ user }: { user: User }): ReactNode {
  const { signInBy, account } = useSession() ?? {};
  return (
    <div className="stack">
      <div className="cluster spread">
        <h1>Settings</h1>
        <Button icon={LogOut} onClick={() => signOut().catch(toastError)}>
          Sign out
        </Button>
      </div>
      <DefaultLocationSection />
      <Extensions />
      <SendLinks />
      <Logins />
      <Tokens />
      {signInBy?.password && account?.hasPassword && <Password user={user} />}
      {signInBy?.sso && <SingleSignOn user={user} ssoName={account?.ssoName} />}
      <Sessions />
      <Teams self={user} />
      {user.admin && <Users self={user} />}
      {user.admin && <ServerSettingsSection />}
    </div>
  );
}

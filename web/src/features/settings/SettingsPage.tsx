import './settings.css';
import type { User } from '@towline/shared';
import { LogOut } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { useApiQuery } from '../../api/hooks.ts';
import { signOut, useSession } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { pageHref, useSubpage } from '../../ui/route.ts';
import { toastError } from '../../ui/Toasts.tsx';
import { Password, Sessions, SingleSignOn } from './Account.tsx';
import { AuditTrail } from './AuditTrail.tsx';
import { DefaultLocationSection } from './DefaultLocationSection.tsx';
import { Extensions } from './Extensions.tsx';
import { Logins } from './Logins.tsx';
import { NextcloudSection } from './Nextcloud.tsx';
import { NextcloudAccount } from './NextcloudAccount.tsx';
import { SendLinks } from './SendLinks.tsx';
import { ServerSettingsSection } from './ServerSettings.tsx';
import { Teams } from './Teams.tsx';
import { Tokens } from './Tokens.tsx';
import { Users } from './Users.tsx';

interface SettingsSection {
  path: string;
  title: string;
  content(props: { user: User }): ReactNode;
}

function DownloadSettings(): ReactNode {
  return (
    <>
      <DefaultLocationSection />
      <Logins />
    </>
  );
}

function AppsAndTokens(): ReactNode {
  return (
    <>
      <Extensions />
      <SendLinks />
      <Tokens />
    </>
  );
}

function AccountSettings({ user }: { user: User }): ReactNode {
  const { signInBy, account } = useSession() ?? {};
  return (
    <>
      {signInBy?.password && account?.hasPassword && <Password user={user} />}
      {signInBy?.sso && <SingleSignOn user={user} ssoName={account?.ssoName} />}
      {signInBy?.nextcloud && <NextcloudAccount user={user} nextcloudUserId={account?.nextcloudUser?.id} />}
      <Sessions />
    </>
  );
}

const PERSONAL_SECTIONS: SettingsSection[] = [
  { path: 'downloads', title: 'Downloads', content: DownloadSettings },
  { path: 'apps', title: 'Apps and tokens', content: AppsAndTokens },
  { path: 'account', title: 'Account', content: AccountSettings },
];

/** Returns the sections for admins and team members that this user can use. An admin who is alone sees no teams. */
function useSharedSections({ admin, teams }: User): SettingsSection[] {
  const users = useApiQuery('listUsers', {}, { enabled: admin }).data?.items ?? [];
  const allTeams = useApiQuery('listTeams', {}).data?.items ?? teams;
  const hasSso = useSession()?.signInBy.sso;
  return [
    admin && { path: 'users', title: 'Users', content: Users },
    (allTeams.length > 0 || (admin && (users.length > 1 || hasSso))) && {
      path: 'teams',
      title: 'Teams',
      content: Teams,
    },
    admin && { path: 'server', title: 'Server', content: ServerSettingsSection },
    admin && { path: 'nextcloud', title: 'Nextcloud', content: NextcloudSection },
    (admin || teams.some(({ role }) => role === 'manager')) && {
      path: 'audit',
      title: 'Audit trail',
      content: AuditTrail,
    },
  ].filter((section) => !!section);
}

function SectionLinks({
  title,
  sections,
  current,
}: {
  title: string;
  sections: SettingsSection[];
  current: string;
}): ReactNode {
  const titleId = useId();
  if (sections.length === 0) return null;
  return (
    <div>
      <p id={titleId} className="quiet">
        {title}
      </p>
      <ul aria-labelledby={titleId}>
        {sections.map(({ path, title: sectionTitle }) => (
          <li key={path}>
            <a
              className="bar-link"
              href={pageHref(`settings/${path}`)}
              aria-current={path === current ? 'page' : undefined}
            >
              {sectionTitle}
            </a>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function SettingsPage({ user }: { user: User }): ReactNode {
  const current = useSubpage() || 'downloads';
  const sharedSections = useSharedSections(user);
  const section = [...PERSONAL_SECTIONS, ...sharedSections].find(({ path }) => path === current);
  return (
    <div className="stack">
      <div className="cluster spread">
        <h1>Settings</h1>
        <div className="cluster">
          <span className="quiet">Signed in as {user.name}</span>
          <Button icon={LogOut} onClick={() => signOut().catch(toastError)}>
            Sign out
          </Button>
        </div>
      </div>
      <div className="settings">
        <nav aria-label="Settings">
          <SectionLinks title="Personal" sections={PERSONAL_SECTIONS} current={current} />
          <SectionLinks title={user.admin ? 'Admin' : 'Shared'} sections={sharedSections} current={current} />
        </nav>
        <div className="stack">
          {section ? (
            <section.content user={user} />
          ) : (
            <Notice tone="warn">This section does not exist, or you have no access to it.</Notice>
          )}
        </div>
      </div>
    </div>
  );
}

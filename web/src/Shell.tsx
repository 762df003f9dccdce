import { AuditPage } from './features/audit/AuditPage.tsx';
import './shell.css';
import type { User } from '@towline/shared';
import { Activity, ArrowDownToLine, Cable, FolderOpen, History, type LucideIcon, Settings } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { useApiQuery } from './api/hooks.ts';
import { listenForUpdates } from './api/updates.ts';
import { ConnectionsPage } from './features/connections/ConnectionsPage.tsx';
import { FilesPage } from './features/files/FilesPage.tsx';
import { HistoryPage } from './features/history/HistoryPage.tsx';
import { PasteForm } from './features/paste/PasteForm.tsx';
import { SettingsPage } from './features/settings/SettingsPage.tsx';
import { RestoreNotice } from './features/transfers/RestoreNotice.tsx';
import { TransferDetail } from './features/transfers/TransferDetail.tsx';
import { TransferList } from './features/transfers/TransferList.tsx';
import { useProgressReports } from './features/transfers/use-progress-reports.ts';
import { StatusPage } from './StatusPage.tsx';
import { Logo } from './ui/Logo.tsx';
import { OutageNotice } from './ui/OutageNotice.tsx';
import { useRoute } from './ui/route.ts';
import { Toasts } from './ui/Toasts.tsx';

interface Page {
  path: string;
  title: string;
  icon: LucideIcon;
  content?: (props: { user: User }) => ReactNode;
}

const HOME: Page = { path: '', title: 'Downloads', icon: ArrowDownToLine };
const PAGES: Page[] = [
  HOME,
  { path: 'files', title: 'Files', icon: FolderOpen, content: FilesPage },
  { path: 'history', title: 'History', icon: History, content: HistoryPage },
  { path: 'connections', title: 'Connections', icon: Cable, content: ConnectionsPage },
  { path: 'status', title: 'Status', icon: Activity, content: StatusPage },
  { path: 'settings', title: 'Settings', icon: Settings, content: SettingsPage },
];

/** This page is linked from Settings and is not in the navigation bar. */
const AUDIT: Page = { path: 'audit', title: 'Audit trail', icon: Settings, content: AuditPage };

/**
 * The app for a signed-in user. All pages are in one document, so navigating between them does not interrupt the tab's
 * immediate downloads.
 */
export function Shell({ user, notice }: { user: User; notice: ReactNode }): ReactNode {
  const route = useRoute();
  const page = [...PAGES, AUDIT].find(({ path }) => path === route.page) ?? HOME;
  const detailId = route.query.get('transfer');
  const unseenAlertCount = useApiQuery('listAlerts', {}, { refetchInterval: 15_000 }).data?.unseen ?? 0;
  useEffect(listenForUpdates, []);
  useProgressReports(page === HOME ? 'Towline' : `${page.title} · Towline`);

  return (
    <>
      <header className="bar">
        <a href="#/" className="bar-home">
          <Logo />
        </a>
        <nav aria-label="Pages">
          {PAGES.map(({ path, title, icon: Icon }) => (
            <a key={path} href={`#/${path}`} aria-current={path === page.path ? 'page' : undefined}>
              <Icon aria-hidden />
              {title}
              {path === 'status' && unseenAlertCount > 0 && (
                <span className="bar-count">
                  {Math.min(unseenAlertCount, 99)}
                  <span className="for-readers"> new alerts</span>
                </span>
              )}
            </a>
          ))}
        </nav>
        <span className="bar-user">{user.name}</span>
      </header>
      <main className="page">
        {notice}
        <OutageNotice />
        <RestoreNotice />
        {/* Always mounted, so that it receives a paste on any page and keeps its draft during navigation. */}
        <PasteForm userId={user.id} isVisible={page === HOME} />
        {page.content ? <page.content user={user} /> : <TransferList />}
      </main>
      {detailId && <TransferDetail key={detailId} id={detailId} />}
      <Toasts />
    </>
  );
}

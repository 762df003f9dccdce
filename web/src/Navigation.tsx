import type { Session, User } from '@towline/shared';
import {
  Activity,
  ArrowDownToLine,
  Cable,
  CalendarClock,
  Ellipsis,
  FileClock,
  FolderOpen,
  History,
  type LucideIcon,
  Settings,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { useApiQuery } from './api/hooks.ts';
import { useSession } from './api/session.ts';
import { ConnectionsPage } from './features/connections/ConnectionsPage.tsx';
import { FeedsPage } from './features/feeds/FeedsPage.tsx';
import { FilesPage } from './features/files/FilesPage.tsx';
import { HistoryPage } from './features/history/HistoryPage.tsx';
import { SchedulesPage } from './features/schedules/SchedulesPage.tsx';
import { SettingsPage } from './features/settings/SettingsPage.tsx';
import { TransferList } from './features/transfers/TransferList.tsx';
import { StatusPage } from './StatusPage.tsx';
import { Menu } from './ui/Menu.tsx';
import { ALERTS_HREF, pageHref } from './ui/route.ts';

export interface Page {
  path: string;
  title: string;
  icon: LucideIcon;
  content(props: { user: User }): ReactNode;
  /** The page is under "More" until the user has an item of this kind. */
  lists?: keyof NonNullable<Session['counts']>;
}

export const HOME: Page = { path: '', title: 'Downloads', icon: ArrowDownToLine, content: TransferList };
const STATUS: Page = { path: 'status', title: 'Status', icon: Activity, content: StatusPage };
const SETTINGS: Page = { path: 'settings', title: 'Settings', icon: Settings, content: SettingsPage };
const MAIN_PAGES: Page[] = [
  HOME,
  { path: 'files', title: 'Files', icon: FolderOpen, content: FilesPage },
  { path: 'history', title: 'History', icon: History, content: HistoryPage },
  { path: 'schedules', title: 'Schedules', icon: CalendarClock, content: SchedulesPage, lists: 'schedules' },
  { path: 'expected-files', title: 'Expected files', icon: FileClock, content: FeedsPage, lists: 'feeds' },
  { path: 'connections', title: 'Connections', icon: Cable, content: ConnectionsPage },
];

export function findPage(route: string): Page {
  return [...MAIN_PAGES, STATUS, SETTINGS].find(({ path }) => path === route.split('/')[0]) ?? HOME;
}

/** On a phone, the main pages are in a bar at the bottom of the screen. */
export function Navigation({ current }: { current: Page }): ReactNode {
  const counts = useSession()?.counts;
  const unseenAlertCount = useApiQuery('listAlerts', {}, { refetchInterval: 15_000 }).data?.unseen ?? 0;
  const unusedPages = MAIN_PAGES.filter((page) => page.lists && !counts?.[page.lists] && page !== current);

  const link = (page: Page, href = pageHref(page.path), badge?: ReactNode): ReactNode => (
    <a key={page.path} className="bar-link" href={href} aria-current={page === current ? 'page' : undefined}>
      <page.icon aria-hidden />
      {page.title}
      {badge}
    </a>
  );
  const alertBadge = (
    <span className="bar-count">
      {Math.min(unseenAlertCount, 99)}
      <span className="for-readers"> new alerts</span>
    </span>
  );

  return (
    <nav aria-label="Pages">
      <div className="bar-main">
        {MAIN_PAGES.filter((page) => !unusedPages.includes(page)).map((page) => link(page))}
        <Menu
          label="More"
          className="bar-link"
          actions={unusedPages.map(({ path, title, icon }) => ({ label: title, icon, href: pageHref(path) }))}
        >
          <Ellipsis aria-hidden />
          More
        </Menu>
      </div>
      {unseenAlertCount > 0 ? link(STATUS, ALERTS_HREF, alertBadge) : link(STATUS)}
      {link(SETTINGS)}
    </nav>
  );
}

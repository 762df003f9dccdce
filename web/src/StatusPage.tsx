import type { ReactNode } from 'react';
import { AlertsTab } from './features/alerts/AlertsTab.tsx';
import { FeedsTab } from './features/feeds/FeedsTab.tsx';
import { SchedulesTab } from './features/schedules/SchedulesTab.tsx';
import { StatusTab } from './features/status/StatusTab.tsx';
import { pageHref, useRoute } from './ui/route.ts';

const OVERVIEW = { key: '', title: 'Overview', content: StatusTab };
const TABS = [
  OVERVIEW,
  { key: 'feeds', title: 'Feeds', content: FeedsTab },
  { key: 'schedules', title: 'Schedules', content: SchedulesTab },
  { key: 'alerts', title: 'Alerts', content: AlertsTab },
];

/** The Status page, which covers unattended work: feeds, schedules and alerts. */
export function StatusPage(): ReactNode {
  const requestedTab = useRoute().query.get('tab');
  const tab = TABS.find(({ key }) => key === requestedTab) ?? OVERVIEW;
  return (
    <div className="stack">
      <div className="cluster spread">
        <h1>Status</h1>
        <nav className="tabs" aria-label="Status">
          {TABS.map(({ key, title }) => (
            <a key={key} href={pageHref('status', { tab: key })} aria-current={key === tab.key ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
      </div>
      <tab.content />
    </div>
  );
}

import type { ReactNode } from 'react';
import { AlertsTab } from './features/alerts/AlertsTab.tsx';
import { StatusTab } from './features/status/StatusTab.tsx';
import { ALERTS_HREF, pageHref, useSubpage } from './ui/route.ts';

export function StatusPage(): ReactNode {
  const showsAlerts = useSubpage() === 'alerts';
  return (
    <div className="stack">
      <div className="cluster spread">
        <h1>Status</h1>
        <nav className="tabs" aria-label="Status">
          <a href={pageHref('status')} aria-current={showsAlerts ? undefined : 'page'}>
            Overview
          </a>
          <a href={ALERTS_HREF} aria-current={showsAlerts ? 'page' : undefined}>
            Alerts
          </a>
        </nav>
      </div>
      {showsAlerts ? <AlertsTab /> : <StatusTab />}
    </div>
  );
}

// The routes that both the page and the messages of alerts link to. A route is the part of an address after `#/`.
import type { AlertType } from './alert.ts';

export const ALERTS_ROUTE = 'status/alerts';

export function scheduleRoute(id: string): string {
  return `schedules/${id}`;
}

export function expectedFileRoute(id: string): string {
  return `expected-files/${id}`;
}

/** Returns a link to an alert's expected file, schedule or connection. Returns null if the alert has no subject. */
export function subjectLinkOf(type: AlertType, subjectId: string | null): { label: string; route: string } | null {
  if (subjectId === null) return null;
  if (type.startsWith('feed.')) return { label: 'Open the expected file', route: expectedFileRoute(subjectId) };
  if (type === 'connection.held') return { label: 'Open Connections', route: 'connections' };
  // This includes `transfer.failed`, which has a subject only if a schedule started the transfer.
  return { label: 'Open the schedule', route: scheduleRoute(subjectId) };
}

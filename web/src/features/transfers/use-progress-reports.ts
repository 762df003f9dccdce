import type { Group, Transfer } from '@towline/shared';
import { useEffect, useMemo, useRef } from 'react';
import { useOverview } from '../../api/overview.ts';
import { useIsReachable } from '../../api/reachability.ts';
import { useSession } from '../../api/session.ts';
import { formatBytes, formatCount } from '../../ui/format.ts';
import { announce, toast } from '../../ui/Toasts.tsx';
import { withCurrentPhaseBytes } from './describe.ts';
import { countFinishedFiles, groupDetails, groupDisplayState } from './describe-group.ts';

function describeProgress(running: Transfer[]): string {
  const sum = (getValue: (transfer: Transfer) => number): number =>
    running.reduce((total, transfer) => total + getValue(transfer), 0);
  const bytes = sum((transfer) => transfer.bytes);
  const allSizesKnown = running.every((transfer) => transfer.totalBytes);
  const amount = allSizesKnown
    ? `${Math.floor((bytes / sum((transfer) => transfer.totalBytes ?? 0)) * 100)}%`
    : formatBytes(bytes);
  return `${amount} ${running.length > 1 ? `of ${formatCount(running.length, 'download')}` : running[0]?.name}`;
}

/** When a group is running, progress is counted in files instead of bytes. */
function describeProgressWithGroups(groups: Group[], running: Transfer[]): string {
  const finishedFiles = groups.reduce((sum, group) => sum + countFinishedFiles(group), 0);
  const total = groups.reduce((sum, { files }) => sum + files.total, running.length);
  const name = groups.length + running.length === 1 ? ` · ${groups[0]?.name}` : '';
  return `${total === 0 ? 'Listing' : `${finishedFiles.toLocaleString()} of ${formatCount(total, 'file')}`}${name}`;
}

/** Reports progress outside the list of transfers: in the tab's title, and to screen readers. */
export function useProgressReports(pageTitle: string): void {
  const [overview, user] = [useOverview().data, useSession()?.user];
  // Report only the user's own transfers, not the other transfers of their teams.
  const items = useMemo(
    () => overview?.items.filter(({ ownerId, sentBy }) => ownerId === user?.id || sentBy === user?.name),
    [overview, user],
  );
  const groups = useMemo(() => overview?.groups.filter(({ senderId }) => senderId === user?.id), [overview, user]);
  const isReachable = useIsReachable();
  const previouslyUnfinishedIds = useRef(new Set<string>());

  useEffect(() => {
    const running = items?.filter(({ status }) => status === 'running').map(withCurrentPhaseBytes) ?? [];
    const busyGroups = groups?.filter((group) => groupDisplayState(group).tone === 'busy') ?? [];
    const progress =
      busyGroups.length > 0
        ? describeProgressWithGroups(busyGroups, running)
        : running.length > 0 && describeProgress(running);
    const statusText = isReachable ? progress : 'No connection';
    document.title = statusText ? `${statusText} · Towline` : pageTitle;
  }, [items, groups, pageTitle, isReachable]);

  useEffect(() => {
    const rows = [...(items ?? []), ...(groups ?? [])];
    for (const row of rows.filter(({ id, endedAt }) => endedAt && previouslyUnfinishedIds.current.has(id))) {
      if ('files' in row)
        toast(
          `${row.name}: ${[row.status, ...groupDetails({ ...row, endedAt: null, totalBytes: null }, null)].join(', ')}.`,
        );
      else
        announce(
          `${row.name}: ${row.error?.code === 'many_files' ? 'choose files' : row.status}. ${row.error?.message ?? ''}`,
        );
    }
    previouslyUnfinishedIds.current = new Set(rows.filter(({ endedAt }) => !endedAt).map(({ id }) => id));
  }, [items, groups]);
}

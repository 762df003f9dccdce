import { useRights } from '../../api/rights.ts';
import './transfers.css';
import { type Group, hasEnded, OPEN_STATUSES, type Transfer } from '@towline/shared';
import { Anchor } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { useOverview } from '../../api/overview.ts';
import { useSession } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { ConnectionHoldNotices } from '../../ui/ConnectionHoldNotices.tsx';
import { formatCount, formatDateTime, formatList, joinDetails } from '../../ui/format.ts';
import { EmptyState, ErrorNotice } from '../../ui/Notice.tsx';
import { pageHref, scheduleHref } from '../../ui/route.ts';
import { toastError } from '../../ui/Toasts.tsx';
import { zoneOf } from '../../ui/timing.ts';
import { GroupRow } from './GroupRow.tsx';
import { TransferRow } from './TransferRow.tsx';

/** From this number of ended rows, the server may have left out older ones. */
const MANY_ENDED_ROWS = 30;

type Row = Transfer | Group;

/**
 * Sorts started rows first, newest first. They keep their positions, so that no button moves away from under the
 * pointer. The queue comes next, then failed rows, then the other ended rows.
 */
function sortRows(rows: Row[]): Row[] {
  const hasStarted = (row: Row): boolean =>
    'files' in row || row.status !== 'queued' || row.mode === 'immediate' || row.attempts > 0 || row.bytes > 0;
  const unfinished = rows.filter(({ endedAt }) => !endedAt);
  const ended = rows
    .filter(({ endedAt }) => endedAt)
    .sort((a, b) => String(b.endedAt).localeCompare(String(a.endedAt)));
  return [
    ...unfinished
      .filter(hasStarted)
      .sort((a, b) => b.createdAt.localeCompare(a.createdAt) || a.name.localeCompare(b.name)),
    ...unfinished.filter((row) => !hasStarted(row)),
    ...ended.filter(({ status }) => status === 'failed'),
    ...ended.filter(({ status }) => status !== 'failed'),
  ];
}

function runBulkAction(action: 'retryFailed' | 'clearFinished' | 'cancelWaiting'): Promise<unknown> {
  return api.call(action).finally(() => refresh('overview', 'restore'));
}

/** Says that files also arrive by schedule. Most users have no schedule, and never see this line. */
function SchedulesLine(): ReactNode {
  const schedules = useApiQuery('listSchedules', {}, { refetchInterval: 60_000 }).data?.items ?? [];
  const [next, ...others] = schedules
    .filter(({ nextRunAt }) => nextRunAt)
    .sort((a, b) => String(a.nextRunAt).localeCompare(String(b.nextRunAt)));
  if (!next?.nextRunAt) return null;
  return (
    <p className="quiet grow">
      {next.follow ? 'Following' : 'Schedule'} <a href={scheduleHref(next.id)}>{next.name}</a> · next{' '}
      {next.follow ? 'check' : 'run'} {formatDateTime(next.nextRunAt, zoneOf(next))}
      {others.length > 0 && ' · '}
      {others.length > 0 && <a href={pageHref('schedules')}>{formatCount(others.length, 'other schedule')}</a>}
    </p>
  );
}

export function TransferList(): ReactNode {
  const { data, error } = useOverview();
  const { may, teams, teamOf } = useRights();
  const hasSchedules = Boolean(useSession()?.counts?.schedules);
  if (!data) return <ErrorNotice error={error} />;

  const { counts, items, groups } = data;
  const rows = [...items, ...groups];
  const mayAct = teams.length === 0 || rows.some((row) => may('operator', row));
  const awaitingChoiceCount = items.filter(({ error }) => error?.code === 'many_files').length;
  const tallies = {
    running: counts.running + counts.committing,
    waiting: counts.queued,
    failed: counts.failed - awaitingChoiceCount,
  };
  const summary = Object.entries(tallies).map(([word, count]) => count > 0 && `${count.toLocaleString()} ${word}`);
  const sum = (getCount: (files: Group['files']) => number): number =>
    groups.reduce((total, { files }) => total + getCount(files), 0);
  const unlistedFailed =
    counts.failed - items.filter(({ status }) => status === 'failed').length - sum((files) => files.failed);
  const unlistedUnfinished =
    counts.prepared +
    tallies.running +
    tallies.waiting -
    items.filter((transfer) => !hasEnded(transfer)).length -
    sum(({ total, done, skipped, failed, cancelled }) => total - done - skipped - failed - cancelled);
  const hasManyEndedRows = rows.filter(({ endedAt }) => endedAt).length >= MANY_ENDED_ROWS;

  const cancelWaiting = (): unknown =>
    askToConfirm({
      title:
        teams.length > 0
          ? 'Cancel your waiting downloads?'
          : `Cancel ${formatCount(counts.queued, 'waiting download')}?`,
      text: `Paused downloads are cancelled too, and their partial files are deleted.${teams.length > 0 ? ' The transfers of your teammates and of team schedules are not cancelled.' : ''}`,
      submitLabel: 'Cancel downloads',
      danger: true,
      run: () => runBulkAction('cancelWaiting'),
    });

  function retryFailed(): void {
    const failedRows = rows.filter((row) => ('files' in row ? row.files.failed > 0 : row.status === 'failed'));
    const teamNames = new Set(failedRows.flatMap((row) => (may('operator', row) && teamOf(row)?.name) || []));
    if (teamNames.size === 0) runBulkAction('retryFailed').catch(toastError);
    else
      void askToConfirm({
        title: 'Retry all failed transfers?',
        text: `This includes the failed transfers of everyone in ${formatList([...teamNames].map((name) => `the team ${name}`))}.`,
        submitLabel: 'Retry transfers',
        run: () => runBulkAction('retryFailed'),
      });
  }

  return (
    <section className="stack" aria-labelledby="transfers-title">
      <div className="cluster spread transfers-head">
        <div className="cluster">
          <h2 id="transfers-title">Downloads</h2>
          <span className="quiet">{joinDetails(summary)}</span>
        </div>
        <div className="cluster">
          {mayAct && counts.queued > 1 && (
            <Button className="plain" onClick={cancelWaiting}>
              Cancel all waiting
            </Button>
          )}
          {mayAct && tallies.failed > 0 && (
            <Button className="plain" onClick={retryFailed}>
              Retry all failed
            </Button>
          )}
          {rows.some(({ status }) => status === 'done' || status === 'cancelled') && (
            <Button className="plain" onClick={() => runBulkAction('clearFinished').catch(toastError)}>
              Clear finished
            </Button>
          )}
        </div>
      </div>
      <ErrorNotice error={error} />
      <ConnectionHoldNotices />

      <div className="card">
        {rows.length === 0 && (
          <EmptyState icon={Anchor} title="No downloads">
            Paste a link to a file, a folder or a podcast. You can also paste a list of links, or drop a file of links
            on this page.
          </EmptyState>
        )}
        <ul className="rows">
          {sortRows(rows).map((row) =>
            'files' in row ? <GroupRow key={row.id} group={row} /> : <TransferRow key={row.id} transfer={row} />,
          )}
        </ul>
      </div>
      {(unlistedUnfinished > 0 || unlistedFailed > 0 || hasManyEndedRows) && (
        <p className="quiet">
          {unlistedUnfinished > 0 && (
            <>
              <a href={pageHref('history', { status: OPEN_STATUSES.join(',') })}>
                {unlistedUnfinished.toLocaleString()} more waiting
              </a>
              .{' '}
            </>
          )}
          {unlistedFailed > 0 && (
            <>
              <a href={pageHref('history', { status: 'failed' })}>{unlistedFailed.toLocaleString()} more failed</a>.{' '}
            </>
          )}
          {hasManyEndedRows && (
            <>
              Older downloads are in the <a href={pageHref('history')}>history</a>.
            </>
          )}
        </p>
      )}
      {hasSchedules && <SchedulesLine />}
    </section>
  );
}

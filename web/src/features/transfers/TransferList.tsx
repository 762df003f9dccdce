import { useRights } from '../../api/rights.ts';
import './transfers.css';
import type { Group, Transfer } from '@towline/shared';
import { Anchor } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useOverview } from '../../api/overview.ts';
import { Button } from '../../ui/Button.tsx';
import { ConnectionHoldNotices } from '../../ui/ConnectionHoldNotices.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatCount } from '../../ui/format.ts';
import { EmptyState, ErrorNotice } from '../../ui/Notice.tsx';
import { toastError } from '../../ui/Toasts.tsx';
import { GroupRow } from './GroupRow.tsx';
import { TransferRow } from './TransferRow.tsx';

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

export function TransferList(): ReactNode {
  const { data, error } = useOverview();
  const [cancelling, setCancelling] = useState(false);
  const { may, teams } = useRights();
  if (!data) return <ErrorNotice error={error} />;

  const { counts, items, groups } = data;
  const countInGroups = (count: 'total' | 'failed'): number => groups.reduce((sum, { files }) => sum + files[count], 0);
  const mayAct = teams.length === 0 || [...items, ...groups].some((row) => may('operator', row));
  const awaitingChoiceCount = items.filter(({ error }) => error?.code === 'many_files').length;
  const tallies = {
    running: counts.running + counts.committing,
    waiting: counts.queued,
    failed: counts.failed - awaitingChoiceCount,
  };
  const summary = Object.entries(tallies).flatMap(([word, count]) =>
    count > 0 ? `${count.toLocaleString()} ${word}` : [],
  );
  const unlisted = Object.values(counts).reduce((sum, count) => sum + count, 0) - items.length - countInGroups('total');
  const unlistedFailed =
    counts.failed - items.filter(({ status }) => status === 'failed').length - countInGroups('failed');

  return (
    <section className="stack" aria-labelledby="transfers-title">
      <div className="cluster spread transfers-head">
        <div className="cluster">
          <h2 id="transfers-title">Downloads</h2>
          <span className="quiet">{summary.join(' · ')}</span>
        </div>
        <div className="cluster">
          {mayAct && counts.queued > 1 && (
            <Button className="plain" onClick={() => setCancelling(true)}>
              Cancel all waiting
            </Button>
          )}
          {mayAct && tallies.failed > 0 && (
            <Button className="plain" onClick={() => runBulkAction('retryFailed').catch(toastError)}>
              Retry all failed
            </Button>
          )}
          {mayAct && counts.done + counts.cancelled > 0 && (
            <Button className="plain" onClick={() => runBulkAction('clearFinished').catch(toastError)}>
              Clear finished
            </Button>
          )}
        </div>
      </div>
      <ErrorNotice error={error} />
      <ConnectionHoldNotices />
      <div className="card">
        {items.length + groups.length === 0 && (
          <EmptyState icon={Anchor} title="Nothing in tow">
            Paste a link, a list of links or a browser’s “Copy as cURL” anywhere on this page, or drop a list on it.
          </EmptyState>
        )}
        <ul className="rows">
          {sortRows([...items, ...groups]).map((row) =>
            'files' in row ? <GroupRow key={row.id} group={row} /> : <TransferRow key={row.id} transfer={row} />,
          )}
        </ul>
      </div>
      {unlisted > 0 && (
        <p className="quiet">
          {unlisted.toLocaleString()} more in the <a href="#/history">history</a>
          {unlistedFailed > 0 && (
            <>
              , of which <a href="#/history?status=failed">{unlistedFailed.toLocaleString()} failed</a>
            </>
          )}
          .
        </p>
      )}
      {cancelling && (
        <FormDialog
          title={
            teams.length > 0
              ? 'Cancel your waiting downloads?'
              : `Cancel ${formatCount(counts.queued, 'waiting download')}?`
          }
          submitLabel="Cancel them"
          danger
          onClose={() => setCancelling(false)}
          onSubmit={() => runBulkAction('cancelWaiting')}
        >
          <p>
            Paused ones are cancelled too, and what they have fetched so far is deleted.
            {teams.length > 0 && ' What others or a team’s schedules have sent stays.'}
          </p>
        </FormDialog>
      )}
    </section>
  );
}

import type { Restore } from '@towline/shared';
import type { ReactNode } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { formatCount, formatDateTime } from '../../ui/format.ts';
import { Notice } from '../../ui/Notice.tsx';

type WaitingCounts = Restore['own'];

function describeCounts({ transfers, deliveries }: WaitingCounts): string {
  const deliveriesText = deliveries === 1 ? '1 delivery' : `${deliveries.toLocaleString()} deliveries`;
  return `${formatCount(transfers, 'transfer')} (${deliveries > 0 ? deliveriesText : 'no deliveries'})`;
}

/** The admin's buttons for resuming or cancelling the restored transfers of all users. */
function RestoreActions({ all }: { all: WaitingCounts }): ReactNode {
  const resuming = useApiMutation('resumeRestored', 'restore', 'overview', 'list');
  const cancelling = useApiMutation('cancelRestored', 'restore', 'overview', 'list');
  const resumeAll = (): unknown =>
    askToConfirm({
      title: `Resume ${describeCounts(all)}?`,
      text: 'Files that were downloaded or delivered after the backup was made will be transferred a second time. Paused transfers stay paused, and start times are kept.',
      submitLabel: 'Resume transfers',
      run: () => resuming.mutateAsync({}),
    });
  const cancelAll = (): unknown =>
    askToConfirm({
      title: `Cancel ${describeCounts(all)}?`,
      text: 'This applies to all users, and includes transfers that are paused or have a start time. Their partial files are deleted. Every transfer except an upload can be retried later.',
      submitLabel: 'Cancel transfers',
      danger: true,
      run: () => cancelling.mutateAsync({}),
    });
  return (
    <div className="cluster">
      <Button onClick={resumeAll}>Resume all</Button>
      <Button onClick={cancelAll}>Cancel all</Button>
    </div>
  );
}

/**
 * Shown while transfers are waiting after a restore. A user sees their own transfers, and an admin sees those of all
 * users.
 */
export function RestoreNotice(): ReactNode {
  const { data } = useApiQuery('restore', {}, { refetchInterval: 15_000 });
  if (!data || (data.all ?? data.own).transfers === 0) return null;
  const { restoredAt, knownUntil, own, all } = data;
  return (
    <Notice tone="warn">
      <div className="restore-notice">
        <strong>
          Waiting after a restore: {describeCounts(all ?? own)}
          {all ? `, ${own.transfers.toLocaleString()} of them yours` : ' of yours'}
        </strong>
        <p>
          Towline was restored from a backup{restoredAt && ` at ${formatDateTime(restoredAt)}`}. It does not know which
          transfers finished{' '}
          {knownUntil
            ? `after the backup’s last record, at ${formatDateTime(knownUntil)}`
            : 'after the backup was made'}
          .{' '}
          {all
            ? 'Resume the transfers that are still needed, and cancel the others. Users can also resume or cancel their own transfers one by one.'
            : 'Resume or cancel each transfer under Downloads, or ask an admin to decide for all of them.'}
        </p>
        {all && <RestoreActions all={all} />}
      </div>
    </Notice>
  );
}

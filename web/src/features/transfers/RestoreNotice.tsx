import type { Restore } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatCount, formatDateTime } from '../../ui/format.ts';
import { Notice } from '../../ui/Notice.tsx';

type WaitingCounts = Restore['own'];

function describeCounts({ transfers, deliveries }: WaitingCounts): string {
  const deliveriesText = deliveries === 1 ? '1 delivery' : `${deliveries.toLocaleString()} deliveries`;
  return `${formatCount(transfers, 'transfer')} (${deliveries > 0 ? deliveriesText : 'no deliveries'})`;
}

/** The admin's buttons for resuming or cancelling the restored transfers of all users. */
function RestoreActions({ all }: { all: WaitingCounts }): ReactNode {
  const [actionToConfirm, setActionToConfirm] = useState<'resume' | 'cancel' | null>(null);
  const resuming = useApiMutation('resumeRestored', 'restore', 'overview', 'list');
  const cancelling = useApiMutation('cancelRestored', 'restore', 'overview', 'list');
  const close = (): void => setActionToConfirm(null);
  return (
    <div className="cluster">
      <Button onClick={() => setActionToConfirm('resume')}>Resume all</Button>
      <Button onClick={() => setActionToConfirm('cancel')}>Cancel all</Button>
      {actionToConfirm === 'resume' && (
        <FormDialog
          title={`Resume ${describeCounts(all)}?`}
          submitLabel="Resume them"
          onClose={close}
          onSubmit={() => resuming.mutateAsync({})}
        >
          <p>
            What was fetched or delivered since the backup comes or goes a second time. Transfers that were paused or
            set for later stay so.
          </p>
        </FormDialog>
      )}
      {actionToConfirm === 'cancel' && (
        <FormDialog
          title={`Cancel ${describeCounts(all)}?`}
          submitLabel="Cancel them"
          danger
          onClose={close}
          onSubmit={() => cancelling.mutateAsync({})}
        >
          <p>
            This is for every user, and includes transfers that were paused or set for later. Their staged bytes are
            deleted. Each can be retried, except an upload.
          </p>
        </FormDialog>
      )}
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
          Towline was restored from a backup{restoredAt && ` at ${formatDateTime(restoredAt)}`}, and cannot tell what
          was done{' '}
          {knownUntil
            ? `after the backup’s last record, at ${formatDateTime(knownUntil)}`
            : 'after the backup was made'}
          .{' '}
          {all
            ? 'Resume what is still to do, and cancel what was done. Users can also decide on theirs, one by one.'
            : 'Resume or cancel each under Downloads, or leave it to an admin.'}
        </p>
        {all && <RestoreActions all={all} />}
      </div>
    </Notice>
  );
}

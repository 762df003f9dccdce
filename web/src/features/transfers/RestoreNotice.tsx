import type { Restore } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { useChange, useReply } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatCount, formatMoment } from '../../ui/format.ts';
import { Notice } from '../../ui/Notice.tsx';

type Waiting = Restore['own'];

function describe({ transfers, deliveries }: Waiting): string {
  const among = deliveries === 1 ? '1 delivery' : `${deliveries.toLocaleString()} deliveries`;
  return `${formatCount(transfers, 'transfer')} (${deliveries > 0 ? among : 'no deliveries'})`;
}

/** The admin's word on every user's transfers. */
function Decision({ all }: { all: Waiting }): ReactNode {
  const [asking, setAsking] = useState<'resume' | 'cancel' | null>(null);
  const resuming = useChange('resumeRestored', 'restore', 'overview', 'list');
  const cancelling = useChange('cancelRestored', 'restore', 'overview', 'list');
  const close = (): void => setAsking(null);
  return (
    <div className="cluster">
      <Button onClick={() => setAsking('resume')}>Resume all</Button>
      <Button onClick={() => setAsking('cancel')}>Cancel all</Button>
      {asking === 'resume' && (
        <FormDialog
          title={`Resume ${describe(all)}?`}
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
      {asking === 'cancel' && (
        <FormDialog
          title={`Cancel ${describe(all)}?`}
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

/** Shown while transfers wait after a restore: a user's own, or for an admin anybody's. */
export function RestoreNotice(): ReactNode {
  const { data } = useReply('restore', {}, { refetchInterval: 15_000 });
  if (!data || (data.all ?? data.own).transfers === 0) return null;
  const { restoredAt, knownUntil, own, all } = data;
  return (
    <Notice tone="warn">
      <div className="restore-notice">
        <strong>
          Waiting after a restore: {describe(all ?? own)}
          {all ? `, ${own.transfers.toLocaleString()} of them yours` : ' of yours'}
        </strong>
        <p>
          Towline was restored from a backup{restoredAt && ` at ${formatMoment(restoredAt)}`}, and cannot tell what was
          done{' '}
          {knownUntil ? `after the backup’s last record, at ${formatMoment(knownUntil)}` : 'after the backup was made'}.{' '}
          {all
            ? 'Resume what is still to do, and cancel what was done. Users can also decide on theirs, one by one.'
            : 'Resume or cancel each under Downloads, or leave it to an admin.'}
        </p>
        {all && <Decision all={all} />}
      </div>
    </Notice>
  );
}

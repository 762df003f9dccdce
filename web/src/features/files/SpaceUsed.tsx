import { hasEnded, type Transfer } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox } from '../../ui/Field.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { formatBytes } from '../../ui/format.ts';
import { Meter } from '../../ui/Meter.tsx';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { detailHref } from '../../ui/route.ts';
import { transferDisplayState } from '../../ui/transfer-state.ts';

/** The usage is polled, because other programs can change the files without the server pushing an update. */
const REFRESH_INTERVAL_MS = 10_000;

function KeptBytesRow({ transfer }: { transfer: Transfer }): ReactNode {
  const { id, name, phase, bytes } = transfer;
  const isFullyFetched = phase === 'delivering';
  return (
    <li>
      <div className="grow">
        {hasEnded(transfer) ? (
          <Checkbox name="ids" value={id} label={name} defaultChecked={!isFullyFetched} />
        ) : (
          <a href={detailHref(id)}>{name}</a>
        )}
        <p className="quiet">
          {transferDisplayState(transfer).label}
          {hasEnded(transfer)
            ? isFullyFetched && ' · this complete file was not delivered, and may be the only copy'
            : ' · cancel the transfer to delete its partial file'}
        </p>
      </div>
      <span className="quiet">{formatBytes(bytes)}</span>
    </li>
  );
}

function KeptBytesDialog({ onClose }: { onClose(): void }): ReactNode {
  // Do not refetch while the dialog is open. Otherwise a new row could appear, and its bytes be deleted without the
  // user noticing.
  const { data, error } = useApiQuery('listKept', {}, { gcTime: 0, staleTime: 'static' });
  const dropping = useApiMutation('dropKept', 'space', 'overview');
  const drop = (values: FormValues): Promise<unknown> => dropping.mutateAsync({ body: { ids: values.all('ids') } });
  return (
    <FormDialog
      title="Partial files kept for retries"
      submitLabel="Delete selected"
      danger
      onClose={onClose}
      onSubmit={drop}
    >
      <p>
        A stopped transfer keeps its partial file. If you delete the partial file, a retry starts from the beginning.
      </p>
      <ErrorNotice error={error} />
      <ul className="rows picker-list">
        {data?.items.map((transfer) => (
          <KeptBytesRow key={transfer.id} transfer={transfer} />
        ))}
      </ul>
    </FormDialog>
  );
}

export function SpaceUsed({ location }: { location: string }): ReactNode {
  const { data } = useApiQuery('space', { query: { location } }, { refetchInterval: REFRESH_INTERVAL_MS });
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  if (!data) return null;
  const { usedBytes, keptBytes, reservedBytes, freeBytes, quotaBytes } = data;
  const occupiedBytes = usedBytes + keptBytes + reservedBytes;
  const fraction = occupiedBytes / Math.max(occupiedBytes + freeBytes, 1);
  return (
    <div className={`field ${fraction > 0.9 ? 'warn' : 'busy'}`}>
      <p>
        {formatBytes(usedBytes)} used{location && ' on this disk'}
        {quotaBytes !== null && ` of ${formatBytes(quotaBytes)}`} ·{' '}
        {keptBytes > 0 && (
          <>
            <button type="button" className="text-link kept-link" onClick={() => setIsDialogOpen(true)}>
              {formatBytes(keptBytes)} kept for retries
            </button>
            {' · '}
          </>
        )}
        {reservedBytes > 0 && `${formatBytes(reservedBytes)} reserved for running downloads · `}
        {formatBytes(freeBytes)} free
      </p>
      <Meter label="Space used" fraction={fraction} />
      {isDialogOpen && <KeptBytesDialog onClose={() => setIsDialogOpen(false)} />}
    </div>
  );
}

import { hasEnded, type Transfer } from '@towline/shared';
import { type ReactNode, type RefObject, useEffect, useLayoutEffect, useRef } from 'react';
import { refreshTransfers } from '../../api/overview.ts';
import { useIsReachable } from '../../api/reachability.ts';
import { useRights } from '../../api/rights.ts';
import { isLeasedByThisTab } from '../../api/tab-leases.ts';
import { Meter } from '../../ui/Meter.tsx';
import { detailHref } from '../../ui/route.ts';
import { TeamBadge } from '../../ui/Team.tsx';
import { transferDisplayState } from '../../ui/transfer-state.ts';
import {
  clearElapsedTimes,
  explainTransferState,
  transferDetails,
  transferProgress,
  withCurrentPhaseBytes,
} from './describe.ts';
import { RowActions } from './RowActions.tsx';
import { StatusLine } from './StatusLine.tsx';
import { useNow } from './use-now.ts';

/** Keeps the keyboard focus in the row when the focused button disappears, as it can after being pressed. */
export function useKeepFocusInRow(row: RefObject<HTMLElement | null>): void {
  const hadFocus = row.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (hadFocus && document.activeElement === document.body)
      row.current?.querySelector<HTMLElement>('.text-link')?.focus({ preventScroll: true });
  });
}

/** The progress bar, status line and explanation. Both the list and the detail dialog show them. */
export function TransferProgress({ transfer }: { transfer: Transfer }): ReactNode {
  const now = useNow(transfer.nextAttemptAt !== null);
  const isStale = !useIsReachable() && !hasEnded(transfer);
  const { label, tone } = transferDisplayState(transfer);
  const destination = useRights().destinationOf(transfer);
  const explanation = explainTransferState(transfer);
  const showsBar =
    tone === 'busy' ||
    (!hasEnded(transfer) && transfer.phase === 'fetching' && transfer.bytes > 0 && transfer.totalBytes !== null);
  return (
    <>
      {showsBar && (
        <Meter label={`Progress of ${transfer.name}`} fraction={transferProgress(withCurrentPhaseBytes(transfer))} />
      )}
      <StatusLine
        {...{ label, isStale, explanation }}
        details={transferDetails(withCurrentPhaseBytes({ ...transfer, destination }), now, isStale)}
      />
    </>
  );
}

export function TransferRow({ transfer: cachedTransfer }: { transfer: Transfer }): ReactNode {
  const transfer = clearElapsedTimes(cachedTransfer, useNow(cachedTransfer.nextAttemptAt !== null));
  const { id, name, mode } = transfer;
  const { tone, icon: Icon } = transferDisplayState(transfer);
  const team = useRights().teamOf(transfer)?.name;
  const row = useRef<HTMLLIElement>(null);
  useKeepFocusInRow(row);
  // Refetch when the transfer becomes due, because it may now be waiting for a different reason.
  const isDue = transfer !== cachedTransfer;
  useEffect(() => {
    if (isDue) refreshTransfers();
  }, [isDue]);

  return (
    <li ref={row} className={`transfer ${tone} ${transfer.status === 'done' && !transfer.fileGone ? 'is-short' : ''}`}>
      <span className="tile">
        <Icon aria-hidden />
      </span>
      <div className="transfer-main">
        <div className="cluster">
          <a className="text-link" href={detailHref(id)} title="Show details">
            {name}
          </a>
          <TeamBadge team={team} />
          {mode === 'immediate' && !hasEnded(transfer) && !transfer.group && (
            <span className="badge warn">
              {isLeasedByThisTab(id)
                ? 'Keep this tab open'
                : transfer.status === 'prepared'
                  ? 'Not started'
                  : 'Started in another tab'}
            </span>
          )}
        </div>
        <TransferProgress transfer={transfer} />
      </div>
      <RowActions transfer={transfer} inList />
    </li>
  );
}

import { hasEnded, type Transfer } from '@towline/shared';
import { type ReactNode, type RefObject, useEffect, useLayoutEffect, useRef } from 'react';
import { refreshTransfers } from '../../api/overview.ts';
import { useIsReachable } from '../../api/reachability.ts';
import { useRights } from '../../api/rights.ts';
import { isHeldHere } from '../../api/tab-leases.ts';
import { Meter } from '../../ui/Meter.tsx';
import { detailHref } from '../../ui/route.ts';
import { TeamBadge } from '../../ui/Team.tsx';
import { stateOf } from '../../ui/transfer-state.ts';
import { asOf, explanationOf, factsOf, fractionOf, inItsPhase } from './describe.ts';
import { RowActions } from './RowActions.tsx';
import { useNow } from './use-now.ts';

export function Facts({
  word,
  facts,
  explanation,
  isStale,
}: {
  word: string;
  facts: string[];
  explanation: string | null;
  isStale: boolean;
}): ReactNode {
  return (
    <>
      <p className="quiet">
        <span className="transfer-state">{isStale ? `Last known: ${word}` : word}</span>
        {facts.map((fact) => ` · ${fact.replace(/(?<=\d) /g, '\u00a0')}`)}
      </p>
      {explanation && <p className="transfer-reason">{explanation}</p>}
    </>
  );
}

/** The button that was just pressed may go with the change that it caused. The keyboard then stays in its row. */
export function useKeptFocus(row: RefObject<HTMLElement | null>): void {
  const hadFocus = row.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (hadFocus && document.activeElement === document.body)
      row.current?.querySelector<HTMLElement>('.text-link')?.focus({ preventScroll: true });
  });
}

/** The bar, the facts and the reason, as the list and the detail both show them. */
export function TransferProgress({ transfer }: { transfer: Transfer }): ReactNode {
  const now = useNow(transfer.nextAttemptAt !== null);
  const isStale = !useIsReachable() && !hasEnded(transfer);
  const { word, tone } = stateOf(transfer);
  const explanation = explanationOf(transfer);
  const showsBar =
    tone === 'busy' ||
    (!hasEnded(transfer) && transfer.phase === 'fetching' && transfer.bytes > 0 && transfer.totalBytes !== null);
  return (
    <>
      {showsBar && <Meter label={`Progress of ${transfer.name}`} fraction={fractionOf(inItsPhase(transfer))} />}
      <Facts {...{ word, isStale, explanation }} facts={factsOf(inItsPhase(transfer), now, isStale)} />
    </>
  );
}

export function TransferRow({ transfer: known }: { transfer: Transfer }): ReactNode {
  const transfer = asOf(known, useNow(known.nextAttemptAt !== null));
  const { id, name, mode } = transfer;
  const { tone, icon: Icon } = stateOf(transfer);
  const team = useRights().teamOf(transfer)?.name;
  const row = useRef<HTMLLIElement>(null);
  useKeptFocus(row);
  // Its time has come, so it may now wait for something else.
  const isDue = transfer !== known;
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
              {isHeldHere(id)
                ? 'Keep this tab open'
                : transfer.status === 'prepared'
                  ? 'Not started'
                  : 'Started elsewhere'}
            </span>
          )}
        </div>
        <TransferProgress transfer={transfer} />
      </div>
      <RowActions transfer={transfer} inList />
    </li>
  );
}

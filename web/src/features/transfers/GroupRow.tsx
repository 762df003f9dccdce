import { keepPreviousData } from '@tanstack/react-query';
import type { Group } from '@towline/shared';
import { ChevronDown, ChevronRight, Pause, Play, RotateCw, X } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useReply } from '../../api/hooks.ts';
import { refreshTransfers, showGroups } from '../../api/overview.ts';
import { useIsReachable } from '../../api/reachability.ts';
import { useRights } from '../../api/rights.ts';
import { isHeldHere } from '../../api/tab-leases.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatBytes, formatCount } from '../../ui/format.ts';
import { LeftOutList } from '../../ui/LeftOutList.tsx';
import { Meter } from '../../ui/Meter.tsx';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { hrefOf } from '../../ui/route.ts';
import { TeamBadge } from '../../ui/Team.tsx';
import { toastError } from '../../ui/Toasts.tsx';
import { explanationOfGroup, factsOfGroup, filesInHand, fractionOfGroup, stateOfGroup } from './describe-group.ts';
import { Facts, TransferRow, useKeptFocus } from './TransferRow.tsx';
import { useRate } from './use-rate.ts';

const FILES_AT_ONCE = 25;
const MAX_FILES_SHOWN = 200;
/** Less than this is not worth a question. */
const MIN_BYTES_AT_RISK = 1_000_000;

function show(group: Group): void {
  showGroups([group]);
  refresh('overview', 'listGroupFiles');
}

function run(action: Promise<Group>): void {
  action.then(show, (error: unknown) => {
    toastError(error);
    refreshTransfers();
  });
}

function GroupFiles({ group }: { group: Group }): ReactNode {
  const { id, name, files, endedAt } = group;
  const mayReplace = useRights().may('manager', group);
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  const { data, error } = useReply(
    'listGroupFiles',
    { id, query: { limit } },
    { refetchInterval: endedAt ? false : 1000, placeholderData: keepPreviousData },
  );
  const items = data?.items ?? [];
  const hasChanged = items.filter((file) => file.status === 'failed' && file.error?.code === 'name_taken').length > 1;
  return (
    <div className="group-files">
      <ErrorNotice error={error} />
      {hasChanged && mayReplace && (
        <div className="cluster form-actions">
          <Button onClick={() => run(api.call('retryGroup', { id, body: { ifExists: 'replace' } }))}>
            Replace all that have changed
          </Button>
        </div>
      )}
      <ul className="rows" aria-label={`Files of ${name}`}>
        {items.map((transfer) => (
          <TransferRow key={transfer.id} transfer={transfer} />
        ))}
      </ul>
      {data && files.total > items.length && (
        <div className="cluster">
          {limit < MAX_FILES_SHOWN && (
            <Button className="plain" onClick={() => setLimit(limit * 2)}>
              Show more
            </Button>
          )}
          <a className="quiet" href={hrefOf('history', { group: id })}>
            Search all {files.total.toLocaleString()} in the history
          </a>
        </div>
      )}
    </div>
  );
}

function GroupActions({ group }: { group: Group }): ReactNode {
  const { id, name, mode, paused, files, error, endedAt, cancelReason, bytesAtRisk, status } = group;
  const [asking, setAsking] = useState(false);
  const pause = (): Promise<Group> => api.call('pauseGroup', { id });
  function pressPause(): void {
    if (paused) run(api.call('resumeGroup', { id }));
    else if (bytesAtRisk >= MIN_BYTES_AT_RISK) setAsking(true);
    else run(pause());
  }
  const retryLabel = status === 'cancelled' || files.failed === 0 ? 'Retry' : 'Retry the failed';
  const isOpen = !endedAt && !cancelReason;
  return (
    <div className="cluster transfer-actions">
      {group.canRetry && (endedAt ? status !== 'done' : isOpen && (files.failed > 0 || error)) && (
        <Button
          icon={RotateCw}
          aria-label={`${retryLabel}: ${name}`}
          onClick={() => run(api.call('retryGroup', { id, body: {} }))}
        >
          {retryLabel}
        </Button>
      )}
      {group.canAccept && (
        <Button
          title="Keep the files that were found, and stop trying the parts that were left out"
          aria-label={`Accept as it is: ${name}`}
          onClick={() => run(api.call('acceptGroup', { id }))}
        >
          Accept as it is
        </Button>
      )}
      {isOpen && mode === 'immediate' && (
        <Button aria-label={`Continue in background: ${name}`} onClick={() => run(api.call('backgroundGroup', { id }))}>
          Continue in background
        </Button>
      )}
      {isOpen && (
        <IconButton
          icon={paused ? Play : Pause}
          label={paused ? 'Resume' : 'Pause'}
          subject={name}
          onClick={pressPause}
        />
      )}
      {isOpen && (
        <Button aria-label={`Cancel: ${name}`} onClick={() => run(api.call('cancelGroup', { id }))}>
          Cancel
        </Button>
      )}
      {endedAt && (
        <IconButton
          icon={X}
          label="Remove from this list"
          subject={name}
          onClick={() => api.call('dismissGroup', { id }).then(() => refresh('overview'), toastError)}
        />
      )}
      {asking && (
        <FormDialog
          title={`Pause ${name}?`}
          submitLabel="Pause anyway"
          danger
          onClose={() => setAsking(false)}
          onSubmit={() => pause().then(show)}
        >
          <p>
            Some of its running files cannot go on after a break. Expect to lose the {formatBytes(bytesAtRisk)} fetched
            of those. Its {formatCount(filesInHand(group), 'finished file')} will stay.
          </p>
        </FormDialog>
      )}
    </div>
  );
}

export function GroupRow({ group }: { group: Group }): ReactNode {
  const { id, name, mode, endedAt, bytes, paused, files, leftOutCount } = group;
  const [isOpen, setOpen] = useState(false);
  const isStale = !useIsReachable() && !endedAt;
  const bytesPerSecond = useRate(bytes, !endedAt && !paused && !isStale);
  const { word, tone, icon: Icon } = stateOfGroup(group);
  const explanation = explanationOfGroup(group);
  const row = useRef<HTMLLIElement>(null);
  useKeptFocus(row);
  const { may, teamOf } = useRights();
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <li ref={row} className="group">
      <div className={`transfer ${tone} ${group.status === 'done' ? 'is-short' : ''}`}>
        <span className="tile">
          <Icon aria-hidden />
        </span>
        <div className="transfer-main">
          <div className="cluster">
            <button
              type="button"
              className="text-link"
              title="Show its files"
              aria-expanded={isOpen}
              onClick={() => setOpen(!isOpen)}
            >
              {name} {files.total + leftOutCount > 0 && <Chevron aria-hidden />}
            </button>
            <TeamBadge team={teamOf(group)?.name} />
            {mode === 'immediate' && !endedAt && (
              <span className="badge warn">{isHeldHere(id) ? 'Keep this tab open' : 'Started elsewhere'}</span>
            )}
          </div>
          {!endedAt && (
            <Meter
              label={`Progress of ${name}`}
              fraction={paused ? (fractionOfGroup(group) ?? 0) : fractionOfGroup(group)}
            />
          )}
          <Facts {...{ word, isStale, explanation }} facts={factsOfGroup(group, bytesPerSecond)} />
        </div>
        {may('operator', group) && <GroupActions group={group} />}
      </div>
      {isOpen && leftOutCount > 0 && (
        <div className="group-files">
          <p className="quiet">Left out</p>
          <LeftOutList {...group} />
        </div>
      )}
      {isOpen && files.total > 0 && <GroupFiles group={group} />}
    </li>
  );
}

import { keepPreviousData } from '@tanstack/react-query';
import type { Group } from '@towline/shared';
import { ChevronDown, ChevronRight, Pause, Play, RotateCw, X } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { refreshTransfers, updateCachedGroups } from '../../api/overview.ts';
import { useIsReachable } from '../../api/reachability.ts';
import { useRights } from '../../api/rights.ts';
import { isLeasedByThisTab } from '../../api/tab-leases.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatBytes, formatCount } from '../../ui/format.ts';
import { LeftOutList } from '../../ui/LeftOutList.tsx';
import { Meter } from '../../ui/Meter.tsx';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { pageHref } from '../../ui/route.ts';
import { TeamBadge } from '../../ui/Team.tsx';
import { toastError } from '../../ui/Toasts.tsx';
import {
  countFinishedFiles,
  explainGroupState,
  groupDetails,
  groupDisplayState,
  groupProgress,
} from './describe-group.ts';
import { StatusLine, TransferRow, useKeepFocusInRow } from './TransferRow.tsx';
import { useRate } from './use-rate.ts';

const INITIAL_FILES_SHOWN = 25;
const MAX_FILES_SHOWN = 200;
/** Pausing asks for confirmation only if at least this many bytes would be lost. */
const MIN_BYTES_AT_RISK = 1_000_000;

function applyGroupResult(group: Group): void {
  updateCachedGroups([group]);
  refresh('overview', 'listGroupFiles');
}

function runAction(action: Promise<Group>): void {
  action.then(applyGroupResult, (error: unknown) => {
    toastError(error);
    refreshTransfers();
  });
}

function GroupFiles({ group }: { group: Group }): ReactNode {
  const { id, name, files, endedAt } = group;
  const mayReplace = useRights().may('manager', group);
  const [limit, setLimit] = useState(INITIAL_FILES_SHOWN);
  const { data, error } = useApiQuery(
    'listGroupFiles',
    { id, query: { limit } },
    { refetchInterval: endedAt ? false : 1000, placeholderData: keepPreviousData },
  );
  const items = data?.items ?? [];
  const hasSeveralNameConflicts =
    items.filter((file) => file.status === 'failed' && file.error?.code === 'name_taken').length > 1;
  return (
    <div className="group-files">
      <ErrorNotice error={error} />
      {hasSeveralNameConflicts && mayReplace && (
        <div className="cluster form-actions">
          <Button onClick={() => runAction(api.call('retryGroup', { id, body: { ifExists: 'replace' } }))}>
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
          <a className="quiet" href={pageHref('history', { group: id })}>
            Search all {files.total.toLocaleString()} in the history
          </a>
        </div>
      )}
    </div>
  );
}

function GroupActions({ group }: { group: Group }): ReactNode {
  const { id, name, mode, paused, files, error, endedAt, cancelReason, bytesAtRisk, status } = group;
  const [isConfirming, setIsConfirming] = useState(false);
  const pause = (): Promise<Group> => api.call('pauseGroup', { id });
  function togglePause(): void {
    if (paused) runAction(api.call('resumeGroup', { id }));
    else if (bytesAtRisk >= MIN_BYTES_AT_RISK) setIsConfirming(true);
    else runAction(pause());
  }
  const retryLabel = status === 'cancelled' || files.failed === 0 ? 'Retry' : 'Retry the failed';
  const isActive = !endedAt && !cancelReason;
  return (
    <div className="cluster transfer-actions">
      {group.canRetry && (endedAt ? status !== 'done' : isActive && (files.failed > 0 || error)) && (
        <Button
          icon={RotateCw}
          aria-label={`${retryLabel}: ${name}`}
          onClick={() => runAction(api.call('retryGroup', { id, body: {} }))}
        >
          {retryLabel}
        </Button>
      )}
      {group.canAccept && (
        <Button
          title="Keep the files that were found, and stop trying the parts that were left out"
          aria-label={`Accept as it is: ${name}`}
          onClick={() => runAction(api.call('acceptGroup', { id }))}
        >
          Accept as it is
        </Button>
      )}
      {isActive && mode === 'immediate' && (
        <Button
          aria-label={`Continue in background: ${name}`}
          onClick={() => runAction(api.call('backgroundGroup', { id }))}
        >
          Continue in background
        </Button>
      )}
      {isActive && (
        <IconButton
          icon={paused ? Play : Pause}
          label={paused ? 'Resume' : 'Pause'}
          subject={name}
          onClick={togglePause}
        />
      )}
      {isActive && (
        <Button aria-label={`Cancel: ${name}`} onClick={() => runAction(api.call('cancelGroup', { id }))}>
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
      {isConfirming && (
        <FormDialog
          title={`Pause ${name}?`}
          submitLabel="Pause anyway"
          danger
          onClose={() => setIsConfirming(false)}
          onSubmit={() => pause().then(applyGroupResult)}
        >
          <p>
            Some of its running files cannot go on after a break. Expect to lose the {formatBytes(bytesAtRisk)} fetched
            of those. Its {formatCount(countFinishedFiles(group), 'finished file')} will stay.
          </p>
        </FormDialog>
      )}
    </div>
  );
}

export function GroupRow({ group }: { group: Group }): ReactNode {
  const { id, name, mode, endedAt, bytes, paused, files, leftOutCount } = group;
  const [isExpanded, setIsExpanded] = useState(false);
  const isStale = !useIsReachable() && !endedAt;
  const bytesPerSecond = useRate(bytes, !endedAt && !paused && !isStale);
  const { label, tone, icon: Icon } = groupDisplayState(group);
  const explanation = explainGroupState(group);
  const row = useRef<HTMLLIElement>(null);
  useKeepFocusInRow(row);
  const { may, teamOf } = useRights();
  const Chevron = isExpanded ? ChevronDown : ChevronRight;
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
              aria-expanded={isExpanded}
              onClick={() => setIsExpanded(!isExpanded)}
            >
              {name} {files.total + leftOutCount > 0 && <Chevron aria-hidden />}
            </button>
            <TeamBadge team={teamOf(group)?.name} />
            {mode === 'immediate' && !endedAt && (
              <span className="badge warn">{isLeasedByThisTab(id) ? 'Keep this tab open' : 'Started elsewhere'}</span>
            )}
          </div>
          {!endedAt && (
            <Meter
              label={`Progress of ${name}`}
              fraction={paused ? (groupProgress(group) ?? 0) : groupProgress(group)}
            />
          )}
          <StatusLine {...{ label, isStale, explanation }} details={groupDetails(group, bytesPerSecond)} />
        </div>
        {may('operator', group) && <GroupActions group={group} />}
      </div>
      {isExpanded && leftOutCount > 0 && (
        <div className="group-files">
          <p className="quiet">Left out</p>
          <LeftOutList {...group} />
        </div>
      )}
      {isExpanded && files.total > 0 && <GroupFiles group={group} />}
    </li>
  );
}

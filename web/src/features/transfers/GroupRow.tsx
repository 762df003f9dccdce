import { keepPreviousData } from '@tanstack/react-query';
import type { Group } from '@towline/shared';
import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { useApiQuery } from '../../api/hooks.ts';
import { useIsReachable } from '../../api/reachability.ts';
import { useRights } from '../../api/rights.ts';
import { isLeasedByThisTab } from '../../api/tab-leases.ts';
import { Button } from '../../ui/Button.tsx';
import { LeftOutList } from '../../ui/LeftOutList.tsx';
import { Meter } from '../../ui/Meter.tsx';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { pageHref } from '../../ui/route.ts';
import { TeamBadge } from '../../ui/Team.tsx';
import { explainGroupState, groupDetails, groupDisplayState, groupProgress } from './describe-group.ts';
import { ChangedFilesButtons, GroupActions, showsNameConflict } from './GroupActions.tsx';
import { StatusLine } from './StatusLine.tsx';
import { TransferRow, useKeepFocusInRow } from './TransferRow.tsx';
import { useNow } from './use-now.ts';
import { useRate } from './use-rate.ts';

const INITIAL_FILES_SHOWN = 25;
const MAX_FILES_SHOWN = 200;

function GroupFiles({ group }: { group: Group }): ReactNode {
  const { id, name, files, endedAt } = group;
  const mayRetry = useRights().may('operator', group);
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
      {hasSeveralNameConflicts && mayRetry && !showsNameConflict(group) && (
        <div className="cluster form-actions">
          <ChangedFilesButtons group={group} />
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
            Search all {files.total.toLocaleString()} files in the history
          </a>
        </div>
      )}
    </div>
  );
}

export function GroupRow({ group }: { group: Group }): ReactNode {
  const { id, name, mode, endedAt, bytes, paused, files, leftOutCount } = group;
  const [isExpanded, setIsExpanded] = useState(false);
  const isStale = !useIsReachable() && !endedAt;
  const bytesPerSecond = useRate(bytes, !endedAt && !paused && !isStale);
  const { label, tone, icon: Icon } = groupDisplayState(group, bytesPerSecond);
  const explanation = explainGroupState(group, bytesPerSecond);
  const now = useNow(group.nextAttemptAt !== null);
  const row = useRef<HTMLLIElement>(null);
  useKeepFocusInRow(row);
  const { may, teamOf, destinationOf } = useRights();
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
              title="Show the files"
              aria-expanded={isExpanded}
              onClick={() => setIsExpanded(!isExpanded)}
            >
              {name} {files.total + leftOutCount > 0 && <Chevron aria-hidden />}
            </button>
            <TeamBadge team={teamOf(group)?.name} />
            {mode === 'immediate' && !endedAt && (
              <span className="badge warn">
                {isLeasedByThisTab(id) ? 'Keep this tab open' : 'Started in another tab'}
              </span>
            )}
          </div>
          {!endedAt && (
            <Meter
              label={`Progress of ${name}`}
              fraction={paused ? (groupProgress(group) ?? 0) : groupProgress(group)}
            />
          )}
          <StatusLine
            {...{ label, isStale, explanation }}
            details={groupDetails({ ...group, destination: destinationOf(group) }, bytesPerSecond, now)}
          />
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

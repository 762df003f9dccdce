import { useMutation } from '@tanstack/react-query';
import type { Group, Transfer } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../api/client.ts';
import { useApiQuery } from '../api/hooks.ts';
import { isLeasedByThisTab } from '../api/tab-leases.ts';
import {
  explainTransferState,
  transferDetails,
  transferProgress,
  withCurrentPhaseBytes,
} from '../features/transfers/describe.ts';
import {
  explainGroupState,
  groupDetails,
  groupDisplayState,
  groupProgress,
} from '../features/transfers/describe-group.ts';
import { StatusLine } from '../features/transfers/StatusLine.tsx';
import { Button } from '../ui/Button.tsx';
import { Meter } from '../ui/Meter.tsx';
import { Notice } from '../ui/Notice.tsx';
import { pageHref } from '../ui/route.ts';
import { type DisplayState, transferDisplayState } from '../ui/transfer-state.ts';
import { describeError } from './access.ts';
import { type Download, isGroup } from './use-downloads.ts';

type Action = 'cancel' | 'background' | 'retry' | 'dismiss';

interface Description extends DisplayState {
  details: string[];
  explanation: string | null;
  progress: number | null;
}

const MAX_FILES_SHOWN = 50;

const ACTION_LABELS: Record<Action, string> = {
  background: 'Continue in background',
  cancel: 'Cancel',
  retry: 'Retry',
  dismiss: 'Dismiss',
};

function describeTransfer(stored: Transfer, isStale: boolean): Description {
  const transfer = withCurrentPhaseBytes(stored);
  return {
    ...transferDisplayState(transfer),
    details: transferDetails(transfer, Date.now(), isStale),
    // The page's explanation of this error refers to a button that only Towline has.
    explanation: transfer.error?.code === 'web_page' ? transfer.error.message : explainTransferState(transfer),
    progress: transferProgress(transfer),
  };
}

function describeGroup(group: Group): Description {
  return {
    ...groupDisplayState(group),
    details: groupDetails(group, null),
    explanation: explainGroupState(group, null),
    progress: groupProgress(group),
  };
}

function actionsOf(download: Download): Action[] {
  const { status, mode, endedAt, error } = download;
  // A group's files move to the background, and are dismissed, only together.
  if (!isGroup(download) && download.group) return status === 'done' ? [] : [endedAt ? 'retry' : 'cancel'];
  if (!endedAt) return mode === 'immediate' ? ['background', 'cancel'] : ['cancel'];
  return status === 'done' || error?.code === 'many_files' ? ['dismiss'] : ['retry', 'dismiss'];
}

function perform(download: Download, action: Action): Promise<unknown> {
  const { id } = download;
  if (action === 'retry') return api.call(isGroup(download) ? 'retryGroup' : 'retry', { id, body: {} });
  return api.call(isGroup(download) ? `${action}Group` : action, { id });
}

function DownloadRow({ download, isStale }: { download: Download; isStale: boolean }): ReactNode {
  const { id, name, status, endedAt, paused } = download;
  const acting = useMutation({
    mutationFn: (action: Action) => perform(download, action),
    onSettled: () => refresh('overview', 'listGroupFiles'),
  });
  const description = isGroup(download) ? describeGroup(download) : describeTransfer(download, isStale);
  const { label, tone, icon: Icon, details, explanation, progress } = description;
  const towlineUrl =
    api.serverUrl + (isGroup(download) ? pageHref('history', { group: id }) : pageHref('', { transfer: id }));
  return (
    <li className={tone}>
      <Icon aria-hidden />
      <div className="grow">
        <strong>{name}</strong>
        {tone === 'busy' && <Meter label={`Progress of ${name}`} fraction={progress} />}
        <StatusLine
          {...{ label, explanation }}
          details={[...details, ...(isLeasedByThisTab(id) && !endedAt ? ['Keep this tab open'] : [])]}
          isStale={isStale && !endedAt}
        />
        {(status === 'failed' || paused || (!isGroup(download) && download.restored)) && (
          <a className="text-link" href={towlineUrl} target="_blank" rel="noreferrer">
            {download.error?.code === 'many_files' ? 'Choose the files in Towline' : 'More options in Towline'}
          </a>
        )}
        {acting.error && <Notice tone="bad">{describeError(acting.error)}</Notice>}
      </div>
      <div className="row-actions">
        {actionsOf(download).map((action) => (
          <Button
            key={action}
            aria-label={`${ACTION_LABELS[action]}: ${name}`}
            busy={acting.isPending}
            onClick={() => acting.mutate(action)}
          >
            {ACTION_LABELS[action]}
          </Button>
        ))}
      </div>
      {isGroup(download) && <GroupFiles group={download} isStale={isStale} />}
    </li>
  );
}

/** Lists a group's first files. Failed files come first. */
function GroupFiles({ group: { id, name, files }, isStale }: { group: Group; isStale: boolean }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const query = { limit: MAX_FILES_SHOWN };
  const items = useApiQuery('listGroupFiles', { id, query }, { enabled: isOpen && !isStale, refetchInterval: 1000 })
    .data?.items;
  return (
    <details onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>{files.total > MAX_FILES_SHOWN ? `Show ${MAX_FILES_SHOWN} of the files` : 'Show the files'}</summary>
      <DownloadList label={`Files of ${name}`} downloads={items ?? []} isStale={isStale} />
    </details>
  );
}

interface DownloadListProps {
  label: string;
  downloads: Download[];
  isStale: boolean;
}

export function DownloadList({ label, downloads, isStale }: DownloadListProps): ReactNode {
  if (downloads.length === 0) return null;
  return (
    <ul className="rows" aria-label={label}>
      {downloads.map((download) => (
        <DownloadRow key={download.id} download={download} isStale={isStale} />
      ))}
    </ul>
  );
}

import { useMutation } from '@tanstack/react-query';
import type { Group, Transfer } from '@towline/shared';
import type { ReactNode } from 'react';
import { api, refresh } from '../api/client.ts';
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

function actionsOf({ status, mode, endedAt, error }: Download): Action[] {
  if (!endedAt) return mode === 'immediate' ? ['background', 'cancel'] : ['cancel'];
  return status === 'done' || error?.code === 'many_files' ? ['dismiss'] : ['retry', 'dismiss'];
}

function perform(download: Download, action: Action): Promise<unknown> {
  const { id } = download;
  if (action === 'retry') return api.call(isGroup(download) ? 'retryGroup' : 'retry', { id, body: {} });
  return api.call(isGroup(download) ? `${action}Group` : action, { id });
}

function DownloadRow({ download, isStale }: { download: Download; isStale: boolean }): ReactNode {
  const { id, name, status, endedAt } = download;
  const acting = useMutation({
    mutationFn: (action: Action) => perform(download, action),
    onSettled: () => refresh('overview'),
  });
  const description = isGroup(download) ? describeGroup(download) : describeTransfer(download, isStale);
  const { label, tone, icon: Icon, details, explanation, progress } = description;
  const towlineUrl = api.serverUrl + pageHref('', isGroup(download) ? {} : { transfer: id });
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
        {status === 'failed' && (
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
    </li>
  );
}

export function DownloadList({ downloads, isStale }: { downloads: Download[]; isStale: boolean }): ReactNode {
  if (downloads.length === 0) return null;
  return (
    <ul className="rows" aria-label="Downloads">
      {downloads.map((download) => (
        <DownloadRow key={download.id} download={download} isStale={isStale} />
      ))}
    </ul>
  );
}

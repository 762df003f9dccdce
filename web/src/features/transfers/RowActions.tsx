import { type ErrorCode, hasEnded, type RetryRequest, type Transfer } from '@towline/shared';
import { ChevronsUp, Pause, Play, RotateCw, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, refresh } from '../../api/client.ts';
import { showTransfers } from '../../api/overview.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { detailHref } from '../../ui/route.ts';
import { SaveLink } from '../../ui/SaveLink.tsx';
import { toastError } from '../../ui/Toasts.tsx';

const MENDED_BY_ANOTHER_LINK = [401, 403, 404, 410];

/** The choices that only the user can make, for the errors that call for one. */
const REMEDIES: Partial<Record<ErrorCode, [label: string, change: Omit<RetryRequest, 'url' | 'checksum'>][]>> = {
  web_page: [['Save anyway', { allowWebPage: true }]],
  name_taken: [
    ['Keep both', { ifExists: 'keep_both' }],
    ['Replace', { ifExists: 'replace' }],
  ],
  already_delivered: [['Send again', { resend: true }]],
  outcome_unknown: [['Send again', { resend: true }]],
};

export function showResult(transfer: Transfer): void {
  showTransfers([transfer]);
  refresh('overview', 'get', 'history', 'list', 'restore');
}

function run(action: Promise<Transfer>): void {
  action.then(showResult, toastError);
}

function OpenActions({ transfer }: { transfer: Transfer }): ReactNode {
  const { id, name, status, mode, paused, nextAttemptAt } = transfer;
  if (status === 'committing') return null;
  return (
    <>
      {mode === 'immediate' && (
        <Button aria-label={`Continue in background: ${name}`} onClick={() => run(api.call('background', { id }))}>
          Continue in background
        </Button>
      )}
      {status === 'queued' && mode === 'background' && !paused && !nextAttemptAt && (
        <IconButton
          icon={ChevronsUp}
          label="Move to the front"
          subject={name}
          onClick={() => run(api.call('moveToFront', { id }))}
        />
      )}
      {nextAttemptAt && (
        <IconButton
          icon={Play}
          label="Start now"
          subject={name}
          onClick={() => run(api.call('resume', { id, body: {} }))}
        />
      )}
      <IconButton
        icon={paused ? Play : Pause}
        label={paused ? 'Resume' : 'Pause'}
        subject={name}
        onClick={() => run(paused ? api.call('resume', { id, body: {} }) : api.call('pause', { id }))}
      />
      <Button aria-label={`Cancel: ${name}`} onClick={() => run(api.call('cancel', { id }))}>
        Cancel
      </Button>
    </>
  );
}

function EndedActions({ transfer, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
  const { id, name, status, path, destination, error, phase } = transfer;
  const needsChange =
    error &&
    phase === 'fetching' &&
    (error.code.startsWith('checksum') || MENDED_BY_ANOTHER_LINK.includes(error.httpStatus ?? 0));
  const remedies = (error && REMEDIES[error.code]?.filter(([, body]) => destination || !body.resend)) ?? [];
  return (
    <>
      {remedies.map(([label, body]) => (
        <Button key={label} aria-label={`${label}: ${name}`} onClick={() => run(api.call('retry', { id, body }))}>
          {label}
        </Button>
      ))}
      {inList && needsChange && (
        <a className="button" href={detailHref(id)}>
          {error.code.startsWith('checksum') ? 'New checksum' : 'New link'}
        </a>
      )}
      {path && !destination && <SaveLink path={path} name={name} />}
      {status !== 'done' && (
        <Button icon={RotateCw} aria-label={`Retry: ${name}`} onClick={() => run(api.call('retry', { id, body: {} }))}>
          Retry
        </Button>
      )}
      {inList && (
        <IconButton
          icon={X}
          label="Remove from this list"
          subject={name}
          onClick={() => api.call('dismiss', { id }).then(() => refresh('overview'), toastError)}
        />
      )}
    </>
  );
}

export function RowActions({ transfer, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
  return (
    <div className="cluster transfer-actions">
      {hasEnded(transfer) ? <EndedActions {...{ transfer, inList }} /> : <OpenActions transfer={transfer} />}
    </div>
  );
}

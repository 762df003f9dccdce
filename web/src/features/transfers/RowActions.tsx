import { type ErrorCode, hasEnded, type RetryRequest, type Transfer } from '@towline/shared';
import { ChevronsUp, ExternalLink, Pause, Play, RotateCw, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, newIdempotencyKey } from '../../api/client.ts';
import { useIsOnServer } from '../../api/connections.ts';
import { applyActionResult, dismissTransfer, refreshTransfers } from '../../api/overview.ts';
import { useMayChangeLink, useRights } from '../../api/rights.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { ChoiceDialog } from '../../ui/choice/ChoiceDialog.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatBytes } from '../../ui/format.ts';
import { detailHref, pageHref, replaceRoute } from '../../ui/route.ts';
import { SaveLink } from '../../ui/SaveLink.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';

const STATUSES_FIXED_BY_NEW_LINK = [401, 403, 404, 410];

/** The retry options to offer for errors that need a decision from the user. */
const RETRY_OPTIONS: Partial<Record<ErrorCode, [label: string, change: Omit<RetryRequest, 'url' | 'checksum'>][]>> = {
  web_page: [['Save anyway', { allowWebPage: true }]],
  many_files: [['Save as one file', { allowWebPage: true }]],
  name_taken: [
    ['Keep both', { ifExists: 'keep_both' }],
    ['Replace', { ifExists: 'replace' }],
  ],
  already_delivered: [['Send again', { resend: true }]],
  outcome_unknown: [['Send again', { resend: true }]],
};

/**
 * Returns the label of the button that opens the form in the detail dialog, or null if that form cannot fix the error.
 */
function editButtonLabel({ error, phase, source }: Transfer): string | null {
  if (!error || phase !== 'fetching' || source !== 'link') return null;
  if (error.code.startsWith('checksum')) return 'New checksum';
  if (error.code === 'password_needed') return 'Enter password';
  const isLinkError = ['web_page', 'too_many_redirects', 'auth_failed', 'source_missing'].includes(error.code);
  return isLinkError || STATUSES_FIXED_BY_NEW_LINK.includes(error.httpStatus ?? 0) ? 'New link' : null;
}

function runAction(action: Promise<Transfer>): void {
  action.then(applyActionResult, (error: unknown) => {
    toastError(error);
    refreshTransfers();
  });
}

function PauseButton({ transfer: { id, name, paused, startAt, resumable, bytes } }: { transfer: Transfer }): ReactNode {
  const [isConfirming, setIsConfirming] = useState(false);
  const pause = (): Promise<Transfer> => api.call('pause', { id });
  function togglePause(): void {
    // Pass the start time, so that a duplicate Resume request does not start the transfer immediately.
    if (paused) runAction(api.call('resume', { id, body: { startAt: startAt ?? undefined } }));
    else if (resumable === false && bytes > 0) setIsConfirming(true);
    else runAction(pause());
  }
  return (
    <>
      <IconButton
        icon={paused ? Play : Pause}
        label={paused ? 'Resume' : 'Pause'}
        subject={name}
        onClick={togglePause}
      />
      {isConfirming && (
        <FormDialog
          title={`Pause ${name}?`}
          submitLabel="Pause anyway"
          danger
          onClose={() => setIsConfirming(false)}
          onSubmit={() => pause().then(applyActionResult)}
        >
          <p>
            Its source does not offer to go on after a break. Expect to lose the {formatBytes(bytes)} fetched so far,
            and to start again from the beginning.
          </p>
        </FormDialog>
      )}
    </>
  );
}

function SavedFileActions({ transfer: { id, name, source, fileGone } }: { transfer: Transfer }): ReactNode {
  const [key] = useState(newIdempotencyKey);
  async function checkFileExists(): Promise<boolean> {
    const checked = await api.call('checkSavedFile', { id });
    applyActionResult(checked);
    return !checked.fileGone;
  }
  async function downloadAgain(): Promise<Transfer> {
    const transfer = await api.call('again', { id, headers: { 'idempotency-key': key } });
    await dismissTransfer(id);
    toast(`${name} is queued again.`);
    return transfer;
  }
  if (!fileGone) return <SaveLink href={api.url('savedFile', { id })} name={name} checkFileExists={checkFileExists} />;
  if (source === 'upload') return null;
  return (
    <Button icon={RotateCw} aria-label={`Download again: ${name}`} onClick={() => runAction(downloadAgain())}>
      Download again
    </Button>
  );
}

function ChooseFilesButton({ transfer, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
  const { id, name, url, destination, folder } = transfer;
  const [isChoosing, setChoosing] = useState(false);
  return (
    <>
      <Button className="primary" aria-label={`Choose files: ${name}`} onClick={() => setChoosing(true)}>
        Choose files
      </Button>
      {isChoosing && (
        <ChoiceDialog
          source={{ transfer: id }}
          url={url}
          target={{ destination, folder }}
          // A group or a schedule replaces the transfer, so the transfer's detail closes.
          onSubmitted={() => inList || replaceRoute(detailHref(null))}
          onClose={() => setChoosing(false)}
        />
      )}
    </>
  );
}

function UnfinishedActions({ transfer }: { transfer: Transfer }): ReactNode {
  const { id, name, status, mode, paused, nextAttemptAt } = transfer;
  if (status === 'committing') return null;
  return (
    <>
      {mode === 'immediate' && !transfer.group && (
        <Button
          aria-label={`Continue in background: ${name}`}
          onClick={() => runAction(api.call('background', { id }))}
        >
          Continue in background
        </Button>
      )}
      {status === 'queued' && mode === 'background' && !paused && !nextAttemptAt && (
        <IconButton
          icon={ChevronsUp}
          label="Move to the front"
          subject={name}
          onClick={() => runAction(api.call('moveToFront', { id }))}
        />
      )}
      {nextAttemptAt && (
        <IconButton
          icon={Play}
          label="Start now"
          subject={name}
          onClick={() => runAction(api.call('resume', { id, body: {} }))}
        />
      )}
      <PauseButton transfer={transfer} />
      <Button aria-label={`Cancel: ${name}`} onClick={() => runAction(api.call('cancel', { id }))}>
        Cancel
      </Button>
    </>
  );
}

function EndedActions({ transfer, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
  const { id, name, status, path, destination, error, webUrl } = transfer;
  const isOnServer = useIsOnServer(destination);
  const mayChangeLink = useMayChangeLink(transfer);
  const editLabel = mayChangeLink && editButtonLabel(transfer);
  const mayReplace = useRights().may('manager', transfer);
  const retryOptions = ((error && RETRY_OPTIONS[error.code]) ?? []).filter(
    ([, { resend, ifExists }]) => (destination || !resend) && (mayReplace || ifExists !== 'replace'),
  );
  return (
    <>
      {error?.code === 'many_files' && mayChangeLink && <ChooseFilesButton {...{ transfer, inList }} />}
      {retryOptions.map(([label, body]) => (
        <Button key={label} aria-label={`${label}: ${name}`} onClick={() => runAction(api.call('retry', { id, body }))}>
          {label}
        </Button>
      ))}
      {inList && editLabel && (
        <a className="button" href={detailHref(id)}>
          {editLabel}
        </a>
      )}
      {error?.code === 'quota_exceeded' && !error.httpStatus && (
        <a className="button" href={pageHref('files')}>
          Make room
        </a>
      )}
      {path && isOnServer && <SavedFileActions transfer={transfer} />}
      {webUrl && (
        <a className="button" href={webUrl} target="_blank" rel="noreferrer" aria-label={`Open in Nextcloud: ${name}`}>
          <ExternalLink aria-hidden />
          <span className="wide-only">Open in Nextcloud</span>
        </a>
      )}
      {status !== 'done' && error?.code !== 'many_files' && (
        <Button
          icon={RotateCw}
          aria-label={`Retry: ${name}`}
          onClick={() => runAction(api.call('retry', { id, body: {} }))}
        >
          Retry
        </Button>
      )}
      {inList && !transfer.group && (
        <IconButton
          icon={X}
          label="Remove from this list"
          subject={name}
          onClick={() => dismissTransfer(id).catch(toastError)}
        />
      )}
    </>
  );
}

export function RowActions({ transfer: originalTransfer, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
  const { may, destinationOf } = useRights();
  const transfer = { ...originalTransfer, destination: destinationOf(originalTransfer) };
  if (!may('operator', transfer)) return null;
  return (
    <div className="cluster transfer-actions">
      {hasEnded(transfer) ? <EndedActions {...{ transfer, inList }} /> : <UnfinishedActions transfer={transfer} />}
    </div>
  );
}

import { hasEnded, type RetryRequest, type Transfer } from '@towline/shared';
import { ChevronsUp, Download, Pause, Play, RotateCw, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, newIdempotencyKey } from '../../api/client.ts';
import { useIsOnServer } from '../../api/connections.ts';
import { applyActionResult, dismissTransfer, refreshTransfers } from '../../api/overview.ts';
import { useIsSender, useMayChangeLink, useRights } from '../../api/rights.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { TransferChoiceDialog } from '../../ui/choice/TransferChoiceDialog.tsx';
import { formatBytes } from '../../ui/format.ts';
import { detailHref, replaceRoute } from '../../ui/route.ts';
import { saveToDevice } from '../../ui/save-to-device.ts';
import { toast, toastError } from '../../ui/Toasts.tsx';
import { FixButton } from './FixButton.tsx';
import { NextcloudLink } from './NextcloudLink.tsx';
import { editButtonLabel, RETRY_OPTIONS } from './retry-offers.ts';
import { useTeamConfirmations } from './use-team-confirmation.ts';

function runAction(action: Promise<Transfer>): void {
  action.then(applyActionResult, (error: unknown) => {
    toastError(error);
    refreshTransfers();
  });
}

function PauseButton({ transfer: { id, name, paused, startAt, resumable, bytes } }: { transfer: Transfer }): ReactNode {
  const pause = (): Promise<Transfer> => api.call('pause', { id });
  function togglePause(): void {
    // Pass the start time, so that a duplicate Resume request does not start the transfer immediately.
    if (paused) runAction(api.call('resume', { id, body: { startAt: startAt ?? undefined } }));
    else if (resumable !== false || bytes === 0) runAction(pause());
    else
      void askToConfirm({
        title: `Pause ${name}?`,
        text: `The site does not support resuming. You will probably lose the ${formatBytes(bytes)} downloaded so far, and the download will start again from the beginning.`,
        submitLabel: 'Pause anyway',
        danger: true,
        run: () => pause().then(applyActionResult),
      });
  }
  return (
    <IconButton icon={paused ? Play : Pause} label={paused ? 'Resume' : 'Pause'} subject={name} onClick={togglePause} />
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
  if (!fileGone)
    return (
      <Button
        icon={Download}
        title="Save to this device"
        aria-label={`Save: ${name}`}
        onClick={() => saveToDevice(api.url('savedFile', { id }), name, checkFileExists)}
      >
        Save
      </Button>
    );
  if (source === 'upload') return null;
  return (
    <Button icon={RotateCw} aria-label={`Download again: ${name}`} onClick={() => runAction(downloadAgain())}>
      Download again
    </Button>
  );
}

function ChooseFilesButton({ transfer, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
  const [isChoosing, setChoosing] = useState(false);
  return (
    <>
      <Button className="primary" aria-label={`Choose files: ${transfer.name}`} onClick={() => setChoosing(true)}>
        Choose files
      </Button>
      {isChoosing && (
        <TransferChoiceDialog
          transfer={transfer}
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
  const { confirmCancel } = useTeamConfirmations(transfer);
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
      <Button aria-label={`Cancel: ${name}`} onClick={() => confirmCancel(() => runAction(api.call('cancel', { id })))}>
        Cancel
      </Button>
    </>
  );
}

function EndedActions({ transfer, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
  const { id, name, status, path, destination, error, webUrl, bytes } = transfer;
  const isOnServer = useIsOnServer(destination);
  const mayChangeLink = useMayChangeLink(transfer);
  const isSender = useIsSender(transfer);
  const editLabel = editButtonLabel(transfer, mayChangeLink);
  const { confirmRemove } = useTeamConfirmations(transfer);
  const mayReplace = useRights().may('manager', transfer);
  const retryOptions = ((error && RETRY_OPTIONS[error.code]) ?? []).filter(
    ([, { resend, ifExists }]) => (destination || !resend) && (mayReplace || ifExists !== 'replace'),
  );
  function retry(body: Pick<RetryRequest, 'allowWebPage' | 'ifExists' | 'resend'>): void {
    const send = (): Promise<Transfer> => api.call('retry', { id, body });
    if (!body.allowWebPage || bytes === 0) runAction(send());
    else
      void askToConfirm({
        title: 'Save the web page instead of the file?',
        text: `The ${formatBytes(bytes)} of ${name} that were downloaded will be deleted. Towline will save the page that the site shows now, which is probably a login page. To continue the download, choose “New link” instead.`,
        submitLabel: 'Save the web page',
        danger: true,
        run: () => send().then(applyActionResult),
      });
  }
  return (
    <>
      {error?.code === 'many_files' && mayChangeLink && <ChooseFilesButton {...{ transfer, inList }} />}
      {inList && editLabel && (
        <a className="button" href={detailHref(id)}>
          {editLabel}
        </a>
      )}
      {retryOptions.map(([label, body]) => (
        <Button key={label} aria-label={`${label}: ${name}`} onClick={() => retry(body)}>
          {label}
        </Button>
      ))}
      {status === 'failed' && error && <FixButton error={error} usesSavedLogins={isSender} retry={() => retry({})} />}
      {path && isOnServer && <SavedFileActions transfer={transfer} />}
      {webUrl && <NextcloudLink href={webUrl} name={name} />}
      {status !== 'done' && error?.code !== 'many_files' && (
        <Button icon={RotateCw} aria-label={`Retry: ${name}`} onClick={() => retry({})}>
          Retry
        </Button>
      )}
      {inList && !transfer.group && (
        <IconButton
          icon={X}
          label="Remove from this list"
          subject={name}
          onClick={() => confirmRemove(() => dismissTransfer(id).catch(toastError))}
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

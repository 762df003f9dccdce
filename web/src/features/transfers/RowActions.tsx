import { type ErrorCode, hasEnded, type RetryRequest, type Transfer } from '@towline/shared';
import { ChevronsUp, ExternalLink, Pause, Play, RotateCw, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, newKey } from '../../api/client.ts';
import { useIsOnServer } from '../../api/connections.ts';
import { dismissTransfer, refreshTransfers, showResult } from '../../api/overview.ts';
import { useMayRedirect, useRights } from '../../api/rights.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { ChoiceDialog } from '../../ui/choice/ChoiceDialog.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatBytes } from '../../ui/format.ts';
import { detailHref, hrefOf, replaceRoute } from '../../ui/route.ts';
import { SaveLink } from '../../ui/SaveLink.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';

const MENDED_BY_ANOTHER_LINK = [401, 403, 404, 410];

/** The choices that only the user can make, for the errors that call for one. */
const REMEDIES: Partial<Record<ErrorCode, [label: string, change: Omit<RetryRequest, 'url' | 'checksum'>][]>> = {
  web_page: [['Save anyway', { allowWebPage: true }]],
  many_files: [['Save as one file', { allowWebPage: true }]],
  name_taken: [
    ['Keep both', { ifExists: 'keep_both' }],
    ['Replace', { ifExists: 'replace' }],
  ],
  already_delivered: [['Send again', { resend: true }]],
  outcome_unknown: [['Send again', { resend: true }]],
};

/** What the detail has a form for, if this error calls for it. */
function changeFor({ error, phase, source }: Transfer): string | null {
  if (!error || phase !== 'fetching' || source !== 'link') return null;
  if (error.code.startsWith('checksum')) return 'New checksum';
  if (error.code === 'password_needed') return 'Enter password';
  const mayBeTheLink = ['web_page', 'too_many_redirects', 'auth_failed', 'source_missing'].includes(error.code);
  return mayBeTheLink || MENDED_BY_ANOTHER_LINK.includes(error.httpStatus ?? 0) ? 'New link' : null;
}

function run(action: Promise<Transfer>): void {
  action.then(showResult, (error: unknown) => {
    toastError(error);
    refreshTransfers();
  });
}

function PauseButton({ transfer: { id, name, paused, startAt, resumable, bytes } }: { transfer: Transfer }): ReactNode {
  const [asking, setAsking] = useState(false);
  const pause = (): Promise<Transfer> => api.call('pause', { id });
  function press(): void {
    // With its time named, a Resume that comes twice does not start it now.
    if (paused) run(api.call('resume', { id, body: { startAt: startAt ?? undefined } }));
    else if (resumable === false && bytes > 0) setAsking(true);
    else run(pause());
  }
  return (
    <>
      <IconButton icon={paused ? Play : Pause} label={paused ? 'Resume' : 'Pause'} subject={name} onClick={press} />
      {asking && (
        <FormDialog
          title={`Pause ${name}?`}
          submitLabel="Pause anyway"
          danger
          onClose={() => setAsking(false)}
          onSubmit={() => pause().then(showResult)}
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
  const [key] = useState(newKey);
  async function isThere(): Promise<boolean> {
    const checked = await api.call('checkSavedFile', { id });
    showResult(checked);
    return !checked.fileGone;
  }
  async function downloadAgain(): Promise<Transfer> {
    const transfer = await api.call('again', { id, headers: { 'idempotency-key': key } });
    await dismissTransfer(id);
    toast(`${name} is queued again.`);
    return transfer;
  }
  if (!fileGone) return <SaveLink href={api.url('savedFile', { id })} name={name} isThere={isThere} />;
  if (source === 'upload') return null;
  return (
    <Button icon={RotateCw} aria-label={`Download again: ${name}`} onClick={() => run(downloadAgain())}>
      Download again
    </Button>
  );
}

function ChooseButton({ transfer, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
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
          onTaken={() => inList || replaceRoute(detailHref(null))}
          onClose={() => setChoosing(false)}
        />
      )}
    </>
  );
}

function OpenActions({ transfer }: { transfer: Transfer }): ReactNode {
  const { id, name, status, mode, paused, nextAttemptAt } = transfer;
  if (status === 'committing') return null;
  return (
    <>
      {mode === 'immediate' && !transfer.group && (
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
      <PauseButton transfer={transfer} />
      <Button aria-label={`Cancel: ${name}`} onClick={() => run(api.call('cancel', { id }))}>
        Cancel
      </Button>
    </>
  );
}

function EndedActions({ transfer, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
  const { id, name, status, path, destination, error, webUrl } = transfer;
  const isOnServer = useIsOnServer(destination);
  const mayRedirect = useMayRedirect(transfer);
  const change = mayRedirect && changeFor(transfer);
  const mayReplace = useRights().may('manager', transfer);
  const remedies = ((error && REMEDIES[error.code]) ?? []).filter(
    ([, { resend, ifExists }]) => (destination || !resend) && (mayReplace || ifExists !== 'replace'),
  );
  return (
    <>
      {error?.code === 'many_files' && mayRedirect && <ChooseButton {...{ transfer, inList }} />}
      {remedies.map(([label, body]) => (
        <Button key={label} aria-label={`${label}: ${name}`} onClick={() => run(api.call('retry', { id, body }))}>
          {label}
        </Button>
      ))}
      {inList && change && (
        <a className="button" href={detailHref(id)}>
          {change}
        </a>
      )}
      {error?.code === 'quota_exceeded' && !error.httpStatus && (
        <a className="button" href={hrefOf('files')}>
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
        <Button icon={RotateCw} aria-label={`Retry: ${name}`} onClick={() => run(api.call('retry', { id, body: {} }))}>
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

export function RowActions({ transfer: given, inList }: { transfer: Transfer; inList: boolean }): ReactNode {
  const { may, destinationOf } = useRights();
  const transfer = { ...given, destination: destinationOf(given) };
  if (!may('operator', transfer)) return null;
  return (
    <div className="cluster transfer-actions">
      {hasEnded(transfer) ? <EndedActions {...{ transfer, inList }} /> : <OpenActions transfer={transfer} />}
    </div>
  );
}

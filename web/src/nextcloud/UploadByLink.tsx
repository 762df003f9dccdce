import { type ReactNode, useEffect, useState, useSyncExternalStore } from 'react';
import { useCapabilities, useIsReachable } from '../api/reachability.ts';
import { isLeasedByThisTab } from '../api/tab-leases.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { formatCount, joinDetails } from '../ui/format.ts';
import { Notice } from '../ui/Notice.tsx';
import { createStore } from '../ui/store.ts';
import { describeError, useAccess } from './access.ts';
import { Consent } from './Consent.tsx';
import { DownloadList } from './DownloadList.tsx';
import { LinkForm } from './LinkForm.tsx';
import { type Download, isInProgress, useDownloads } from './use-downloads.ts';
import { useSubmission } from './use-submission.ts';
import { readWatchedIds, storeWatchedIds } from './watched-downloads.ts';

/** The path of the folder for which the dialog is open. An empty path shows only the downloads. Null while closed. */
export const dialogFolder = createStore<string | null>(null);

/** Nextcloud 31 and later have shortcuts such as Delete, which would act on the files behind the dialog. */
function blockShortcuts(): () => void {
  const stop = (event: Event): void => event.stopPropagation();
  document.documentElement.addEventListener('keydown', stop);
  return () => document.documentElement.removeEventListener('keydown', stop);
}

/** Shown while the dialog is closed. */
function Summary({ watched, isStale }: { watched: Download[]; isStale: boolean }): ReactNode {
  const running = watched.filter(isInProgress);
  const failedCount = watched.length - running.length;
  const text = joinDetails([
    running.length > 0 && `${formatCount(running.length, 'download')} in progress`,
    running.some(({ id }) => isLeasedByThisTab(id)) && 'Keep this tab open',
    failedCount > 0 && `${formatCount(failedCount, 'download')} failed`,
  ]);
  if (watched.length === 0) return null;
  return (
    <div className="towline-summary" role="status">
      <Button className="primary" onClick={() => dialogFolder.set('')}>
        {isStale ? 'The state of your downloads is unknown' : text}
      </Button>
    </div>
  );
}

export function UploadByLink(): ReactNode {
  const folder = useSyncExternalStore(dialogFolder.subscribe, dialogFolder.get);
  const isOpen = folder !== null;
  const [watchedIds, setWatchedIds] = useState(readWatchedIds);
  const [needsUpdates, setNeedsUpdates] = useState(watchedIds.length > 0);
  const { data: access, error: accessError } = useAccess(isOpen || needsUpdates);
  const isConnected = (isOpen || needsUpdates) && Boolean(access) && !accessError;
  const isReachable = useIsReachable();
  // The capabilities are also the probe that notices the end of an outage.
  const capabilities = useCapabilities({ enabled: isConnected && (isOpen || !isReachable) });
  const { downloads, error: listError } = useDownloads(isConnected, isOpen);
  const error = accessError ?? (isReachable ? listError : capabilities.error);
  const submission = useSubmission(dialogFolder.set);

  // A failure stays in the summary until the user opens the dialog.
  const watched = downloads?.filter(
    (download) =>
      isInProgress(download) || (!isOpen && download.status === 'failed' && watchedIds.includes(download.id)),
  );
  const currentIds = watched?.map(({ id }) => id) ?? watchedIds;
  const isAnyInProgress = watched?.some(isInProgress) ?? needsUpdates;
  if (currentIds.join() !== watchedIds.join()) setWatchedIds(currentIds);
  if (isAnyInProgress !== needsUpdates) setNeedsUpdates(isAnyInProgress);
  useEffect(() => storeWatchedIds(watchedIds), [watchedIds]);
  useEffect(() => (isOpen ? blockShortcuts() : undefined), [isOpen]);

  function close(): void {
    submission.clearOutcome();
    dialogFolder.set(null);
  }

  if (!isOpen) return <Summary watched={watched ?? []} isStale={needsUpdates && (error !== null || !access)} />;
  const hasForm = Boolean(folder && access && downloads);
  return (
    <Dialog id="towline" title="Upload by link" onClose={close}>
      {hasForm && (
        <LinkForm {...{ submission, error }} folderPath={folder} canDownloadNow={capabilities.data?.immediate} />
      )}
      {error && !hasForm && <Notice tone="bad">{describeError(error)}</Notice>}
      {!error && access === null && <Consent />}
      {!error && access !== null && !downloads && <p role="status">Connecting to Towline…</p>}
      {access && downloads && <DownloadList label="Downloads" downloads={downloads} isStale={error !== null} />}
    </Dialog>
  );
}

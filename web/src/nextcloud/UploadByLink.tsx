import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState, useSyncExternalStore } from 'react';
import { api } from '../api/client.ts';
import { useCapabilities } from '../api/reachability.ts';
import { isLeasedByThisTab } from '../api/tab-leases.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { formatCount, joinDetails } from '../ui/format.ts';
import { Notice } from '../ui/Notice.tsx';
import { createStore } from '../ui/store.ts';
import { describeError, renewAccess, useAccess } from './access.ts';
import { DownloadList } from './DownloadList.tsx';
import { LinkForm } from './LinkForm.tsx';
import { hadOpenDownloads, markOpenDownloads } from './open-downloads-mark.ts';
import { type Download, useDownloads } from './use-downloads.ts';

/** The path of the folder for which the dialog is open. An empty path shows only the downloads. Null while closed. */
export const dialogFolder = createStore<string | null>(null);

function Consent(): ReactNode {
  const consenting = useMutation({ mutationFn: () => renewAccess({ consent: true }) });
  return (
    <>
      <p>
        Towline at <strong>{new URL(api.serverUrl).host}</strong> downloads the files for you. It will get an app
        password for your account, so that it can save the files here. The app password gives access to all of your
        files. You can revoke it under Settings &gt; Security.
      </p>
      {consenting.error && <Notice tone="bad">{describeError(consenting.error)}</Notice>}
      <div className="form-actions">
        <Button className="primary" busy={consenting.isPending} onClick={() => consenting.mutate()}>
          Allow
        </Button>
      </div>
    </>
  );
}

interface ContentProps {
  folder: string;
  downloads: Download[];
  hasAccess: boolean;
  accessError: Error | null;
}

function DialogContent({ folder, downloads, hasAccess, accessError }: ContentProps): ReactNode {
  const capabilities = useCapabilities({ enabled: hasAccess });
  const error = accessError ?? capabilities.error;
  return (
    <>
      {folder && <LinkForm folderPath={folder} canDownloadNow={capabilities.data?.immediate} accessError={error} />}
      {!folder && error && <Notice tone="bad">{describeError(error)}</Notice>}
      <DownloadList downloads={downloads} isStale={error !== null} />
    </>
  );
}

/** While the dialog is closed, reports unfinished downloads and the failures that the user has not seen. */
function Summary({ downloads, seenFailures }: { downloads: Download[]; seenFailures: string[] }): ReactNode {
  const open = downloads.filter(({ endedAt }) => !endedAt);
  const failed = downloads.filter(({ id, status }) => status === 'failed' && !seenFailures.includes(id));
  const text = joinDetails([
    open.length > 0 && `${formatCount(open.length, 'download')} in progress`,
    open.some(({ id }) => isLeasedByThisTab(id)) && 'Keep this tab open',
    failed.length > 0 && `${formatCount(failed.length, 'download')} failed`,
  ]);
  return (
    text && (
      <div className="towline-summary" role="status">
        <Button className="primary" onClick={() => dialogFolder.set('')}>
          {text}
        </Button>
      </div>
    )
  );
}

export function UploadByLink(): ReactNode {
  const folder = useSyncExternalStore(dialogFolder.subscribe, dialogFolder.get);
  const [hasOpenDownloads, setHasOpenDownloads] = useState(hadOpenDownloads);
  const [seenFailures, setSeenFailures] = useState<string[]>([]);
  const isActive = folder !== null || hasOpenDownloads;
  const { data: access, error } = useAccess(isActive);
  const hasAccess = Boolean(access) && !error;
  const downloads = useDownloads(isActive && hasAccess);
  const isAnyOpen = downloads?.some(({ endedAt }) => !endedAt);
  useEffect(() => {
    if (isAnyOpen === undefined) return;
    markOpenDownloads(isAnyOpen);
    setHasOpenDownloads(isAnyOpen);
  }, [isAnyOpen]);

  function close(): void {
    setSeenFailures((downloads ?? []).flatMap(({ id, status }) => (status === 'failed' ? id : [])));
    dialogFolder.set(null);
  }

  if (folder === null) return <Summary downloads={downloads ?? []} seenFailures={seenFailures} />;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: This only keeps keys from Nextcloud's keyboard shortcuts.
    <div onKeyDown={(event) => event.stopPropagation()}>
      <Dialog id="towline" title="Upload by link" onClose={close}>
        {error && !(access && downloads) && <Notice tone="bad">{describeError(error)}</Notice>}
        {!error && access === null && <Consent />}
        {/* The form is only hidden during a new consent, so that it keeps the user's links. */}
        {downloads && (
          <div className="stack" hidden={access === null}>
            <DialogContent {...{ folder, downloads, hasAccess }} accessError={error} />
          </div>
        )}
        {!error && access !== null && !downloads && <p role="status">Connecting to Towline…</p>}
      </Dialog>
    </div>
  );
}

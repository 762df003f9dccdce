import type { Group, IfExists } from '@towline/shared';
import { Pause, Play, RotateCw, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { nextcloudFolderUrl, useConnections, useIsOnServer } from '../../api/connections.ts';
import { refreshTransfers, updateCachedGroups } from '../../api/overview.ts';
import { useIsSender, useRights } from '../../api/rights.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { formatBytes } from '../../ui/format.ts';
import { folderHref } from '../../ui/route.ts';
import { toastError } from '../../ui/Toasts.tsx';
import { countFinishedFiles, shownFailureOf } from './describe-group.ts';
import { FixButton } from './FixButton.tsx';
import { NewCookieDialog } from './NewCookieDialog.tsx';
import { NextcloudLink } from './NextcloudLink.tsx';
import { useTeamConfirmations } from './use-team-confirmation.ts';

/** Pausing asks for confirmation only if at least this many bytes would be lost. */
const MIN_BYTES_AT_RISK = 1_000_000;

function applyGroupResult(group: Group): void {
  updateCachedGroups([group]);
  refresh('overview', 'listGroupFiles');
}

function runGroupAction(action: Promise<Group>): void {
  action.then(applyGroupResult, (error: unknown) => {
    toastError(error);
    refreshTransfers();
  });
}

/** Opens the group's folder, in Files or in Nextcloud. */
function FolderLink({ group }: { group: Group }): ReactNode {
  const { name, folder } = group;
  const destination = useRights().destinationOf(group);
  const nextcloudUrl = nextcloudFolderUrl(
    useConnections().find((connection) => connection.name === destination),
    folder,
  );
  if (!useIsOnServer(destination)) return nextcloudUrl && <NextcloudLink href={nextcloudUrl} name={name} />;
  return (
    <a className="button" href={folderHref(destination, folder)} aria-label={`Open folder: ${name}`}>
      <span>
        Open<span className="wide-only"> folder</span>
      </span>
    </a>
  );
}

/** Whether the group's row reports a file whose name is taken, and therefore shows `ChangedFilesButtons`. */
export function showsNameConflict(group: Group): boolean {
  return group.canRetry && shownFailureOf(group)?.code === 'name_taken';
}

/** Retries every file of the group that failed because a different file has its name. */
export function ChangedFilesButtons({ group }: { group: Group }): ReactNode {
  const mayReplace = useRights().may('manager', group);
  const retry = (ifExists: IfExists): Promise<Group> => api.call('retryGroup', { id: group.id, body: { ifExists } });
  function askToReplace(): void {
    void askToConfirm({
      title: `Replace the changed files of ${group.name}?`,
      text: 'Every existing file whose content differs will be overwritten with the downloaded version.',
      submitLabel: 'Replace',
      danger: true,
      run: () => retry('replace').then(applyGroupResult),
    });
  }
  return (
    <>
      <Button
        title="Keep both versions of every changed file"
        aria-label={`Keep both: ${group.name}`}
        onClick={() => runGroupAction(retry('keep_both'))}
      >
        Keep both
      </Button>
      {mayReplace && (
        <Button title="Replace every changed file" aria-label={`Replace all: ${group.name}`} onClick={askToReplace}>
          Replace all
        </Button>
      )}
    </>
  );
}

export function GroupActions({ group }: { group: Group }): ReactNode {
  const { id, name, mode, paused, files, error, endedAt, cancelReason, bytesAtRisk, status, loginSite } = group;
  const [isEnteringCookie, setIsEnteringCookie] = useState(false);
  const { confirmCancel, confirmRemove } = useTeamConfirmations(group);
  const isSender = useIsSender(group);
  const retry = (): void => runGroupAction(api.call('retryGroup', { id, body: {} }));
  const pause = (): Promise<Group> => api.call('pauseGroup', { id });
  function togglePause(): void {
    if (paused) runGroupAction(api.call('resumeGroup', { id }));
    else if (bytesAtRisk < MIN_BYTES_AT_RISK) runGroupAction(pause());
    else
      void askToConfirm({
        title: `Pause ${name}?`,
        text: `Some of the running files cannot be resumed. You will probably lose the ${formatBytes(bytesAtRisk)} that they have downloaded. Finished files are kept.`,
        submitLabel: 'Pause anyway',
        danger: true,
        run: () => pause().then(applyGroupResult),
      });
  }
  const retryLabel = status === 'cancelled' || files.failed === 0 ? 'Retry' : 'Retry failed files';
  const isActive = !endedAt && !cancelReason;
  const failure = shownFailureOf(group);
  return (
    <div className="cluster transfer-actions">
      {failure && <FixButton error={failure} usesSavedLogins={isSender} retry={retry} />}
      {showsNameConflict(group) && <ChangedFilesButtons group={group} />}
      {loginSite && (
        <Button aria-label={`New cookie: ${name}`} onClick={() => setIsEnteringCookie(true)}>
          New cookie
        </Button>
      )}
      {group.canRetry && (endedAt ? status !== 'done' : isActive && (files.failed > 0 || error)) && (
        <Button icon={RotateCw} aria-label={`${retryLabel}: ${name}`} onClick={retry}>
          {retryLabel}
        </Button>
      )}
      {group.canAccept && (
        <Button
          title="Keep the files that were found, and stop retrying the parts that could not be listed"
          aria-label={`Accept as incomplete: ${name}`}
          onClick={() => runGroupAction(api.call('acceptGroup', { id }))}
        >
          Accept as incomplete
        </Button>
      )}
      {isActive && mode === 'immediate' && (
        <Button
          aria-label={`Continue in background: ${name}`}
          onClick={() => runGroupAction(api.call('backgroundGroup', { id }))}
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
        <Button
          aria-label={`Cancel: ${name}`}
          onClick={() => confirmCancel(() => runGroupAction(api.call('cancelGroup', { id })))}
        >
          Cancel
        </Button>
      )}
      {endedAt && countFinishedFiles(group) > 0 && <FolderLink group={group} />}
      {endedAt && (
        <IconButton
          icon={X}
          label="Remove from this list"
          subject={name}
          onClick={() =>
            confirmRemove(() => api.call('dismissGroup', { id }).then(() => refresh('overview'), toastError))
          }
        />
      )}
      {isEnteringCookie && loginSite && (
        <NewCookieDialog
          group={group}
          site={loginSite}
          onRetried={applyGroupResult}
          onClose={() => setIsEnteringCookie(false)}
        />
      )}
    </div>
  );
}

import { type IfExists, SECOND, type Transfer } from '@towline/shared';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { discardTransfer, refreshTransfers, useOverview } from '../../api/overview.ts';
import { useRights } from '../../api/rights.ts';
import type { SubmitMode } from '../../api/submit.ts';
import { TransferChoiceDialog } from '../../ui/choice/TransferChoiceDialog.tsx';
import type { Draft } from './draft.ts';
import { revealDownloads } from './reveal-downloads.ts';

/** After this time, the user is probably doing something else, and a dialog would interrupt them. */
const MAX_WAIT_MS = 30 * SECOND;

interface Submitted {
  draft: Draft;
  submitMode: SubmitMode;
}

interface PastedListing {
  /** The transfer whose files to show, and the draft that it was submitted from. */
  listing: ({ transfer: Transfer } & Submitted) | null;
  /** Call when a single link has been submitted. */
  watch(transferId: string, submitted: Submitted): void;
  close(): void;
}

/**
 * Notices that the link which was just pasted is a folder, a podcast or a similar list of files. Towline cannot find
 * that out before it starts the download, because a link may work only once. If the user is no longer waiting, nothing
 * is opened, and the transfer's row offers the choice instead.
 */
export function usePastedListing(isUserWaiting: boolean): PastedListing {
  const [watched, setWatched] = useState<{ id: string; submitted: Submitted; until: number } | null>(null);
  const [listing, setListing] = useState<PastedListing['listing']>(null);
  const transfer = useOverview().data?.items.find(({ id }) => id === watched?.id);
  const destination = useRights().destinationOf(transfer ?? { ownerId: '', destination: null });

  useEffect(() => {
    if (!watched || !transfer?.endedAt) return;
    setWatched(null);
    const mayOpen = isUserWaiting && Date.now() < watched.until && !document.querySelector('dialog[open]');
    if (mayOpen && transfer.error?.code === 'many_files')
      setListing({ transfer: { ...transfer, destination }, ...watched.submitted });
  }, [watched, transfer, destination, isUserWaiting]);

  return {
    listing,
    watch: (id, submitted) => setWatched({ id, submitted, until: Date.now() + MAX_WAIT_MS }),
    close: () => setListing(null),
  };
}

interface DialogProps extends NonNullable<PastedListing['listing']> {
  /** Called with the draft that the link came from, so that the form can show the link again. */
  onCancelled(draft: Draft): void;
  onClose(): void;
}

/** If the user closes this dialog without choosing, the transfer is deleted and leaves no row behind. */
export function PastedListingDialog({ transfer, draft, submitMode, onCancelled, onClose }: DialogProps): ReactNode {
  const isSubmitted = useRef(false);
  function close(): void {
    onClose();
    if (isSubmitted.current) return;
    onCancelled(draft);
    discardTransfer(transfer.id).catch(refreshTransfers);
  }
  return (
    <TransferChoiceDialog
      transfer={transfer}
      submitMode={submitMode}
      ifExists={(draft.ifExists as IfExists) || undefined}
      onSubmitted={() => {
        isSubmitted.current = true;
        revealDownloads();
      }}
      onClose={close}
    />
  );
}

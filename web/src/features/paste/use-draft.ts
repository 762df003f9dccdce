import { type LinkList, Problem, type Transfer, type TransferRequestInput } from '@towline/shared';
import { useEffect, useMemo, useState } from 'react';
import { z } from 'zod';
import { errorMessage, isUnavailableError, newIdempotencyKey } from '../../api/client.ts';
import { useIsReachable } from '../../api/reachability.ts';
import { useDefaultLocation } from '../../api/session.ts';
import { type SubmitMode, startImmediateTransfers, submitLinks } from '../../api/submit.ts';
import { formatCount } from '../../ui/format.ts';
import { announce, toast, toastError } from '../../ui/Toasts.tsx';
import { useLocationOptions, useMayReplace } from '../../ui/transfer-fields.tsx';
import {
  type Draft,
  draftSchema,
  EMPTY_DRAFT,
  parseLinkListCached,
  withDefaultLocation,
  withEntries,
  withoutEntries,
} from './draft.ts';
import { rememberFolder } from './recent-folders.ts';

const RESUBMIT_HINT = 'Your links are still in the field. Submitting them again creates no duplicates.';

/** The result of the last submission. It is cleared when the form changes. */
export type SubmitOutcome = { successMessage?: string; error?: string } | null;

export interface DraftState {
  draft: Draft;
  list: LinkList;
  isSending: boolean;
  outcome: SubmitOutcome;
  change(change: (draft: Draft) => Draft): void;
  /**
   * Submits the links. They stay in the draft until the server confirms them. Resolves to the stored transfers that
   * belong to no group.
   */
  send(requests: TransferRequestInput[], submitMode: SubmitMode): Promise<Transfer[]>;
}

/** The links that were submitted but that the server has not confirmed. */
interface UnconfirmedLinks {
  /** The `Idempotency-Key` for all submissions. It is replaced only when no links are unconfirmed. */
  key: string;
  /** Maps each entry of the list to the last submission that included it, or to null if that submission failed. */
  entries: Map<string, symbol | null>;
}

const savedSchema = z.object({ draft: draftSchema, key: z.string() });

function restoreDraft(storageKey: string): { draft: Draft; unconfirmed: UnconfirmedLinks } {
  const saved = savedSchema.safeParse(JSON.parse(sessionStorage.getItem(storageKey) ?? 'null')).data;
  const entries = new Map(parseLinkListCached(saved?.draft.text ?? '').entries.map((entry) => [entry, null]));
  return { draft: saved?.draft ?? EMPTY_DRAFT, unconfirmed: { key: saved?.key ?? newIdempotencyKey(), entries } };
}

/**
 * Saves the draft so that it survives a reload, and makes the browser ask before the tab closes. Returns a function
 * that removes that prompt.
 */
function protectDraft(storageKey: string, saved: z.output<typeof savedSchema>): () => void {
  const promptBeforeUnload = (event: Event): void => event.preventDefault();
  window.addEventListener('beforeunload', promptBeforeUnload);
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(saved));
  } catch {
    // A list of several megabytes exceeds the storage quota. Only the prompt protects such a list.
  }
  return () => window.removeEventListener('beforeunload', promptBeforeUnload);
}

export function useDraft(userId: string): DraftState {
  const storageKey = `unconfirmed ${userId}`;
  const [{ unconfirmed, draft: restored }] = useState(() => restoreDraft(storageKey));
  const [typedDraft, setDraft] = useState(restored);
  const defaultLocation = useDefaultLocation();
  const mayReplace = useMayReplace(withDefaultLocation(typedDraft, defaultLocation).destination);
  const draft = useMemo(
    () => ({
      ...withDefaultLocation(typedDraft, defaultLocation),
      ...(!mayReplace && typedDraft.ifExists === 'replace' && { ifExists: '' }),
    }),
    [typedDraft, defaultLocation, mayReplace],
  );
  const destinations = [defaultLocation.destination, ...useLocationOptions().map(([name]) => name)];
  // A chosen location also applies to the following links, until the default location changes or the chosen connection
  // is renamed or removed. Links that are already in the field keep their location.
  const isChoiceOutdated =
    draft.defaultAtChoice !== JSON.stringify(defaultLocation) || !destinations.includes(draft.destination);
  if (draft.isPlaced && isChoiceOutdated && draft.text === '') setDraft({ ...typedDraft, isPlaced: false });
  const [inFlightCount, setInFlightCount] = useState(0);
  const [outcome, setOutcome] = useState<SubmitOutcome>(
    restored.text ? { error: `You left the page before Towline had confirmed these links. ${RESUBMIT_HINT}` } : null,
  );
  const list = useMemo(() => parseLinkListCached(draft.text), [draft.text]);
  const isReachable = useIsReachable();

  useEffect(() => {
    const pending =
      inFlightCount > 0
        ? [...unconfirmed.entries].flatMap(([entry, lastSubmission]) => (lastSubmission ? entry : []))
        : [];
    if (pending.length > 0 || list.entries.some((entry) => unconfirmed.entries.has(entry)))
      return protectDraft(storageKey, { draft: withEntries(draft, pending), key: unconfirmed.key });
    // The user has cleared the links while the list of downloads was up to date, so the next paste is a new request and
    // gets a new key.
    if (isReachable && inFlightCount === 0 && draft.text === '')
      Object.assign(unconfirmed, { key: newIdempotencyKey(), entries: new Map() });
    return sessionStorage.removeItem(storageKey);
  }, [draft, list, inFlightCount, unconfirmed, storageKey, isReachable]);

  async function send(requests: TransferRequestInput[], submitMode: SubmitMode): Promise<Transfer[]> {
    const submission = Symbol();
    for (const [entry, lastSubmission] of unconfirmed.entries) if (!lastSubmission) unconfirmed.entries.delete(entry);
    for (const entry of list.entries) unconfirmed.entries.set(entry, submission);
    setOutcome(null);
    setInFlightCount((count) => count + 1);
    try {
      const transfers = await submitLinks(requests, submitMode, unconfirmed.key);
      rememberFolder(userId, draft);
      const confirmed = new Set(list.entries.filter((entry) => unconfirmed.entries.delete(entry)));
      if (confirmed.size > 0) {
        if (unconfirmed.entries.size === 0) unconfirmed.key = newIdempotencyKey();
        const successMessage = `${formatCount(requests.length, 'link')} ${submitMode === 'queue' ? 'queued' : 'started'}.`;
        setDraft((current) => withoutEntries(current, confirmed));
        setOutcome({ successMessage });
        if (list.problems.length === 0) announce(successMessage);
      }
      if (submitMode === 'now') startImmediateTransfers(transfers).then(notifyQueuedInstead, toastError);
      return transfers;
    } catch (error) {
      const failed = list.entries.filter((entry) => unconfirmed.entries.get(entry) === submission);
      if (failed.length === 0) return [];
      const isRefused = error instanceof Problem && ['invalid_input', 'too_large'].includes(error.code);
      for (const entry of failed) isRefused ? unconfirmed.entries.delete(entry) : unconfirmed.entries.set(entry, null);
      setDraft((current) => withEntries(current, failed));
      setOutcome({
        error: [errorMessage(error), isUnavailableError(error) && RESUBMIT_HINT].filter(Boolean).join(' '),
      });
      return [];
    } finally {
      setInFlightCount((count) => count - 1);
    }
  }

  function change(update: (draft: Draft) => Draft): void {
    setDraft((current) => {
      const before = withDefaultLocation(current, defaultLocation);
      const after = update(before);
      const isNewChoice = after.destination !== before.destination || after.folder !== before.folder;
      return isNewChoice ? { ...after, isPlaced: true, defaultAtChoice: JSON.stringify(defaultLocation) } : after;
    });
    setOutcome(null);
  }

  const isSending = inFlightCount > 0 && [...unconfirmed.entries.values()].some(Boolean);
  return { draft, list, isSending, outcome, change, send };
}

function notifyQueuedInstead(count: number): void {
  if (count > 0)
    toast(
      `${formatCount(count, 'download')} could not start immediately, so Towline queued ${count === 1 ? 'it' : 'them'}.`,
    );
}

import { type LinkList, Problem, type TransferRequestInput } from '@towline/shared';
import { useEffect, useMemo, useState } from 'react';
import { z } from 'zod';
import { isUnanswered, messageOf, newKey } from '../../api/client.ts';
import { useIsReachable } from '../../api/reachability.ts';
import { useDefaultLocation } from '../../api/session.ts';
import { startAll, submitLinks, type Way } from '../../api/submit.ts';
import { formatCount } from '../../ui/format.ts';
import { useMayReplace } from '../../ui/SendDialog.tsx';
import { announce, toast, toastError } from '../../ui/Toasts.tsx';
import { type Draft, draftSchema, EMPTY_DRAFT, listOf, placed, withEntries, withoutEntries } from './draft.ts';
import { rememberFolder } from './recent-folders.ts';

const NOT_DOUBLED = 'Your links are still here. Send them again as they are: any that did arrive will not be doubled.';

/** What became of the last submission, for as long as the form is not changed. */
export type Outcome = { sent?: string; error?: string } | null;

export interface DraftState {
  draft: Draft;
  list: LinkList;
  isSending: boolean;
  outcome: Outcome;
  change(change: (draft: Draft) => Draft): void;
  /** The links stay in the draft until the server has them. */
  send(requests: TransferRequestInput[], way: Way): Promise<void>;
}

/** The links that were sent and not confirmed. */
interface Doubt {
  /** All go under this `Idempotency-Key`, which is replaced only when there are none. */
  key: string;
  /** Each entry of the list, with the submission that it last went in; or with null, if that has failed. */
  entries: Map<string, symbol | null>;
}

const savedSchema = z.object({ draft: draftSchema, key: z.string() });

function restore(storageKey: string): { draft: Draft; doubt: Doubt } {
  const saved = savedSchema.safeParse(JSON.parse(sessionStorage.getItem(storageKey) ?? 'null')).data;
  const entries = new Map(listOf(saved?.draft.text ?? '').entries.map((entry) => [entry, null]));
  return { draft: saved?.draft ?? EMPTY_DRAFT, doubt: { key: saved?.key ?? newKey(), entries } };
}

/** Has a draft outlast a reload, and asks before its tab is closed. Returns the way to stop that. */
function guard(storageKey: string, saved: z.output<typeof savedSchema>): () => void {
  const ask = (event: Event): void => event.preventDefault();
  window.addEventListener('beforeunload', ask);
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(saved));
  } catch {
    // A list of megabytes does not fit, and has only the question to guard it.
  }
  return () => window.removeEventListener('beforeunload', ask);
}

export function useDraft(userId: string): DraftState {
  const storageKey = `unconfirmed ${userId}`;
  const [{ doubt, draft: restored }] = useState(() => restore(storageKey));
  const [typed, setDraft] = useState(restored);
  const own = useDefaultLocation();
  const mayReplace = useMayReplace(placed(typed, own).destination);
  const draft = useMemo(
    () => ({ ...placed(typed, own), ...(!mayReplace && typed.ifExists === 'replace' && { ifExists: '' }) }),
    [typed, own, mayReplace],
  );
  const [usual, setUsual] = useState(own);
  // A new default location takes over from what was chosen for the last links.
  if (usual !== own) {
    setUsual(own);
    if (typed.text === '') setDraft({ ...typed, isPlaced: false });
  }
  const [underWay, setUnderWay] = useState(0);
  const [outcome, setOutcome] = useState<Outcome>(
    restored.text ? { error: `Towline had not answered when this page was left. ${NOT_DOUBLED}` } : null,
  );
  const list = useMemo(() => listOf(draft.text), [draft.text]);
  const isReachable = useIsReachable();

  useEffect(() => {
    const pending = underWay > 0 ? [...doubt.entries].flatMap(([entry, sending]) => (sending ? entry : [])) : [];
    if (pending.length > 0 || list.entries.some((entry) => doubt.entries.has(entry)))
      return guard(storageKey, { draft: withEntries(draft, pending), key: doubt.key });
    // The user has taken the links back with the list of downloads in view, so the next paste is a new wish.
    if (isReachable && underWay === 0 && draft.text === '') Object.assign(doubt, { key: newKey(), entries: new Map() });
    return sessionStorage.removeItem(storageKey);
  }, [draft, list, underWay, doubt, storageKey, isReachable]);

  async function send(requests: TransferRequestInput[], way: Way): Promise<void> {
    const submission = Symbol();
    for (const [entry, sending] of doubt.entries) if (!sending) doubt.entries.delete(entry);
    for (const entry of list.entries) doubt.entries.set(entry, submission);
    setOutcome(null);
    setUnderWay((count) => count + 1);
    try {
      const transfers = await submitLinks(requests, way, doubt.key);
      rememberFolder(userId, draft);
      const confirmed = new Set(list.entries.filter((entry) => doubt.entries.delete(entry)));
      if (confirmed.size > 0) {
        if (doubt.entries.size === 0) doubt.key = newKey();
        const sent = `${formatCount(requests.length, 'link')} ${way === 'queue' ? 'queued' : 'started'}.`;
        setDraft((current) => withoutEntries(current, confirmed));
        setOutcome({ sent });
        if (list.problems.length === 0) announce(sent);
      }
      if (way === 'now') startAll(transfers).then(tellOfQueued, toastError);
    } catch (error) {
      const failed = list.entries.filter((entry) => doubt.entries.get(entry) === submission);
      if (failed.length === 0) return;
      const isRefused = error instanceof Problem && ['invalid_input', 'too_large'].includes(error.code);
      for (const entry of failed) isRefused ? doubt.entries.delete(entry) : doubt.entries.set(entry, null);
      setDraft((current) => withEntries(current, failed));
      setOutcome({ error: [messageOf(error), isUnanswered(error) && NOT_DOUBLED].filter(Boolean).join(' ') });
    } finally {
      setUnderWay((count) => count - 1);
    }
  }

  function change(update: (draft: Draft) => Draft): void {
    setDraft((current) => {
      const before = placed(current, own);
      const after = update(before);
      return {
        ...after,
        isPlaced: before.isPlaced || after.destination !== before.destination || after.folder !== before.folder,
      };
    });
    setOutcome(null);
  }

  const isSending = underWay > 0 && [...doubt.entries.values()].some(Boolean);
  return { draft, list, isSending, outcome, change, send };
}

function tellOfQueued(count: number): void {
  if (count > 0) toast(`${formatCount(count, 'download')} could not start now and went to the queue.`);
}

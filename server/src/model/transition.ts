// The state machine of a transfer. Every change of a state column is computed here, and the queue only stores the result.

import {
  type CancelReason,
  type Failure,
  type HistoryEvent,
  hasEnded,
  type TransferMode,
  type TransferStatus,
} from '@towline/shared';
import { HOUR } from '../lib/clock.ts';
import type { Location } from './location.ts';

/**
 * Why a transfer must not run: its user paused it, or it comes from a restored backup and may have been done since, or
 * both. An ended transfer keeps only `restore`.
 */
export type Hold = 'user' | 'restore' | 'restore_and_user';

/** The schedule or feed that requested a transfer was edited (`changed`), or was paused or removed (`withdrawn`). */
export type Outdated = 'changed' | 'withdrawn';

/** The columns that only `transition` may change. */
export interface TransferState {
  status: TransferStatus;
  mode: TransferMode;
  hold: Hold | null;
  outdated: Outdated | null;
  cancel_reason: CancelReason | null;
  claim_token: string | null;
  attempts: number;
  retries: number;
  error: string | null;
  error_code: Failure['code'] | null;
  /** `acceptClock` may lower this time, but only `transition` sets or clears it. */
  ended_at: number | null;
}

/** The columns that `transition` reads. */
export const TRANSITION_COLUMNS = [
  'status',
  'mode',
  'hold',
  'outdated',
  'cancel_reason',
  'claim_token',
  'attempts',
  'error_code',
  'due_at',
  'step',
  'commit_intent',
  'destination_kind',
] as const;

export type StateRow = Pick<TransferState, keyof TransferState & (typeof TRANSITION_COLUMNS)[number]> & {
  due_at: number;
  step: string;
  commit_intent: string | null;
  destination_kind: Location['kind'];
};

export type TransferEvent =
  // Requests from a user, a group or the viewer's lease.
  | { type: 'start' }
  | { type: 'background'; reason: string }
  | { type: 'pause' }
  /** `dueAt` is a new start time, or 0 for none. */
  | { type: 'resume'; dueAt: number }
  | { type: 'resume_group' }
  | { type: 'cancel'; reason: CancelReason }
  | { type: 'undo_cancel' }
  /** `isConfirmed` means that the user retries this very transfer, which lifts the hold of a restore. */
  | { type: 'retry'; mode?: TransferMode; isConfirmed?: boolean }
  | { type: 'end_retry_delay' }
  // The progress of an attempt.
  | { type: 'reserve'; token: string; expiresAt: number }
  | { type: 'end_reservation' }
  /** `at` is the time at which the attempt began, if it is recorded late. */
  | { type: 'claim'; token: string; expiresAt: number; at?: number }
  | { type: 'begin_commit' }
  | { type: 'withdraw_commit' }
  | { type: 'finish' }
  | { type: 'queue_delivery' }
  | { type: 'retry_later'; failure: Failure; delayMs: number; retries: number }
  | { type: 'fail'; failure: Failure }
  | { type: 'interrupt'; cause: 'shutdown' | 'crash' }
  // Edits of the schedule or feed that requested the transfer.
  | { type: 'outdate'; because: Outdated }
  | { type: 'revise' }
  | { type: 'cancel_outdated'; because: Outdated }
  // A restore from a backup.
  | { type: 'restore' }
  | { type: 'resume_restored' }
  | { type: 'cancel_restored' };

export type StateChanges = Partial<
  TransferState & typeof NO_BYTES & { due_at: number; claim_expires_at: number | null }
>;

export interface Transition {
  changes: StateChanges;
  /** The entry for the transfer's history, if the change deserves an entry. */
  history?: { type: HistoryEvent['type']; reason?: string; at?: number | undefined } | undefined;
}

/** Gives up the staged bytes. The sweep of staging then deletes the file. */
export const NO_BYTES = { step: 'fetch', checkpoint: null, commit_intent: null, bytes: 0, reserved_bytes: 0 } as const;

const NO_CLAIM = { claim_token: null, claim_expires_at: null } as const;
const NO_ERROR = { error: null, error_code: null } as const;

/** Any other event ends a reservation, so a reserved transfer obeys that event as a queued transfer does. */
const KEEPS_RESERVATION: TransferEvent['type'][] = ['start', 'background', 'claim'];

/** An outdated transfer is revised within moments, and the revision ends this wait. */
const OUTDATED_WAIT_MS = HOUR;

export function initialStatus(mode: TransferMode): TransferStatus {
  return mode === 'immediate' ? 'prepared' : 'queued';
}

export function canRetry({ status }: Pick<StateRow, 'status'>): boolean {
  return status === 'failed' || status === 'cancelled';
}

export function isPaused(row: Pick<StateRow, 'status' | 'hold'>): boolean {
  return row.hold !== null && !hasEnded(row);
}

export function isRestored({ hold }: Pick<StateRow, 'hold'>): boolean {
  return hold === 'restore' || hold === 'restore_and_user';
}

/** A reserved transfer belongs to a worker's set. It is still waiting, and has lost nothing if the worker returns it. */
export function isReserved(row: Pick<StateRow, 'status' | 'claim_token'>): boolean {
  return (row.status === 'queued' || row.status === 'prepared') && row.claim_token !== null;
}

/** A full or missing disk is checked again and again. Those checks count as one attempt, and add no history. */
function isDiskError(code: Failure['code'] | null): boolean {
  return code === 'disk_full' || code === 'disk_missing';
}

function errorColumns(failure: Failure): StateChanges {
  return { error: JSON.stringify(failure), error_code: failure.code };
}

function ended(row: StateRow, status: 'failed' | 'cancelled', now: number): StateChanges {
  return { ...NO_CLAIM, status, hold: isRestored(row) ? 'restore' : null, ended_at: now };
}

/** Only the user's own cancel gives up the bytes. Any other cancel keeps the bytes for a retry. */
function cancelled(row: StateRow, reason: CancelReason, now: number): Transition {
  return {
    changes: {
      ...ended(row, 'cancelled', now),
      ...NO_ERROR,
      ...(reason === 'user' && NO_BYTES),
      cancel_reason: reason,
    },
    history: { type: 'cancelled', reason },
  };
}

function resumed(row: StateRow, dueAt: number, now: number): Transition | null {
  if (row.status === 'prepared' && dueAt > now && !row.hold)
    return { changes: { status: 'queued', mode: 'background', due_at: dueAt } };
  if (row.status !== 'queued' && !isPaused(row)) return null;
  if (dueAt > 0) return { changes: { ...NO_ERROR, hold: null, mode: 'background', due_at: dueAt } };
  // A start time that the user chose stays. A retry delay ends.
  const keepsTime = isRestored(row) || (row.hold !== null && row.error_code === null);
  return { changes: { hold: null, due_at: keepsTime ? row.due_at : 0 } };
}

function nextState(row: StateRow, event: TransferEvent, now: number): Transition | null {
  const { status } = row;
  const isWaiting = status === 'prepared' || status === 'queued';
  const isActive = status === 'running' || status === 'committing';
  const isHeldByRestore = isRestored(row) && !hasEnded(row);
  /** The result of an attempt that ends without its file. A cancel that was requested meanwhile wins. */
  const unlessCancelled = (changes: StateChanges, history: Transition['history']): Transition | null => {
    if (!isActive) return null;
    return row.cancel_reason
      ? cancelled(row, row.cancel_reason, now)
      : { changes: { ...NO_CLAIM, ...changes }, history };
  };

  switch (event.type) {
    case 'start':
      return status === 'prepared' ? { changes: { status: 'queued' } } : null;

    case 'background':
      if (row.mode !== 'immediate' || hasEnded(row)) return null;
      return {
        changes: { mode: 'background', ...(isWaiting && { status: 'queued' }) },
        history: { type: 'backgrounded', reason: event.reason },
      };

    // A paused transfer needs no tab. A running transfer stays `running` until its worker has stopped.
    case 'pause':
      if (isHeldByRestore) return { changes: { hold: 'restore_and_user' } };
      if (row.hold) return null;
      if (status === 'running') return { changes: { hold: 'user', mode: 'background' } };
      if (!isWaiting) return null;
      return { changes: { hold: 'user', mode: 'background', status: 'queued' }, history: { type: 'paused' } };

    case 'resume':
      return resumed(row, event.dueAt, now);

    // Resuming a group does not resume restored transfers.
    case 'resume_group':
      if (isHeldByRestore) return { changes: { hold: 'restore' } };
      return isPaused(row) ? resumed(row, 0, now) : null;

    // A running transfer gets the cancel flag, and its worker ends it. During the commit, a cancel comes too late.
    case 'cancel':
      if (isWaiting) return cancelled(row, event.reason, now);
      return status === 'running' ? { changes: { cancel_reason: event.reason } } : null;

    case 'undo_cancel':
      return status === 'running' && row.cancel_reason ? { changes: { cancel_reason: null } } : null;

    // A delivery that had failed in a restored backup may have succeeded since, so it stays on hold until confirmed.
    case 'retry': {
      if (!canRetry(row)) return null;
      const hold = status === 'failed' && !event.isConfirmed ? row.hold : null;
      const mode = (!hold && event.mode) || 'background';
      const reset = { ...NO_ERROR, due_at: 0, retries: 0, cancel_reason: null, ended_at: null };
      return { changes: { ...reset, status: initialStatus(mode), mode, hold }, history: { type: 'retried' } };
    }

    // A transfer without an error waits for a time that its user chose.
    case 'end_retry_delay':
      return status === 'queued' && row.error_code ? { changes: { due_at: 0 } } : null;

    case 'reserve':
      if (!isWaiting || row.hold || row.claim_token) return null;
      return { changes: { claim_token: event.token, claim_expires_at: event.expiresAt } };

    case 'end_reservation':
      return isReserved(row) ? { changes: {} } : null;

    case 'claim': {
      if (status !== 'queued' || row.hold || (row.claim_token ?? event.token) !== event.token) return null;
      const claim: StateChanges = {
        status: row.commit_intent ? 'committing' : 'running',
        claim_token: event.token,
        claim_expires_at: event.expiresAt,
      };
      if (isDiskError(row.error_code)) return { changes: claim };
      return {
        changes: { ...claim, ...NO_ERROR, attempts: row.attempts + 1 },
        history: { type: row.step === 'deliver' ? 'delivering' : 'attempt', at: event.at },
      };
    }

    // An outdated transfer may complete a commit that it has begun, because its file may be visible already.
    case 'begin_commit': {
      const mustStop = row.cancel_reason || row.hold || (row.outdated && !row.commit_intent);
      return isActive && !mustStop ? { changes: { status: 'committing' } } : null;
    }

    case 'withdraw_commit':
      return isActive ? { changes: { status: 'running' } } : null;

    // The file is visible, so a pause or a cancel that was requested meanwhile is dropped.
    case 'finish':
      if (!isActive) return null;
      return {
        changes: { ...NO_CLAIM, ...NO_ERROR, status: 'done', hold: null, cancel_reason: null, ended_at: now },
        history: { type: 'done' },
      };

    // The delivery is the second half of the same attempt.
    case 'queue_delivery':
      return unlessCancelled(
        { ...NO_ERROR, status: 'queued', attempts: row.attempts - 1, retries: 0 },
        { type: 'staged' },
      );

    case 'retry_later':
      return unlessCancelled(
        { ...errorColumns(event.failure), status: 'queued', due_at: now + event.delayMs, retries: event.retries },
        isDiskError(row.error_code) && isDiskError(event.failure.code) ? undefined : { type: 'waiting' },
      );

    // A queued transfer fails if the file that it was to send is deleted.
    case 'fail': {
      const changes = { ...ended(row, 'failed', now), ...errorColumns(event.failure) };
      return status === 'queued'
        ? { changes, history: { type: 'failed' } }
        : unlessCancelled(changes, { type: 'failed' });
    }

    // A restart or a crash must not cost the user the download, so the transfer continues without its tab.
    case 'interrupt': {
      if (isReserved(row)) return { changes: {} };
      const attempts = event.cause === 'shutdown' ? row.attempts - 1 : row.attempts;
      return unlessCancelled(
        { ...NO_ERROR, status: 'queued', mode: 'background', attempts },
        row.hold ? { type: 'paused' } : { type: 'interrupted', reason: event.cause },
      );
    }

    // `changed` also marks failed transfers, so that a retry uses the new settings. `withdrawn` leaves failed transfers
    // to their user, except those that would be retried automatically when their connection's login works again.
    case 'outdate':
      if (event.because === 'changed')
        return status === 'done' ? null : { changes: { outdated: row.outdated ?? 'changed' } };
      return !hasEnded(row) || row.error_code === 'auth_failed' ? { changes: { outdated: 'withdrawn' } } : null;

    case 'revise':
      if (canRetry(row)) return { changes: { outdated: null } };
      return status === 'queued' ? { changes: { ...NO_ERROR, outdated: null, due_at: 0, retries: 0 } } : null;

    case 'cancel_outdated': {
      if (status !== 'queued' || !row.outdated) return null;
      const { changes, history } = cancelled(row, 'user', now);
      return { changes: { ...changes, outdated: event.because }, history };
    }

    // Failed deliveries are marked too, for `retry`. The caller interrupts claimed transfers first.
    case 'restore':
      if (isRestored(row)) return null;
      if (isWaiting)
        return { changes: { hold: row.hold ? 'restore_and_user' : 'restore', status: 'queued', mode: 'background' } };
      return status === 'failed' && row.destination_kind === 'connection' ? { changes: { hold: 'restore' } } : null;

    case 'resume_restored':
      return isHeldByRestore ? { changes: { hold: row.hold === 'restore' ? null : 'user' } } : null;

    // The cancelled transfer keeps its hold. Its schedule then treats the file as fetched, and does not request it again.
    case 'cancel_restored':
      return isHeldByRestore ? cancelled(row, 'user', now) : null;
  }
}

/** Returns what the event changes in a transfer, or null if the event does not apply to the transfer's state. */
export function transition(row: StateRow, event: TransferEvent, now: number): Transition | null {
  const next = nextState(row, event, now);
  if (!next) return null;
  // Only transfers that have no bytes yet are reserved for a fetch.
  if (isReserved(row) && !KEEPS_RESERVATION.includes(event.type))
    Object.assign(next.changes, NO_CLAIM, row.step === 'fetch' && NO_BYTES);
  const { status = row.status, outdated = row.outdated } = next.changes;
  // No worker may claim an outdated transfer, whichever event queued it.
  if (outdated && status === 'queued') next.changes.due_at = now + OUTDATED_WAIT_MS;
  return next;
}

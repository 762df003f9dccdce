import { backoff } from '../lib/backoff.ts';
import { SECOND } from '../lib/clock.ts';
import { bytesIn, type Job, type Outcome, type PartialResult } from '../model/job.ts';
import type { TransferError } from '../model/transfer-error.ts';

const MAX_HOLD_MS = 10 * SECOND;

/** The HTTP statuses that mean that a file does not exist yet. A bucket that may not be listed returns 403. */
const MISSING_FILE_STATUSES = [403, 404, 410];

/**
 * For a scheduled link, a missing file is requested repeatedly until its deadline, without using up retries. Returns
 * null for any other job or error.
 */
export function outcomeForMissingFile(
  job: Job,
  error: TransferError,
  partial: PartialResult,
  now: number,
): Outcome | null {
  const { pollUntil, source } = job;
  const { httpStatus } = error.details;
  const isAbsent =
    error.code === 'http_error' ? MISSING_FILE_STATUSES.includes(httpStatus ?? 0) : error.code === 'source_missing';
  if (!pollUntil || source.kind !== 'link' || !isAbsent) return null;
  const leftMs = pollUntil.until - now;
  const summary = leftMs > 0 ? 'The file is not available yet' : 'The file was not available by the deadline';
  const message = `${summary}: ${new URL(source.site).host} ${httpStatus ? `returned ${httpStatus}` : 'does not have the file'}.`;
  const failure = { code: 'not_there', message, permanent: leftMs <= 0, httpStatus } as const;
  return leftMs > 0
    ? { kind: 'waiting', failure, partial, retries: 0, delayMs: Math.min(pollUntil.everyMs, leftMs) }
    : { kind: 'failed', failure, partial };
}

/** Decides whether and when to retry after a failed attempt. `random` is in [0, 1). */
export function outcomeForFailure(
  job: Job,
  error: TransferError,
  partial: PartialResult,
  delaysMs: readonly number[],
  random: number,
): Outcome {
  const failure = error.toFailure();
  const wait = (delayMs: number, retries: number): Outcome => ({
    kind: 'waiting',
    failure,
    partial,
    retries,
    retryAfterMs: error.details.retryAfterMs,
    delayMs: backoff(delayMs, error.details.retryAfterMs ?? 0, random),
  });
  const [firstDelay] = delaysMs;

  if (error.kind === 'held') return wait(Math.min(MAX_HOLD_MS, 5 * (firstDelay ?? MAX_HOLD_MS)), job.retries);
  if (error.kind === 'permanent' || firstDelay === undefined) return { kind: 'failed', failure, partial };

  // Getting further than any earlier attempt resets the retry count. Only adding to the kept bytes, for example after
  // the file has changed, leaves the count unchanged.
  if (partial.receivedBytes > job.furthestBytes || partial.hasAdvanced) return wait(firstDelay, 0);
  const { checkpoint } = partial;
  const hasAddedBytes =
    checkpoint &&
    checkpoint.staged === job.checkpoint?.staged &&
    bytesIn(checkpoint.ranges) > bytesIn(job.checkpoint.ranges);
  if (hasAddedBytes) return wait(firstDelay, job.retries);

  const delay = delaysMs[job.retries];
  return delay === undefined ? { kind: 'failed', failure, partial } : wait(delay, job.retries + 1);
}

// A clock that goes back was either wrong before or is wrong now. If it returns into a period that it had jumped over,
// it was wrong before, and the work that was done too early is undone. Otherwise that period has really elapsed, and
// repeating it would send files twice, so feeds and schedules wait for the clock to catch up.

import { formatDuration } from '@towline/shared';
import { sql as raw } from 'kysely';
import { z } from 'zod';
import { raiseAlert } from '../alerts/raising/raise-alert.ts';
import { isBehindMark, readClockMark } from '../db/clock-mark.ts';
import { isClaimed, isDelayed } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { CLOCK_SLACK_MS, isoTime, MINUTE } from '../lib/clock.ts';
import { applyInBulk } from '../queue/apply-in-bulk.ts';
import type { QueueContext } from '../queue/transaction.ts';

const MAX_JUMPS_KEPT = 100;

/** A period in which Towline did not run, because it was down or the clock jumped forward. */
const jumpSchema = z.object({ from: z.number(), to: z.number() });
type Jump = z.infer<typeof jumpSchema>;

/**
 * Whether going back to `now` undoes a forward jump. `now` must lie inside the jump, and the running time since the
 * jump must not exceed the time from the jump's start to `now`.
 */
function undoesJump(jumps: Jump[], mark: number, now: number): boolean {
  let skippedLater = 0;
  for (const { from, to } of jumps.toReversed()) {
    const runningTimeSince = mark - to - skippedLater;
    if (now >= from - CLOCK_SLACK_MS && now < to && runningTimeSince <= now - from + CLOCK_SLACK_MS) return true;
    skippedLater += to - from;
  }
  return false;
}

async function resetTimers(sql: Sql, now: number, leaseEndsAt: number): Promise<void> {
  await sql
    .updateTable('transfers')
    .set({ claim_expires_at: leaseEndsAt })
    .where(isClaimed)
    .where('claim_expires_at', '>', leaseEndsAt)
    .execute();
  await applyInBulk(sql, raw`${isDelayed} and error is not null`, { type: 'end_retry_delay' }, now);
  await sql.updateTable('channels').set({ due_at: 0 }).execute();
  await sql.updateTable('outbox').set({ due_at: 0 }).execute();
}

/**
 * Accepts the current time as correct, and lowers the clock mark to it. Feeds and schedules detect the lower mark and
 * correct themselves.
 */
export async function acceptClock(sql: Sql, now: number): Promise<void> {
  await sql.updateTable('clock_mark').set({ at: now, jumps: '[]', is_behind: 0 }).execute();
  await sql.updateTable('transfers').set({ ended_at: now }).where('ended_at', '>', now).execute();
  await sql.updateTable('alerts').set({ at: now }).where('at', '>', now).execute();
  await sql.updateTable('stalls').set({ since: now }).where('since', '>', now).execute();
  await sql.updateTable('users').set({ summarised_at: now }).where('summarised_at', '>', now).execute();
  await sql.updateTable('users').set({ counted_at: 0 }).execute();
}

/**
 * Alerts the owners of feeds and schedules that the clock has gone back. Resolves to whether there are any such owners.
 */
async function alertClockBehind(sql: Sql, mark: number, now: number): Promise<boolean> {
  const users = await sql
    .selectFrom('feeds')
    .select('owner_id')
    .union(sql.selectFrom('schedules').select('owner_id'))
    .execute();
  for (const { owner_id: ownerId } of users)
    await raiseAlert(sql, now, {
      ownerId,
      type: 'clock.behind',
      subject: 'clock',
      title: `The server's clock has moved backwards by ${formatDuration(mark - now)}`,
      body: `Expected files and schedules are paused until the clock reaches ${isoTime(mark)} again. If the current time is correct, an admin can confirm it on the Status page.`,
    });
  return users.length > 0;
}

async function updateClockMark(sql: Sql, now: number, leaseEndsAt: number): Promise<void> {
  const { at: mark, is_behind: isBehind, ...stored } = await readClockMark(sql);
  const jumps = fromJson(stored.jumps, z.array(jumpSchema));
  if (mark > 0 && !isBehindMark(now, mark)) {
    if (now > mark + CLOCK_SLACK_MS) jumps.push({ from: mark, to: now });
    const changes = {
      at: Math.max(mark, now),
      jumps: JSON.stringify(jumps.slice(-MAX_JUMPS_KEPT)),
      is_behind: 0,
    } as const;
    await sql.updateTable('clock_mark').set(changes).execute();
  } else if (mark === 0) {
    await acceptClock(sql, now);
  } else if (!isBehind) {
    await resetTimers(sql, now, leaseEndsAt);
    if (undoesJump(jumps, mark, now) || !(await alertClockBehind(sql, mark, now))) await acceptClock(sql, now);
    else await sql.updateTable('clock_mark').set({ is_behind: 1 }).execute();
  }
}

/**
 * Tracks the clock, including across restarts. If the clock is behind the latest time that it has shown, resolves to
 * that time. Otherwise resolves to null.
 */
export async function watchClock(
  { database, clock, log, changes }: QueueContext,
  workerLeaseMs: number,
): Promise<number | null> {
  let mark = await readClockMark(database.read);
  const now = clock.now();
  const isBehind = isBehindMark(now, mark.at);
  if (isBehind !== Boolean(mark.is_behind) || now >= mark.at + MINUTE) {
    await database.write((sql, writing) => updateClockMark(sql, clock.now(), writing.now + workerLeaseMs));
    if (isBehind) log.warn({ event: 'clock.went_back', byMs: mark.at - now }, 'the clock has moved backwards');
    if (isBehind) await changes.announceCapacity();
    mark = await readClockMark(database.read);
  }
  return mark.is_behind ? mark.at : null;
}

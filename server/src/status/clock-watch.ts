import { CLOCK_SLACK_MS, MINUTE } from '../core/clock.ts';
import { isClaimed, isDelayed } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import type { QueueContext } from '../queue/context.ts';

/** Whatever was to wait from a time that has not come waits no longer. Feeds and schedules put themselves right. */
async function endWaits(sql: Sql, now: number, leaseEndsAt: number): Promise<void> {
  await sql
    .updateTable('transfers')
    .set({ claim_expires_at: leaseEndsAt })
    .where(isClaimed)
    .where('claim_expires_at', '>', leaseEndsAt)
    .execute();
  // One without an error waits for a time that its user chose.
  await sql
    .updateTable('transfers')
    .set({ due_at: 0 })
    .where(isDelayed)
    .where('error', 'is not', null)
    .where('outdated', 'is', null)
    .execute();
  await sql.updateTable('transfers').set({ ended_at: now }).where('ended_at', '>', now).execute();
  await sql.updateTable('channels').set({ due_at: 0 }).execute();
  await sql.updateTable('outbox').set({ due_at: 0 }).execute();
  await sql.updateTable('alerts').set({ at: now }).where('at', '>', now).execute();
  await sql.updateTable('stalls').set({ since: now }).where('since', '>', now).execute();
  await sql.updateTable('users').set({ summarised_at: now }).where('summarised_at', '>', now).execute();
  await sql.updateTable('users').set({ counted_at: 0 }).execute();
}

/** A round that notices when the clock has gone back, also over a restart. */
export async function watchClock(
  { database, clock, log, changes }: QueueContext,
  workerLeaseMs: number,
): Promise<void> {
  const { at: mark } = await database.read.selectFrom('clock_mark').select('at').executeTakeFirstOrThrow();
  const now = clock.now();
  const wentBack = now < mark - CLOCK_SLACK_MS;
  if (!wentBack && now < mark + MINUTE) return;
  await database.write(async (sql, writing) => {
    await sql.updateTable('clock_mark').set({ at: now }).execute();
    if (wentBack) await endWaits(sql, now, writing.now + workerLeaseMs);
  });
  if (!wentBack) return;
  log.warn({ event: 'clock.went_back', byMs: mark - now }, 'the clock has gone back');
  await changes.announceRoom();
}

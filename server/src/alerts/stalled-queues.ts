import { formatDuration, formatLocation } from '@towline/shared';
import { sql as raw } from 'kysely';
import { isInQueue } from '../db/conditions.ts';
import { failureOf } from '../db/transfer-row.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { raiseAlert } from './raising/raise-alert.ts';

type QueueKey = { owner_id: string; destination_id: string };

/**
 * Raises one alert when a user's transfers to one destination have waited for `afterMs` and none of them has made
 * progress. A download that is only waiting for its next retry does not count. A staged delivery does count, because it
 * can be retried for days.
 */
export async function checkStalledQueues(
  { database, clock }: QueueContext,
  activeQueues: QueueKey[],
  afterMs: number,
): Promise<void> {
  const now = clock.now();
  const waiting = await database.read
    .selectFrom('transfers')
    .select(({ fn }) => [
      'owner_id',
      'destination_id',
      fn.max('destination').as('name'),
      fn.countAll<number>().as('count'),
      fn.max('error').as('error'),
    ])
    .where(raw<boolean>`((${isInQueue}) or (claim_token is not null and step = 'deliver' and mode = 'background'))`)
    .where((row) =>
      row.or([
        row('due_at', '<=', now),
        row.and([row('step', '=', 'deliver'), row('error', 'is not', null)]),
        row('error_code', '=', 'disk_full'),
      ]),
    )
    .groupBy(['owner_id', 'destination_id'])
    .execute();
  const storedStalls = await database.read.selectFrom('stalls').selectAll().execute();
  if (waiting.length + storedStalls.length === 0) return;

  await database.write(async (sql) => {
    const isSameQueue = (a: QueueKey, b: QueueKey): boolean =>
      a.owner_id === b.owner_id && a.destination_id === b.destination_id;
    const stalls: (QueueKey & { since: number; alerted: 0 | 1 })[] = [];
    for (const queue of waiting.filter((candidate) => !activeQueues.some((other) => isSameQueue(candidate, other)))) {
      const { owner_id, destination_id, name, count, error } = queue;
      const storedStall = storedStalls.find((other) => isSameQueue(queue, other));
      const finished =
        storedStall &&
        (await sql
          .selectFrom('transfers')
          .select('id')
          .where('ended_at', '>', storedStall.since)
          .where('owner_id', '=', owner_id)
          .where('status', '=', 'done')
          .where('destination_id', '=', destination_id)
          .limit(1)
          .executeTakeFirst());
      const { since, alerted } = storedStall && !finished ? storedStall : { since: now, alerted: 0 };
      const isStalled = now - since >= afterMs;
      stalls.push({ owner_id, destination_id, since, alerted: isStalled ? 1 : 0 });
      if (!isStalled || alerted) continue;
      const subject = formatLocation(name);
      const body =
        `Waiting transfers: ${count}. None has made progress for ${formatDuration(now - since)}. ${failureOf({ error })?.message ?? ''}`.trim();
      await raiseAlert(sql, now, {
        ownerId: owner_id,
        type: 'queue.stalled',
        causeId: destination_id,
        subject,
        title: `Transfers to ${subject} have stalled`,
        body,
      });
    }
    await sql.deleteFrom('stalls').execute();
    for (const stall of stalls) await sql.insertInto('stalls').values(stall).execute();
  });
}

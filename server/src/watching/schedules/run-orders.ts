// What a run's transfers are to do, by what their schedule says now.

import { folderOf, InputError, nameOf, readDuration, readLink } from '@towline/shared';
import { sql as raw } from 'kysely';
import { linkSecretsSchema, type TransferSource } from '../../core/job.ts';
import type { Origin } from '../../core/listing.ts';
import { locationOf } from '../../core/location.ts';
import type { TransferRow } from '../../db/schema.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { optionsOf, sourceOf } from '../../db/transfer-row.ts';
import { matcherOf } from '../../lib/glob.ts';
import { afterFetchOf, type Order } from '../../queue/orders.ts';
import type { Transaction } from '../../queue/transaction.ts';
import { Occurrence } from './occurrence.ts';
import { LOGIN, type NamedSchedule, SECRETS_LOST, selectSchedules, settingsOf } from './stored-schedule.ts';

export function targetOf(schedule: NamedSchedule, { target, settings, moveTo }: Occurrence): Omit<Order, 'source'> {
  const destination = locationOf(schedule.destination_id, schedule.owner_id, schedule.destination_name);
  return {
    ownerId: schedule.owner_id,
    destination,
    ...target,
    ifExists: settings.ifExists,
    options: afterFetchOf({ afterFetch: settings.afterFetch, moveTo }),
  };
}

/** Its link, or its folder. */
export function originOf(box: SecretBox, schedule: NamedSchedule, occurrence: Occurrence): Origin {
  const { url, fromFolder } = occurrence.settings;
  if (!url) return fileOrder(schedule, occurrence, occurrence.fill(fromFolder)).source;
  const secrets = box.open(schedule.secrets, schedule.id, linkSecretsSchema);
  if (!secrets) throw new InputError(SECRETS_LOST);
  const withLogin = url.replace(LOGIN, (all, scheme, _login, host) =>
    secrets.userInfo ? `${scheme}${secrets.userInfo}@${host}` : all,
  );
  return { kind: 'link', url: readLink(occurrence.fill(withLogin)), headers: secrets.headers };
}

/** The transfer itself asks again for a file that is not there yet. */
export function linkOrder(box: SecretBox, schedule: NamedSchedule, occurrence: Occurrence): Order {
  return {
    ...targetOf(schedule, occurrence),
    source: originOf(box, schedule, occurrence),
    pollUntil: { until: occurrence.deadlineAt, everyMs: readDuration(occurrence.settings.askEvery) },
  };
}

export function fileOrder(schedule: NamedSchedule, occurrence: Occurrence, path: string): Order {
  const from = locationOf(schedule.source_id, schedule.owner_id, schedule.source_name);
  return { ...targetOf(schedule, occurrence), source: { kind: 'file', from, path } };
}

function orderNow(box: SecretBox, schedule: NamedSchedule, dueAt: number, source: TransferSource): Order | null {
  const occurrence = new Occurrence(settingsOf(schedule), dueAt);
  const { url, fromFolder, pattern } = occurrence.settings;
  if (source.kind !== 'file') return url ? linkOrder(box, schedule, occurrence) : null;
  const { location, path } = source;
  const isStillWanted =
    location.id === schedule.source_id &&
    folderOf(path) === occurrence.fill(fromFolder) &&
    matcherOf(occurrence.fill(pattern))(nameOf(path));
  return isStillWanted ? fileOrder(schedule, occurrence, path) : null;
}

/** For an outdated transfer. If its schedule does not ask for it any more, it leaves its runs, which then look again. */
export async function revisedOrder(box: SecretBox, { sql }: Transaction, row: TransferRow): Promise<Order | null> {
  const run = await sql
    .selectFrom('run_files')
    .innerJoin('runs', (join) =>
      join.onRef('runs.schedule_id', '=', 'run_files.schedule_id').onRef('runs.due_at', '=', 'run_files.due_at'),
    )
    .select(['runs.schedule_id', 'runs.due_at'])
    .where('transfer_id', '=', row.id)
    .orderBy('runs.due_at', 'desc')
    .executeTakeFirst();
  if (!run) return null;
  const schedule = await selectSchedules(sql).where('id', '=', run.schedule_id).executeTakeFirstOrThrow();
  // Only a new listing can tell what a schedule that follows wants now.
  const needsListing = optionsOf(row).isListed || settingsOf(schedule).follow;
  if (needsListing && row.outdated === 'withdrawn') return null;
  try {
    const order = !needsListing && orderNow(box, schedule, run.due_at, sourceOf(row));
    if (order) return order;
  } catch {
    // The run meets the same error when it looks again, and reports it.
  }
  await sql.deleteFrom('run_files').where('transfer_id', '=', row.id).execute();
  await sql
    .updateTable('runs')
    .set({
      look_at: 0,
      ...(needsListing && { state: raw`case when state = 'fetching' then 'waiting' else state end` }),
    })
    .where('schedule_id', '=', run.schedule_id)
    .where('due_at', '=', run.due_at)
    .where('state', '!=', 'cancelled')
    .execute();
  return null;
}

// Builds the transfer requests of a run from the schedule's current settings.

import { folderOf, InputError, nameOf, readDuration, readLink } from '@towline/shared';
import { sql as raw } from 'kysely';
import type { TransferRow } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { optionsOf, sourceOf } from '../db/transfer-row.ts';
import { matcherOf } from '../lib/glob.ts';
import { linkSecretsSchema, type TransferSource } from '../model/job.ts';
import type { Origin } from '../model/listing.ts';
import { locationOf } from '../model/location.ts';
import { type AutomatedRequest, afterFetchOf } from '../queue/automated-requests.ts';
import type { Transaction } from '../queue/transaction.ts';
import { Occurrence } from './occurrence.ts';
import {
  LINK_LOGIN_PATTERN,
  type NamedSchedule,
  SECRETS_LOST,
  selectSchedules,
  settingsOf,
} from './stored-schedule.ts';

export function targetOf(
  schedule: NamedSchedule,
  { target, settings, moveTo }: Occurrence,
): Omit<AutomatedRequest, 'source'> {
  const destination = locationOf(schedule.destination_id, schedule.owner_id, schedule.destination_name);
  return {
    ownerId: schedule.owner_id,
    destination,
    ...target,
    ifExists: settings.ifExists,
    options: afterFetchOf({ afterFetch: settings.afterFetch, moveTo }),
  };
}

/** Returns the schedule's source: its link or its folder. */
export function scheduleSourceOf(box: SecretBox, schedule: NamedSchedule, occurrence: Occurrence): Origin {
  const { url, fromFolder } = occurrence.settings;
  if (!url) return fileRequest(schedule, occurrence, occurrence.fill(fromFolder)).source;
  const secrets = box.open(schedule.secrets, schedule.id, linkSecretsSchema);
  if (!secrets) throw new InputError(SECRETS_LOST);
  const withLogin = url.replace(LINK_LOGIN_PATTERN, (all, scheme, _login, host) =>
    secrets.userInfo ? `${scheme}${secrets.userInfo}@${host}` : all,
  );
  return { kind: 'link', url: readLink(occurrence.fill(withLogin)), headers: secrets.headers };
}

/** Builds the request for a single link. The transfer itself polls for a file that does not exist yet. */
export function linkRequest(box: SecretBox, schedule: NamedSchedule, occurrence: Occurrence): AutomatedRequest {
  return {
    ...targetOf(schedule, occurrence),
    source: scheduleSourceOf(box, schedule, occurrence),
    pollUntil: { until: occurrence.deadlineAt, everyMs: readDuration(occurrence.settings.askEvery) },
  };
}

export function fileRequest(schedule: NamedSchedule, occurrence: Occurrence, path: string): AutomatedRequest {
  const from = locationOf(schedule.source_id, schedule.owner_id, schedule.source_name);
  return { ...targetOf(schedule, occurrence), source: { kind: 'file', from, path } };
}

function currentRequest(
  box: SecretBox,
  schedule: NamedSchedule,
  dueAt: number,
  source: TransferSource,
): AutomatedRequest | null {
  const occurrence = new Occurrence(settingsOf(schedule), dueAt);
  const { url, fromFolder, pattern } = occurrence.settings;
  if (source.kind !== 'file') return url ? linkRequest(box, schedule, occurrence) : null;
  const { location, path } = source;
  const isStillWanted =
    location.id === schedule.source_id &&
    folderOf(path) === occurrence.fill(fromFolder) &&
    matcherOf(occurrence.fill(pattern))(nameOf(path));
  return isStillWanted ? fileRequest(schedule, occurrence, path) : null;
}

/**
 * Builds a new request for an outdated transfer. If the schedule no longer requests the file, removes the transfer from
 * its runs, makes the run check again, and resolves to null.
 */
export async function reviseRunRequest(
  box: SecretBox,
  { sql }: Transaction,
  row: TransferRow,
): Promise<AutomatedRequest | null> {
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
  // For a schedule that follows a source, only a new listing can show which files it needs now.
  const needsListing = optionsOf(row).isListed || settingsOf(schedule).follow;
  if (needsListing && row.outdated === 'withdrawn') return null;
  try {
    const request = !needsListing && currentRequest(box, schedule, run.due_at, sourceOf(row));
    if (request) return request;
  } catch {
    // The run gets the same error at its next check, and reports it then.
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

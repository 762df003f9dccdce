import type { ScheduleSettings } from '@towline/shared';
import type { SelectQueryBuilder } from 'kysely';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { referenceIn } from '../db/resource-names.ts';
import type { ScheduleRow } from '../db/schedule-schema.ts';
import type { Schema } from '../db/schema.ts';
import { storedScheduleSchema } from '../db/stored-settings.ts';
import { hashOf } from '../queue/run-files.ts';

/** Captures a link's scheme, login and host. */
export const LINK_LOGIN_PATTERN = /^([a-z]+:\/\/)(?:([^/]*)@)?([^/]*)/;

export const SECRETS_LOST =
  "The schedule's login or headers cannot be read, because the server's secret key has changed. Enter them again.";

export type NamedSchedule = ScheduleRow & { source_name: string | null; destination_name: string | null };

/** Selects schedules together with the current names of their connections. */
export function selectSchedules(sql: Sql): SelectQueryBuilder<Schema, 'schedules', NamedSchedule> {
  return sql
    .selectFrom('schedules')
    .selectAll()
    .select([
      referenceIn('connections', 'schedules.source_id', 'schedules.owner_id').as('source_name'),
      referenceIn('connections', 'schedules.destination_id', 'schedules.owner_id').as('destination_name'),
    ]);
}

/** Returns the schedule's settings as its owner sees them, without the link's login and the headers. */
export function settingsOf({ name, settings, source_name, destination_name }: NamedSchedule): ScheduleSettings {
  const names = { name, from: source_name ?? undefined, destination: destination_name ?? undefined };
  return { ...fromJson(settings, storedScheduleSchema), ...names };
}

/** Returns a hash that stays the same as long as the schedule follows the same link or folder. */
export function followedSourceHash(schedule: NamedSchedule): string {
  const { url, fromFolder } = settingsOf(schedule);
  return hashOf(url ?? `${schedule.source_id} ${fromFolder}`);
}

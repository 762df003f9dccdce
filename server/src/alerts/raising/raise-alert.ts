import { randomUUID } from 'node:crypto';
import { type AlertType, inBatches, isAlarm, type SavedFileEvent } from '@towline/shared';
import { sql as raw } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../../db/database.ts';
import { fromJson, toJson } from '../../db/json.ts';
import type { AlertRow } from '../../db/watch-schema.ts';
import { type AlertScope, ENDING_TYPES, eventsSchema, pickRecipients } from './recipients.ts';

export interface NewAlert extends AlertScope {
  subject: string;
  title: string;
  body: string;
  file?: SavedFileEvent;
  /**
   * The result of `channelsWanting`, for an event that is raised only if a channel subscribes to it. Alarms ignore this
   * field.
   */
  channelIds?: string[];
}

/**
 * A file that is named after its link may end in a path parameter such as `;token=…`. It is removed, because people
 * other than the owner read channels.
 */
const PATH_PARAMETER = /[;&][\w.-]{1,64}=[^\s"]*/g;

export function isOutageAlarm(type: AlertType): boolean {
  return isAlarm(type) && !ENDING_TYPES.includes(type);
}

/** Puts an alert in the outbox. The recipients of an alarm are remembered until its outage ends. */
export async function queueMessages(
  sql: Sql,
  { id: alert_id, type, subject_id }: Pick<AlertRow, 'id' | 'type' | 'subject_id'>,
  channelIds: string[],
): Promise<void> {
  for (const batch of inBatches(channelIds, ROWS_PER_STATEMENT))
    await sql
      .insertInto('outbox')
      .values(batch.map((channel_id) => ({ channel_id, alert_id })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  if (!subject_id) return;
  // A hold has a single alarm and no closing alert, so any recorded recipients belong to an earlier hold.
  if (ENDING_TYPES.includes(type) || type === 'connection.held')
    await sql.deleteFrom('outage_channels').where('subject_id', '=', subject_id).execute();
  if (isOutageAlarm(type))
    await raw`insert into outage_channels
      select cast(${subject_id} as text), channel_id from outbox where alert_id = ${alert_id}
      on conflict do nothing`.execute(sql);
}

/** Call this in the transaction that causes the alert, so that the cause and the alert are stored together. */
export async function raiseAlert(sql: Sql, at: number, alert: NewAlert): Promise<void> {
  const { ownerId: owner_id, type, file, channelIds } = alert;
  const subject_id = (type === 'connection.held' ? alert.causeId : alert.subjectId) ?? null;
  const id = randomUUID();
  const [subject = '', title = '', body = ''] = [alert.subject, alert.title, alert.body].map((text) =>
    text.replace(PATH_PARAMETER, ''),
  );
  const seen = isOutageAlarm(type) ? 0 : 1;
  await sql
    .insertInto('alerts')
    .values({ id, owner_id, type, subject, subject_id, title, body, file: toJson(file), at, seen })
    .execute();
  const recipients = channelIds && !isAlarm(type) ? channelIds : await pickRecipients(sql, alert);
  await queueMessages(sql, { id, type, subject_id }, recipients);
}

/**
 * Stores on the user whether any channel subscribes to finished transfers, so that finishing a transfer needs no extra
 * query.
 */
export async function refreshDoneSubscription(sql: Sql, ownerId: string): Promise<void> {
  const channels = await sql.selectFrom('channels').select('events').where('owner_id', '=', ownerId).execute();
  const isSubscribed = channels.some(({ events }) =>
    fromJson(events, eventsSchema).some((type) => type === 'transfer.done' || type === 'file.saved'),
  );
  await sql
    .updateTable('users')
    .set({ hears_of_done: isSubscribed ? 1 : 0 })
    .where('id', '=', ownerId)
    .execute();
}

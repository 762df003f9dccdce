import { randomUUID } from 'node:crypto';
import { inBatches, isAlarm, type SavedFileEvent } from '@towline/shared';
import { sql as raw } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from './database.ts';
import { fromJson, toJson } from './json.ts';
import { type AlertScope, ENDING_TYPES, eventsSchema, pickRecipients } from './recipients.ts';

export interface NewAlert extends AlertScope {
  subject: string;
  title: string;
  body: string;
  file?: SavedFileEvent;
  /** The result of `channelsWanting`, for an event that is raised only on request. An alarm ignores it. */
  channelIds?: string[];
}

/** A file that is named after its link may end in one, such as `;token=…`, and channels have other readers than its owner. */
const PATH_PARAMETER = /[;&][\w.-]{1,64}=[^\s"]*/g;

/**
 * Remembers who has heard of an outage, so that they also hear of its end. If a private schedule's transfer to a team
 * fails, the team's channels are left out, since the team can see that transfer but not the schedule.
 */
async function trackOutage(sql: Sql, alert: NewAlert, alertId: string): Promise<void> {
  const { subjectId, type, ownerId, senderId = ownerId } = alert;
  if (!subjectId) return;
  if (ENDING_TYPES.includes(type))
    await sql.deleteFrom('outage_channels').where('subject_id', '=', subjectId).execute();
  else if (isAlarm(type))
    await raw`insert into outage_channels
      select cast(${subjectId} as text), channel_id from outbox join channels on channels.id = channel_id
      where alert_id = ${alertId} and (owner_id = ${senderId} or owner_id != ${ownerId})
      on conflict do nothing`.execute(sql);
}

/** Call it in the transaction that causes the alert, so that there is never one without the other. */
export async function raiseAlert(sql: Sql, at: number, alert: NewAlert): Promise<void> {
  const { ownerId: owner_id, type, subjectId: subject_id, file, channelIds } = alert;
  const id = randomUUID();
  const [subject = '', title = '', body = ''] = [alert.subject, alert.title, alert.body].map((text) =>
    text.replace(PATH_PARAMETER, ''),
  );
  const seen = isAlarm(type) && !ENDING_TYPES.includes(type) ? 0 : 1;
  await sql
    .insertInto('alerts')
    .values({ id, owner_id, type, subject, subject_id, title, body, file: toJson(file), at, seen })
    .execute();
  const recipients = channelIds && !isAlarm(type) ? channelIds : await pickRecipients(sql, alert);
  for (const batch of inBatches(recipients, ROWS_PER_STATEMENT))
    await sql
      .insertInto('outbox')
      .values(batch.map((channel_id) => ({ channel_id, alert_id: id })))
      .execute();
  await trackOutage(sql, alert, id);
}

/** Kept on the user, so that finishing a transfer need not ask. */
export async function noteWhoHearsOfDone(sql: Sql, ownerId: string): Promise<void> {
  const channels = await sql.selectFrom('channels').select('events').where('owner_id', '=', ownerId).execute();
  const hears = channels.some(({ events }) =>
    fromJson(events, eventsSchema).some((type) => type === 'transfer.done' || type === 'file.saved'),
  );
  await sql
    .updateTable('users')
    .set({ hears_of_done: hears ? 1 : 0 })
    .where('id', '=', ownerId)
    .execute();
}

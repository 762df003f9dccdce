// Sends the alarm of an ongoing outage that no channel has received, as soon as a channel exists for it.

import { type AlertType, alertTypeSchema } from '@towline/shared';
import { sql as raw } from 'kysely';
import type { Sql } from '../db/database.ts';
import { TimeSlice } from '../lib/time-slice.ts';
import { markOwnerAlerted } from '../queue/schedule-outage.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { isOutageAlarm, queueMessages } from './raising/raise-alert.ts';
import { ENDING_TYPES, hasRecipient, isOutageReported, pickRecipients } from './raising/recipients.ts';

const MAX_ALARMS_PER_ROUND = 500;
const ALARM_TYPES = alertTypeSchema.options.filter(isOutageAlarm);

interface LateAlarm {
  id: string;
  type: AlertType;
  subject_id: string;
  /** The current owner of the feed, schedule or connection. */
  owner_id: string;
  escalated: number;
}

/**
 * Finds the newest alarm of each ongoing outage that no channel has received. An alarm from before a recovery belongs
 * to an earlier outage, and is ignored. Paused feeds and schedules are skipped until they are resumed.
 */
async function findLateAlarms(sql: Sql, now: number): Promise<LateAlarm[]> {
  const { rows } =
    await raw<LateAlarm>`select alerts.id, type, subject_id, owner_of_subject as owner_id, escalated from (
      select owner_id as owner_of_subject, escalated, (
        select max(seq) from alerts where subject_id = things.id and type in (${raw.join([...ALARM_TYPES, ...ENDING_TYPES])})
      ) as newest
      from (
        select id, owner_id, escalated from feeds where missing_since is not null and coalesce(paused_until, 0) <= ${now}
        union all select id, owner_id, 0 from schedules
          where due_at is not null and outage is not null and id in (select schedule_id from schedule_failures)
        union all select id, owner_id, 0 from connections where held is not null
      ) as things
      where ${hasRecipient} and not ${isOutageReported}
    ) as outages join alerts on seq = newest and type in (${raw.join(ALARM_TYPES)})
    limit ${MAX_ALARMS_PER_ROUND}`.execute(sql);
  return rows;
}

export async function queueLateAlarms({ database, clock }: QueueContext): Promise<void> {
  if ((await findLateAlarms(database.read, clock.now())).length === 0) return;
  await database.write(async (sql) => {
    const slice = new TimeSlice();
    for (const alarm of await findLateAlarms(sql, clock.now())) {
      const { owner_id: ownerId, type, subject_id: subjectId, escalated } = alarm;
      const escalation = escalated ? 'reached' : 'pending';
      const recipients = await pickRecipients(sql, { ownerId, type, subjectId, escalation });
      const notified = await sql
        .selectFrom('outage_channels')
        .select('channel_id')
        .where('subject_id', '=', subjectId)
        .execute();
      await queueMessages(
        sql,
        alarm,
        recipients.filter((id) => !notified.some(({ channel_id }) => channel_id === id)),
      );
      await markOwnerAlerted(sql, subjectId, ownerId);
      await slice.next();
    }
  });
}

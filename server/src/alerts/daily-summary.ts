import { cronOfTime, formatDuration, formatLocation, type ServerSettings } from '@towline/shared';
import { sql as raw } from 'kysely';
import prettyBytes from 'pretty-bytes';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { oldestWaiting } from '../db/queue-counts.ts';
import { failureOf } from '../db/transfer-row.ts';
import { Calendar } from '../model/calendar.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { raiseAlert } from './raising/raise-alert.ts';
import { eventsSchema } from './raising/recipients.ts';

const MAX_LISTED = 30;
const CURRENT_STATUS_LABELS: Record<string, string> = {
  done: 'now done',
  failed: 'still failed',
  cancelled: 'now cancelled',
};

interface Section {
  /** The section's text in the subject line. Empty if the section has nothing to report there. */
  headline: string;
  heading: string;
  lines: string[];
}

type Period = { sql: Sql; ownerId: string; since: number; now: number };

function formatCount(count: number, noun: string, suffix = ''): string {
  return `${count} ${noun}${count === 1 ? '' : 's'} ${suffix}`.trim();
}

async function filesSection({ sql, ownerId, since }: Period): Promise<Section> {
  const rows = await sql
    .selectFrom('transfers')
    .select(({ fn }) => ['destination', fn.countAll<number>().as('count'), fn.sum<number>('bytes').as('bytes')])
    .where('ended_at', '>', since)
    .where('owner_id', '=', ownerId)
    .where('status', '=', 'done')
    .where((row) => row.or([row('delivery', 'is', null), row('delivery', '=', 'sent')]))
    .groupBy('destination')
    .execute();
  const lines = rows.map(
    ({ destination, count, bytes }) =>
      `${formatLocation(destination)}: ${formatCount(count, 'file')}, ${prettyBytes(Number(bytes))}`,
  );
  return {
    headline: formatCount(
      rows.reduce((sum, { count }) => sum + count, 0),
      'file',
    ),
    heading: 'Files',
    lines: lines.length > 0 ? lines : ['None.'],
  };
}

async function failuresSection({ sql, ownerId, since }: Period): Promise<Section> {
  const rows = await sql
    .selectFrom('history')
    .innerJoin('transfers', 'transfers.seq', 'history.transfer_seq')
    .select(['transfers.id', 'name', 'status', 'history.error'])
    .where(raw<boolean>`type = 'failed'`)
    .where('at', '>', since)
    .where('owner_id', '=', ownerId)
    .orderBy('at')
    .execute();
  const lines = [...new Map(rows.map((row) => [row.id, row])).values()].map(
    ({ name, status, error }) =>
      `${name} (${CURRENT_STATUS_LABELS[status] ?? 'being retried'}): ${failureOf({ error })?.message}`,
  );
  return { headline: lines.length > 0 ? `${lines.length} failed` : '', heading: 'Failures', lines };
}

async function missingFeedsSection({ sql, ownerId, now }: Period): Promise<Section> {
  const rows = await sql
    .selectFrom('feeds')
    .select(['name', 'missing_since'])
    .where('owner_id', '=', ownerId)
    .where('missing_since', 'is not', null)
    .where((feed) => feed(feed.fn.coalesce('paused_until', feed.lit(0)), '<=', now))
    .orderBy('name')
    .execute();
  const lines = rows.map(
    ({ name, missing_since }) => `${name}, missing for ${formatDuration(now - Number(missing_since))}`,
  );
  return {
    headline: rows.length > 0 ? formatCount(rows.length, 'expected file', 'missing') : '',
    heading: 'Missing expected files',
    lines,
  };
}

async function emptyRunsSection({ sql, ownerId, since }: Period): Promise<Section> {
  const rows = await sql
    .selectFrom('alerts')
    .select('title')
    .where('owner_id', '=', ownerId)
    .where('type', 'in', ['schedule.nothing', 'schedule.failed'])
    .where('at', '>', since)
    .execute();
  return {
    headline: rows.length > 0 ? formatCount(rows.length, 'run', 'without files') : '',
    heading: 'Scheduled runs that failed or found no files',
    lines: rows.map(({ title }) => title),
  };
}

async function heldConnectionsSection({ sql, ownerId }: Period): Promise<Section> {
  const rows = await sql
    .selectFrom('connections')
    .select('name')
    .where('owner_id', '=', ownerId)
    .where('held', 'is not', null)
    .execute();
  return {
    headline: rows.length > 0 ? formatCount(rows.length, 'connection', 'on hold') : '',
    heading: 'Connections on hold',
    lines: rows.map(({ name }) => name),
  };
}

async function queueSection({ sql, ownerId, now }: Period): Promise<Section> {
  const oldest = await oldestWaiting(sql, ownerId, now);
  const isStopped = await sql
    .selectFrom('stalls')
    .select('since')
    .where('owner_id', '=', ownerId)
    .where('alerted', '=', 1)
    .executeTakeFirst();
  const line = oldest
    ? `The oldest waiting transfer is ${oldest.name}, queued ${formatDuration(now - oldest.created_at)} ago.`
    : 'No transfers are waiting.';
  return { headline: isStopped ? 'queue stopped' : '', heading: 'Queue', lines: [line] };
}

/** The counts are in the subject line, so that a day with problems cannot be mistaken for a good day. */
async function summarise(period: Period): Promise<{ title: string; body: string }> {
  const allSections: Section[] = [];
  for (const buildSection of [
    filesSection,
    failuresSection,
    missingFeedsSection,
    emptyRunsSection,
    heldConnectionsSection,
    queueSection,
  ])
    allSections.push(await buildSection(period));
  const sectionTexts = allSections
    .filter(({ lines }) => lines.length > 0)
    .map(({ heading, lines }) =>
      [
        heading,
        ...lines.slice(0, MAX_LISTED),
        ...(lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : []),
      ].join('\n  '),
    );
  const title = `Towline: ${allSections.flatMap(({ headline }) => headline || []).join(', ')}`;
  return { title, body: [`In the last ${formatDuration(period.now - period.since)}:`, ...sectionTexts].join('\n\n') };
}

/**
 * Raises one summary alert a day for each user with a channel that subscribes to it. A missed summary is sent late, and
 * covers the whole time since the previous summary.
 */
export async function sendDailySummaries(
  { database, clock }: QueueContext,
  { summaryAt, timeZone }: ServerSettings,
): Promise<void> {
  const now = clock.now();
  const calendar = new Calendar({ cron: cronOfTime(summaryAt), timezone: timeZone });
  const channels = await database.read
    .selectFrom('channels')
    .innerJoin('users', 'users.id', 'channels.owner_id')
    .select(['users.id', 'summarised_at', 'events'])
    .execute();
  const subscribed = channels.filter(({ events }) => fromJson(events, eventsSchema).includes('summary.daily'));
  const lastSummaryByUser = new Map(subscribed.map(({ id, summarised_at }) => [id, summarised_at]));
  for (const [id, last] of lastSummaryByUser) {
    if (last !== null && Number(calendar.next(last)) > now) continue;
    await database.write(async (sql) => {
      await sql.updateTable('users').set({ summarised_at: now }).where('id', '=', id).execute();
      if (last !== null)
        await raiseAlert(sql, now, {
          ownerId: id,
          type: 'summary.daily',
          subject: calendar.dayOf(now),
          ...(await summarise({ sql, ownerId: id, since: last, now })),
        });
    });
  }
}

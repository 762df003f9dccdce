import { type Failure, joinPath, readDuration, readLink, type ScheduleSettings } from '@towline/shared';
import { SECOND } from '../core/clock.ts';
import type { Places } from '../core/places.ts';
import { candidatesIn, type Sightings, settle, stampOf } from '../core/settling.ts';
import type { Database } from '../db/database.ts';
import { fromJson, toJson } from '../db/schema.ts';
import type { RunRow, ScheduleRow } from '../db/watch-schema.ts';
import type { Occurrence } from './occurrence.ts';

const FOLLOW_EVERY_MS = SECOND;

export interface RunContext {
  database: Database;
  places: Places;
  schedule: ScheduleRow;
  settings: ScheduleSettings;
  occurrence: Occurrence;
  run: RunRow;
  now: number;
}

/** How a run goes on. `isAlerted` if its transfers have told of its failure already. */
export type Advance = Partial<RunRow> & { isAlerted?: boolean };

function ended(state: RunRow['state'], note: string | null): Advance {
  return { state, note, look_at: null, sightings: null };
}

/** The transfer itself asks again for a file that is not there yet. */
async function fetchLink({ places, schedule, settings, occurrence, run }: RunContext, url: string): Promise<Advance> {
  const wanted = { kind: 'link', url: readLink(occurrence.fill(url)), headers: settings.headers } as const;
  const patience = { until: run.deadline_at, everyMs: readDuration(settings.askEvery) };
  const id = await places.fetch(
    schedule.user_id,
    wanted,
    occurrence.target,
    `schedule ${schedule.id} ${run.due_at}`,
    patience,
  );
  return { state: 'fetching', transfer_ids: JSON.stringify([id]), look_at: 0 };
}

async function fetchNewFiles(
  { database, places, schedule, settings, occurrence, run, now }: RunContext,
  from: string,
): Promise<Advance> {
  const folder = occurrence.fill(settings.fromFolder);
  const [listing = { problem: '' }] = await places.list([{ userId: schedule.user_id, connection: from, folder }]);
  const askAgainAt = Math.min(now + readDuration(settings.askEvery), run.deadline_at);
  if ('problem' in listing)
    return now < run.deadline_at ? { look_at: askAgainAt, note: listing.problem } : ended('failed', listing.problem);

  const taken = await database.read
    .selectFrom('taken')
    .select(['path', 'stamp'])
    .where('schedule_id', '=', schedule.id)
    .execute();
  const known = new Set(taken.map(({ path, stamp }) => `${path}/${stamp}`));
  const fresh = candidatesIn(listing.entries, occurrence.fill(settings.pattern)).filter(
    (file) => !known.has(`${joinPath(folder, file.name)}/${stampOf(file)}`),
  );
  const [before, settleMs] = [fromJson<Sightings>(run.sightings), readDuration(settings.settle)];
  const { settled, sightings } = settle(fresh, before ?? {}, now, settleMs);

  const ids: string[] = JSON.parse(run.transfer_ids);
  for (const file of settled.toSorted((a, b) => a.name.localeCompare(b.name))) {
    const taking = { schedule_id: schedule.id, path: joinPath(folder, file.name), stamp: stampOf(file) };
    const id = await places.fetch(
      schedule.user_id,
      { kind: 'file', from, path: taking.path },
      occurrence.target,
      `schedule ${schedule.id} ${taking.path} ${taking.stamp}`,
    );
    ids.push(id);
    // Together, so that after a crash the file is either this run's or still new.
    await database.write(async (sql) => {
      await sql
        .insertInto('taken')
        .values({ ...taking, transfer_id: id })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      await sql
        .updateTable('runs')
        .set({ transfer_ids: JSON.stringify(ids) })
        .where('schedule_id', '=', schedule.id)
        .where('due_at', '=', run.due_at)
        .execute();
    });
  }

  // Past the deadline, a file that was just seen for the first time still gets its time to settle.
  const unsettled = Object.keys(sightings);
  if (unsettled.length > 0 && (now < run.deadline_at || before === null))
    return { sightings: toJson(sightings), look_at: now + settleMs, note: null };
  const note =
    unsettled.length > 0 ? `Still being written, and left for a later run: ${unsettled.slice(0, 5).join(', ')}.` : null;
  if (ids.length > 0) return { state: 'fetching', look_at: 0, sightings: null, note };
  return now < run.deadline_at
    ? { look_at: askAgainAt, sightings: null, note: null }
    : ended('nothing', note ?? `No new file matched ${occurrence.source}.`);
}

async function followTransfers({ database, schedule, settings, run, now }: RunContext): Promise<Advance> {
  const unfinished: { id: string; status: string; error: string | null }[] = [];
  for (const id of JSON.parse(run.transfer_ids) as string[]) {
    const transfer = await database.read
      .selectFrom('transfers')
      .select(['id', 'status', 'error', 'ended_at'])
      .where('id', '=', id)
      .executeTakeFirst();
    if (transfer?.ended_at === null) return { look_at: now + FOLLOW_EVERY_MS };
    // One that has been cleared from the history was done, or else has raised its own alert.
    if (transfer && transfer.status !== 'done') unfinished.push(transfer);
  }
  const [first] = unfinished;
  if (!first) return ended('done', run.note);

  // They are new again, for the next run or a backfill.
  await database.write((sql) =>
    sql
      .deleteFrom('taken')
      .where('schedule_id', '=', schedule.id)
      .where(
        'transfer_id',
        'in',
        unfinished.map(({ id }) => id),
      )
      .execute(),
  );
  const failure = fromJson<Failure>(first.error);
  if (settings.url && failure?.code === 'not_there') return ended('nothing', failure.message);
  return { ...ended('failed', failure?.message ?? 'Its transfer was cancelled.'), isAlerted: true };
}

export function advance(context: RunContext): Promise<Advance> {
  const { url, from = '' } = context.settings;
  if (context.run.state === 'fetching') return followTransfers(context);
  return url ? fetchLink(context, url) : fetchNewFiles(context, from);
}

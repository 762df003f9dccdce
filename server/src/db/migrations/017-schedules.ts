// Adds the state of outages and of followed documents, and gives each saved file its location and its own date.
import { hash } from 'node:crypto';
import { type Kysely, sql } from 'kysely';
import { type Dialect, partOf, required } from './columns.ts';

type Db = Kysely<unknown>;

const DAY = 86_400_000;
const ROWS_PER_STATEMENT = 100;
const ANY_DATE = /(\{|%7B)(date|today|yesterday)/i;
const DAILY_DATE = /(\{|%7B)(date|today|yesterday)([+-]\d+)?(:[^{}]*DD[^{}]*)?(\}|%7D)/i;

interface Schedule {
  id: string;
  owner_id: string;
  settings: string;
  source_id: string | null;
  followed: string | null;
}

interface Settings {
  url?: string;
  follow?: boolean;
  fromFolder?: string;
  pattern?: string;
  folder?: string;
  fileName?: string;
}

/** The columns from `seq` on are null if the transfer has been cleared from the history. */
interface FileRow {
  transfer_id: string;
  file: string;
  due_at: number | null;
  asked_at: number | null;
  saved: string | null;
  dated: number | null;
  seq: number | null;
  url: string | null;
  requested_name: string | null;
  options: string | null;
  destination_id: string | null;
}

interface LocationHistory {
  /** By connection id: the connection's root, and when the root was last edited. */
  roots: Map<string, { root: string | undefined; since: number }>;
  /** Before this time, the audit trail does not show whose home a schedule saved to. */
  ownersKnownSince: number;
}

function hashOf(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 24);
}

/** A key ends with the source's version, which contains the file's date for all protocols except S3. */
function dateInKey(key: string): number | null {
  const httpDate = /\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT$/.exec(key)?.[0];
  if (httpDate) return Date.parse(httpDate) || null;
  const version = / \d+ (\d+)(\.\d+)?$/.exec(key)?.[1] ?? '';
  if (version.length === 14)
    return Date.parse(version.replace(/(....)(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6Z')) || null;
  return Number(version) * (version.length <= 10 ? 1000 : 1) || null;
}

/**
 * Returns the file's own date. The old `dated` column held the listing's date, or else the time at which the download
 * ended.
 */
function ownDateOf(row: FileRow, { url, fromFolder, pattern, folder, fileName }: Settings): number {
  const [dueAt, askedAt] = [row.due_at ?? 0, row.asked_at ?? 0];
  if (/^\d+(\/\d+)?$/.test(row.file)) return ANY_DATE.test(`${url} ${folder} ${fileName}`) ? dueAt : askedAt;
  if (DAILY_DATE.test(url ?? `${fromFolder}/${pattern}`)) return dueAt;
  // A file of unknown age sorts before every future file.
  if (!row.file.startsWith('listed ')) return dateInKey(row.file) ?? 0;
  const isEndTime = row.dated === null || (row.dated >= askedAt && row.dated <= askedAt + DAY);
  const listed = row.seq === null ? (isEndTime ? null : row.dated) : JSON.parse(row.options ?? '{}').date;
  // A listed file was given its source's date, which is the last part of its stamp.
  const modifiedAt = Number(JSON.parse(row.saved ?? '{}').stamp?.split(' ')[2]) || askedAt;
  return listed ?? Math.floor(Math.min(modifiedAt, askedAt));
}

/** Returns null if the location is uncertain, so that the file is never deleted. */
function savedWithLocation(row: FileRow, ownerId: string, { roots, ownersKnownSince }: LocationHistory): string | null {
  if (row.saved === null) return null;
  const { connectionId, ...file } = JSON.parse(row.saved);
  const homeId = row.destination_id ?? ((row.asked_at ?? 0) > ownersKnownSince ? ownerId : null);
  const locationId = connectionId ?? homeId;
  const { root, since = -1 } = roots.get(locationId) ?? {};
  return locationId && (row.asked_at ?? 0) > since ? JSON.stringify({ ...file, locationId, root }) : null;
}

async function convertFiles(
  db: Db,
  { owner_id, settings }: Schedule,
  rows: FileRow[],
  locationHistory: LocationHistory,
): Promise<void> {
  const parsed: Settings = JSON.parse(settings);
  // A transfer's first row belongs to the first run that requested its file.
  const firstRows = [...new Map(rows.toReversed().map((row) => [row.transfer_id, row])).values()].reverse();
  const dates = firstRows.map((row) => ownDateOf(row, parsed));
  const isPlausible = (index: number): boolean =>
    Number(dates[index]) <= (firstRows[index]?.asked_at ?? Date.now()) + 2 * DAY;
  let latest = 0;
  const values = firstRows.map((row, index) => {
    if (isPlausible(index)) latest = Math.max(latest, Number(dates[index]));
    const numbers = [isPlausible(index) ? Number(dates[index]) : latest, row.due_at ?? 0, index];
    const saved = sql`cast(${savedWithLocation(row, owner_id, locationHistory)} as text)`;
    return sql`(cast(${row.transfer_id} as text), ${saved}, ${sql.join(numbers.map((number) => sql.lit(number)))})`;
  });
  for (let start = 0; start < values.length; start += ROWS_PER_STATEMENT)
    await sql`with converted (transfer_id, saved, dated, first_due_at, place) as
        (values ${sql.join(values.slice(start, start + ROWS_PER_STATEMENT))})
      update run_files set saved = converted.saved, dated = converted.dated,
        first_due_at = converted.first_due_at, position = converted.place
      from converted where converted.transfer_id = run_files.transfer_id`.execute(db);
}

/** Guesses the kind of listing. A page's key is the hash of the link, and an episode's name starts with its date. */
function kindOf({ file, url, requested_name: name, options }: FileRow): string | null {
  if (url === null) return null;
  const [plain = '', query] = url.split('?');
  if ([url, plain].some((key) => file === `listed ${hashOf(` ${key}`)}`)) return 'page';
  if (url.startsWith('ftp')) return 'folder';
  const { date } = JSON.parse(options ?? '{}');
  if (date && name?.startsWith(`${new Date(date).toISOString().slice(0, 10)} `)) return 'feed';
  return name && plain.endsWith(`/${encodeURI(name)}`) ? (query ? 'page' : 'index') : null;
}

async function guessDocument(db: Db, { id, source_id, followed }: Schedule, rows: FileRow[]): Promise<void> {
  if (followed === null || source_id !== null) return;
  const listed = await sql`select 1 from run_files where schedule_id = ${id} and file like 'listed %' limit 1`.execute(
    db,
  );
  if (listed.rows.length === 0) return;
  const kind =
    rows
      .filter(({ file }) => file.startsWith('listed '))
      .map(kindOf)
      .findLast(Boolean) ?? null;
  const document = { link: followed, kind, isGuess: true, files: rows.filter(({ saved }) => saved).length };
  await sql`update schedules set document = ${JSON.stringify(document)} where id = ${id}`.execute(db);
}

/**
 * Schedules that do not follow their source stored sightings by name. Files in a folder whose path has a date start
 * settling again.
 */
async function convertSightings(db: Db, { id, settings }: Schedule): Promise<void> {
  const { follow, fromFolder = '' }: Settings = JSON.parse(settings);
  const { rows } = await sql<{ due_at: number; sightings: string }>`select due_at, sightings from runs
    where schedule_id = ${id} and sightings is not null`.execute(db);
  for (const { due_at, sightings } of rows) {
    const entries = Object.entries<{ stamp: string; since: number }>(JSON.parse(sightings)).map(
      ([name, { stamp, since }]) => [
        follow ? name : hashOf(`${fromFolder && `${fromFolder}/`}${name} ${stamp}`),
        since,
      ],
    );
    const converted = !follow && ANY_DATE.test(fromFolder) ? null : JSON.stringify(Object.fromEntries(entries));
    await sql`update runs set sightings = ${converted} where schedule_id = ${id} and due_at = ${due_at}`.execute(db);
  }
}

async function readLocationHistory(db: Db): Promise<LocationHistory> {
  const connections = await sql<{ id: string; settings: string; since: number | null }>`select id, settings,
    (select max(at) from audit
      where kind = 'connection' and action = 'changed' and subject = connections.name and detail like '%root%') as since
    from connections`.execute(db);
  const moves = await sql<{ at: number | null }>`select max(at) as at from audit
    where kind = 'schedule' and action = 'moved'`.execute(db);
  return {
    roots: new Map(
      connections.rows.map(({ id, settings, since }) => [id, { root: JSON.parse(settings).root, since: since ?? -1 }]),
    ),
    // The audit trail is kept for two years.
    ownersKnownSince: Math.max(moves.rows[0]?.at ?? 0, Date.now() - 730 * DAY),
  };
}

export async function up(db: Db, _dialect: Dialect): Promise<void> {
  await db.schema
    .createTable('schedule_failures')
    .addColumn('schedule_id', 'text', partOf('schedules'))
    .addColumn('cause', 'text', required)
    .addColumn('state', 'text', required)
    .addColumn('note', 'text')
    .addColumn('due_at', 'bigint', required)
    .addColumn('failed_at', 'bigint', required)
    .addColumn('transfer_id', 'text')
    .addPrimaryKeyConstraint('schedule_failures_key', ['schedule_id', 'cause'])
    .execute();
  const statements = [
    'alter table schedules add column document text',
    'alter table schedules add column outage text',
    'alter table schedules add column empty_alarm text',
    'alter table run_files add column first_due_at bigint not null default 0',
    'alter table run_files add column position integer not null default 0',
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);

  const locationHistory = await readLocationHistory(db);
  for (const schedule of (await sql<Schedule>`select * from schedules`.execute(db)).rows) {
    const { rows } = await sql<FileRow>`select transfer_id, file, runs.due_at, asked_at, saved, dated,
        seq, url, requested_name, options, destination_id
      from run_files
      left join runs on runs.schedule_id = run_files.schedule_id and runs.due_at = run_files.due_at
      left join transfers on transfers.id = transfer_id
      where run_files.schedule_id = ${schedule.id} and (saved is not null or run_files.status in ('open', 'failed'))
      order by runs.due_at nulls last, seq nulls first, file`.execute(db);
    await convertFiles(db, schedule, rows, locationHistory);
    await guessDocument(db, schedule, rows);
    await convertSightings(db, schedule);
  }
}

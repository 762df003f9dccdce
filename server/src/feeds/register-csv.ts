import {
  type Connection,
  type FeedSettings,
  type FieldProblem,
  feedSettingsSchema,
  InputError,
  joinPath,
  limits,
  Problem,
  parseInput,
  rowsIn,
} from '@towline/shared';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { Calendar } from '../model/calendar.ts';
import { readDueBy, readGrace } from './due-by.ts';
import { readList, readText } from './register-cells.ts';
import { COLUMNS, type Column } from './register-export.ts';

const MAX_COLUMNS = 256;
const MAX_ROWS_ABOVE_HEADER = 1000;
const MAX_CELL_LENGTH = 2000;
const PROBLEMS_IN_DETAIL = 3;
const REQUIRED_COLUMNS = ['feed', 'pattern', 'due_by'];
const YES = /^(y|yes|true|t|1|x|✓|j|ja|wahr|oui|vrai|s[ií]|verdadero)$/i;
const NO = /^(|n|no|false|f|0|-|nein|falsch|non|faux|falso)$/i;

type Cells = Partial<Record<Column, string>>;

interface Row {
  /** The row number that a spreadsheet would show. */
  number: number;
  cells: Cells;
  /** The reason why the row's cells cannot be matched to the header, if any. */
  fault?: string;
}

export interface ImportContext {
  /** The user's existing feeds. Their settings that are not in the sheet are kept. */
  existing: FeedSettings[];
  connections: Connection[];
  timezone: string | undefined;
  owner: string;
  now: number;
  /** Throws the error that saving the feed would throw. */
  check(settings: FeedSettings, before: FeedSettings | undefined): void;
}

function normalizeColumnTitle(cell: string): string {
  const title = cell
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, '_');
  return title === 'time_zone' ? 'timezone' : title;
}

function invalid(detail: string, errors?: FieldProblem[]): Problem {
  return new Problem('invalid_input', detail, errors);
}

/** A title may stand above the header. `below` reads the rows under the header one at a time. */
async function parseTable(
  text: string,
): Promise<{ header: string[]; headerNumber: number; below: Iterable<string[]>; delimiter: string }> {
  for (const delimiter of [',', ';', '\t', '|'] as const) {
    const rows = rowsIn(text, delimiter);
    for (let number = 1; number <= MAX_ROWS_ABOVE_HEADER; number += 1) {
      await yieldIfBusy();
      const { done, value: row } = rows.next();
      if (done) break;
      const titles = row.slice(0, MAX_COLUMNS).map(normalizeColumnTitle);
      if (REQUIRED_COLUMNS.every((title) => titles.includes(title)))
        return { header: row, headerNumber: number, below: rows, delimiter };
    }
  }
  throw invalid(`No header row was found. The header must have the columns ${REQUIRED_COLUMNS.join(', ')}.`);
}

/** Returns the rows below the header, and the names of the unknown columns that contain data. */
async function parseRows(text: string): Promise<{ rows: Row[]; ignoredColumns: string[] }> {
  const { header, headerNumber, below, delimiter } = await parseTable(text);
  if (header.slice(MAX_COLUMNS).some((cell) => cell.trim()))
    throw invalid(`The CSV file can have at most ${MAX_COLUMNS} columns.`);
  const titles = header.slice(0, MAX_COLUMNS).map(normalizeColumnTitle);
  const duplicateColumn = COLUMNS.find((title) => titles.indexOf(title) !== titles.lastIndexOf(title));
  if (duplicateColumn) throw invalid(`The header has the column ${duplicateColumn} twice.`);
  const knownColumns = COLUMNS.flatMap((title) =>
    titles.includes(title) ? { title, column: titles.indexOf(title) } : [],
  );

  const rows: Row[] = [];
  const ignored = new Set<number>();
  let number = headerNumber;
  for (const row of below) {
    await yieldIfBusy();
    number += 1;
    const filled = row.flatMap((cell, column) =>
      cell.trim() === '' || cell.trimStart().startsWith('```') ? [] : column,
    );
    if (
      filled.length === 0 ||
      knownColumns.every(({ title, column }) => normalizeColumnTitle(row[column] ?? '') === title)
    )
      continue;
    for (const column of filled)
      if (!knownColumns.some((knownColumn) => knownColumn.column === column)) ignored.add(column);
    rows.push({
      number,
      cells: Object.fromEntries(knownColumns.map(({ title, column }) => [title, readText(row[column] ?? '')])),
      ...(Number(filled.at(-1)) >= titles.length && {
        fault: `The row has more cells than the header. If a cell contains "${delimiter}", put the cell in double quotes.`,
      }),
    });
    if (rows.length > limits.feedsPerImport)
      throw invalid(`At most ${limits.feedsPerImport.toLocaleString('en')} expected files can be imported at once.`);
  }
  const ignoredColumns = [...ignored]
    .sort((a, b) => a - b)
    .map((column) => readText(header[column] ?? '').slice(0, 64) || `column ${column + 1}`);
  return { rows, ignoredColumns };
}

/**
 * Parses the `folder` cell. It holds a connection and folder such as `bank:out`, a folder in the user's home, or an
 * absolute path inside one of the user's server folders.
 */
function parseFolderCell(cell: string, connections: Connection[]): { connection: string | null; folder: string } {
  const namedConnection = connections
    .filter(({ name }) => cell.startsWith(`${name}:`))
    .sort((a, b) => b.name.length - a.name.length)[0];
  if (namedConnection)
    return {
      connection: namedConnection.name,
      folder: cell.slice(namedConnection.name.length + 1).replace(/^[\s/]+/, ''),
    };
  if (/^[^/\\{]{2,}:/.test(cell)) throw new InputError(`You have no connection named "${cell.split(':')[0]}".`);
  if (!/^\/+[^/]/.test(cell)) return { connection: null, folder: cell };
  const path = `${joinPath(cell)}/`;
  const [serverFolder] = connections
    .flatMap(({ type, name, root }) =>
      type === 'folder' ? { name, root: `${joinPath(String(root))}/`.replace(/^\//, '') } : [],
    )
    .filter(({ root }) => path.startsWith(root))
    .sort((a, b) => b.root.length - a.root.length);
  if (serverFolder) return { connection: serverFolder.name, folder: path.slice(serverFolder.root.length) };
  throw new InputError(
    `"${cell}" is an absolute path. For a folder on another server, add a connection and write CONNECTION:FOLDER. For a folder in your files, remove the first slash.`,
  );
}

/**
 * Builds a feed's settings from a row. An empty owner, grace, channels or timezone cell leaves that setting unchanged.
 */
function parseFeedRow(cells: Cells, before: FeedSettings | undefined, context: ImportContext): FeedSettings {
  const {
    feed: name = '',
    folder,
    pattern = '',
    due_by = '',
    business_days_only: days,
    contact,
    owner,
    grace,
    timezone,
    channels,
  } = cells;
  const oversizedCell = Object.entries(cells).find(([, cell]) => cell.length > MAX_CELL_LENGTH);
  if (oversizedCell)
    throw new InputError(`${oversizedCell[0]} is longer than ${MAX_CELL_LENGTH.toLocaleString('en')} characters.`);
  if (days !== undefined && !YES.test(days) && !NO.test(days))
    throw new InputError(`business_days_only is "${days}". Write yes or no.`);
  const timing = readDueBy(due_by);
  if (timezone && timing.timezone && timezone !== timing.timezone)
    throw new InputError(`due_by is in ${timing.timezone}, but timezone is ${timezone}.`);
  const staysWithoutZone = before && timing.every && !YES.test(days ?? '');
  const settings = parseInput(feedSettingsSchema, {
    owner: context.owner,
    ...before,
    name,
    pattern,
    ...timing,
    timezone: timing.timezone ?? (timezone || before?.timezone) ?? (staysWithoutZone ? undefined : context.timezone),
    ...(folder !== undefined && parseFolderCell(folder, context.connections)),
    ...(days !== undefined && { businessDaysOnly: YES.test(days) }),
    ...(contact !== undefined && { contact }),
    ...(owner && { owner }),
    ...(grace && { grace: readGrace(grace) }),
    ...(channels && { channels: readList(channels) }),
  });
  if (settings.cron) new Calendar(settings).firstAfter(context.now);
  context.check(settings, before);
  return settings;
}

/** Parses the feed register from CSV as spreadsheets save it. Throws a `Problem` that lists every invalid row. */
export async function readRegister(
  text: string,
  context: ImportContext,
): Promise<{ list: FeedSettings[]; ignoredColumns: string[] }> {
  if (text.includes('\ufffd'))
    throw invalid('This file is not encoded in UTF-8, so accented letters would be corrupted. Save it as "CSV UTF-8".');
  const { rows, ignoredColumns } = await parseRows(text);
  if (rows.length === 0) throw invalid('The file has no rows below the header.');

  const existing = new Map(context.existing.map((feed) => [feed.name, feed]));
  const feeds = new Map<string, FeedSettings>();
  const problems: { number: number; detail: string }[] = [];
  for (const { number, cells, fault } of rows) {
    await yieldIfBusy();
    try {
      if (fault) throw new InputError(fault);
      const feed = parseFeedRow(cells, existing.get(cells.feed ?? ''), context);
      if (JSON.stringify(feeds.get(feed.name) ?? feed) !== JSON.stringify(feed))
        throw new InputError(`"${feed.name}" also appears in an earlier row, with different values.`);
      feeds.set(feed.name, feed);
    } catch (error) {
      if (!(error instanceof InputError || error instanceof Problem)) throw error;
      problems.push({ number, detail: `Row ${number}: ${error.message}` });
    }
  }
  if (problems.length === 0) return { list: [...feeds.values()], ignoredColumns };
  const details = problems.slice(0, PROBLEMS_IN_DETAIL).map(({ detail }) => detail);
  const others = problems.slice(PROBLEMS_IN_DETAIL).map(({ number }) => `row ${number}`);
  throw invalid(
    ['Nothing was imported.', ...details, ...(others.length > 0 ? [`Also invalid: ${others.join(', ')}.`] : [])].join(
      ' ',
    ),
    problems.map(({ number, detail }) => ({ field: `row ${number}`, detail })),
  );
}

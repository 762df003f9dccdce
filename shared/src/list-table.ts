// Determines what the columns of a spreadsheet or report contain.
import { InputError } from './input-error.ts';
import {
  containsChecksum,
  containsLink,
  escapeSeparatorsInName,
  isOrContainsLink,
  LINK_BEGINNING,
  startsWithLink,
} from './list-line.ts';
import { type Delimiter, delimiterOf, type Row, rowAt } from './table-rows.ts';

const LINK_TITLE = /^(download[ _-]?)?(urls?|links?)$/i;
const SINGLE_COLUMN_TITLE = /^(download ?|\w{1,30}[_-])?(ur[il]|link|href|ftp)s?$/i;
/**
 * Selects the column with the files if several columns contain links. Reports of the European Nucleotide Archive list
 * the same reads in several formats.
 */
const PREFERRED_TITLE = /download|^fastq_ftp$/i;
const NAME_TITLE = /^(out|file[ _-]?name)$/i;
const FOLDER_TITLE = /^(dir|folder)$/i;
const CHECKSUM_WORD = String.raw`(?:checksum|hash|digest|(?:md5|sha-?\d+)(?:[ _-]?sum)?)`;
/**
 * The first group is the checksum's subject, such as `fastq` in `fastq_md5`. The second group is the rest of the title.
 */
const CHECKSUM_TITLE = new RegExp(
  String.raw`^(?:([a-z]+)[ _-])??(${CHECKSUM_WORD}(?:[ _-]?\(?(?:${CHECKSUM_WORD}|hex|value)\)?)?)$`,
  'i',
);
/** A column with such a title may contain values that are not checksums. */
const VAGUE_TITLE = /^(file[ _-])?(hash|digest)([ _-]?value)?$/i;
const KNOWN_TITLES = [LINK_TITLE, SINGLE_COLUMN_TITLE, NAME_TITLE, FOLDER_TITLE, CHECKSUM_TITLE, /(^|_)path$/i];
const NO_VALUE = /^(|-+|n\/?a|none|null)$/i;
const BEFORE_NEXT_LINK = new RegExp(`(?<![\\s;,|])([\\s;,|]+)(?=${LINK_BEGINNING})`, 'i');
const BEFORE_LINE_OF_LINK = new RegExp(String.raw`\n(?= *${LINK_BEGINNING})`, 'i');
const BEFORE_FURTHER_LIST = /(?<![\s;,|:=])[\s;,|]+(?=[a-z]{3,5}:\/\/)/i;
const MARKDOWN_LINK = /\[[^[\]]*\]\(([^\s()]*(?:\([^\s()]*\)[^\s()]*){0,9})\)/g;
/** Limits the length of a value that is copied for each link of a row. */
const MAX_SHARED_LENGTH = 2048;

export interface Table {
  header: string;
  /**
   * A header that selects the same columns regardless of the rows below it. It is stored with an invalid row, so that
   * the row can be parsed alone.
   */
  plainHeader: string;
  delimiter: Delimiter;
  titles: string[];
  link: number;
  name: number;
  folder: number;
  checksums: number[];
  /** The unused columns that a note has already mentioned. */
  reportedColumns: Set<number>;
  /** A note that tells the user which column was chosen, or null if the titles were unambiguous. */
  note: string | null;
}

function quoteTitles(titles: string[]): string {
  return titles
    .slice(0, 10)
    .map((title) => `"${title.slice(0, 40)}"`)
    .join(', ');
}

function columnsWhere(titles: string[], matches: (title: string, column: number) => boolean): number[] {
  return [...titles.keys()].filter((column) => matches(titles[column] ?? '', column));
}

function isChecksumOf(title: string, linkTitle: string): boolean {
  const match = CHECKSUM_TITLE.exec(title);
  const subject = match?.[1]?.toLowerCase();
  return match !== null && (!subject || subject === 'file' || subject === linkTitle.toLowerCase().split(/[ _-]/)[0]);
}

function checksumColumns(titles: string[], linkTitle: string): number[] {
  const columns = columnsWhere(titles, (title) => isChecksumOf(title, linkTitle)).slice(0, 8);
  const unambiguous = columns.filter((column) => !VAGUE_TITLE.test(titles[column] ?? ''));
  return unambiguous.length > 0 ? unambiguous : columns;
}

function plainTitles(titles: string[], link: number, checksums: number[]): string[] {
  return titles.map((title, column) => {
    if (column === link) return 'url';
    if (checksums.includes(column)) return title.replace(CHECKSUM_TITLE, '$2');
    if (LINK_TITLE.test(title) || isChecksumOf(title, 'url')) return `unused ${title}`;
    const oneLine = title.replace(/\s+/g, ' ');
    return /[,;|"]/.test(oneLine) ? `"${oneLine.replaceAll('"', '""')}"` : oneLine;
  });
}

/**
 * Whether a line that starts with # is a header rather than a comment. `linkColumns` are the columns that contain links
 * below that line.
 */
function fitsAsHeader(titles: string[], titledColumns: number[], linkColumns: number[]): boolean {
  if (titledColumns.length > 0) return titledColumns.some((column) => linkColumns.includes(column));
  if (titles[0] === '#') return !linkColumns.includes(0);
  return titles.some((title) => KNOWN_TITLES.some((pattern) => pattern.test(title)));
}

/**
 * Returns the columns that contain links in the rows below. The result is empty if the line is not the header of those
 * rows.
 */
function linkColumnsBelow(header: string, titles: string[], delimiter: Delimiter, below: string): number[] {
  const rows: string[][] = [];
  for (let start = 0; start < below.length; ) {
    const { cells, end } = rowAt(below, start, delimiter);
    if (cells.some((cell) => /[^\s:-]/.test(cell)) && (cells.length > 1 || containsLink(cells[0] ?? '')))
      rows.push(cells);
    start = end + 1;
  }
  const firstAt = rows.findIndex((cells) => cells.some(containsLink));
  const first = rows[firstAt];
  if (!first || first.length < 2 || first.length > titles.length) return [];
  // A sentence has a space after a comma, but a link that contains a comma does not.
  if (/[,;] /.test(header) && /[,;]/.test(delimiter) && !first.some((cell) => cell.startsWith(' '))) return [];
  const linked = new Set(rows.flatMap((cells) => columnsWhere(cells, startsWithLink)));
  const above = rows.slice(0, firstAt);
  const columns = columnsWhere(
    titles,
    (title, column) =>
      title !== '' && linked.has(column) && above.every((cells) => NO_VALUE.test(cells[column]?.trim() ?? '')),
  );
  return columns.some((column) => startsWithLink(first[column] ?? '')) ? columns : [];
}

function chooseColumn(titles: string[], columns: number[]): number {
  const titleOf = (column: number): string => titles[column] ?? '';
  const preferred = columns.filter((column) => PREFERRED_TITLE.test(titleOf(column)));
  const [chosen, other] = columns.length === 1 ? columns : preferred;
  if (chosen !== undefined && other === undefined) return chosen;
  throw new InputError(
    `This table has links in several columns: ${quoteTitles(columns.map(titleOf))}. Rename the column to download to "url", or delete the other columns.`,
  );
}

/** Whether the line is just the title of a single column of links. */
export function isLinkTitle(line: string): boolean {
  return SINGLE_COLUMN_TITLE.test(line.trim().replace(/^"|:?"?$/g, ''));
}

/**
 * Returns the table that this row is the header of, or null if the row is not a header. If no column has a title such
 * as `url`, the link column is found from the links in the text `below`. Throws if several columns could be meant.
 */
export function parseTableHeader(header: string, below: () => string): Table | null {
  const delimiter = delimiterOf(header);
  if (!delimiter || containsLink(header)) return null;
  const titles = rowAt(header, 0, delimiter).cells.map((cell) => cell.trim().replace(/^#+ *(?=.)|:$/g, ''));
  const titledColumns = columnsWhere(titles, (title) => LINK_TITLE.test(title));
  const isCertain = titledColumns.length > 0 && !/^\s*# *\w/.test(header);
  const linkColumns = isCertain ? titledColumns : linkColumnsBelow(header, titles, delimiter, below());
  if (linkColumns.length === 0 || (/^\s*#/.test(header) && !fitsAsHeader(titles, titledColumns, linkColumns)))
    return null;

  const titleOf = (column: number): string => titles[column] ?? '';
  const best = linkColumns.filter((column) => LINK_TITLE.test(titleOf(column)));
  const link =
    best.find((column) => PREFERRED_TITLE.test(titleOf(column))) ?? best[0] ?? chooseColumn(titles, linkColumns);
  const checksums = checksumColumns(titles, titleOf(link));
  const unused = linkColumns.filter((column) => column !== link);
  const note = `Links are read from the column ${quoteTitles([titleOf(link)])}.${unused.length > 0 ? ` Not used: ${quoteTitles(unused.map(titleOf))}.` : ''}`;
  return {
    header,
    plainHeader: plainTitles(titles, link, checksums).join(delimiter),
    delimiter,
    titles,
    link,
    name: titles.findLastIndex((title) => NAME_TITLE.test(title)),
    folder: titles.findLastIndex((title) => FOLDER_TITLE.test(title)),
    checksums,
    reportedColumns: new Set(unused),
    note: !isCertain || unused.length > 0 ? note : null,
  };
}

/**
 * Splits one line of a cell into links. A line that also contains other text is returned whole, to be parsed like a
 * line of a list.
 */
function linksInLine(text: string): string[] {
  const [first = '', ...rest] = text
    .replace(MARKDOWN_LINK, '$1')
    .replace(/<br ?\/?>/gi, ' ')
    .split(BEFORE_NEXT_LINK);
  const [hasQuery, hasScheme] = [first.includes('?'), first.includes('://')];
  const links = [first];
  for (let index = 0; index < rest.length; index += 2) {
    const [separator, next = ''] = [rest[index], rest[index + 1]];
    const isPart = (separator === ',' && hasQuery) || (hasScheme && !/^\w+:\/\//.test(next));
    links.push(isPart ? `${links.pop()}${separator}${next}` : next);
  }
  if (links.some((link) => /\s/.test(link))) return [escapeSeparatorsInName(text.replace(/\s+/g, ' '))];
  return links.map((link) => (/[,;][^,;]/.test(link) && /^\w/.test(link) ? `<${link}>` : link));
}

/** Returns the links in a cell, each in the form of a list line. */
function linksInCell(cell: string): string[] {
  const lines = startsWithLink(cell) ? cell.split(BEFORE_LINE_OF_LINK) : [cell];
  return lines.flatMap((line) => linksInLine(line.trim())).filter(Boolean);
}

/** Splits a cell into one value for each link of the row. */
function splitPerLink(count: number, cell: string, what: string, separator: RegExp): string[] {
  const values = count === 1 || cell === '' ? Array<string>(count).fill(cell) : cell.split(separator);
  if (values.length === count) return values.map((value) => value.trim());
  throw new InputError(
    `This row has ${count} links, but the number of ${what} is ${values.length}. Enter one for each link, in the same order.`,
  );
}

/** A single link to a checksum list applies to all links of the row. */
function checksumsFor(count: number, cell: string): string[] {
  if (!containsLink(cell)) return splitPerLink(count, cell, 'checksums', /[;,|\n]/.test(cell) ? /[;,|]\n?|\n/ : / +/);
  if (!BEFORE_FURTHER_LIST.test(cell)) return Array<string>(count).fill(cell);
  return splitPerLink(count, cell, 'checksums', BEFORE_FURTHER_LIST);
}

/** Converts each link of the row to lines in aria2's format: the link, followed by its options. */
export function entriesOfRow(table: Table, { cells, hasOpenQuote }: Row): string[][] {
  const cellAt = (column: number): string => cells[column]?.trim() ?? '';
  if (hasOpenQuote) throw new InputError('This row has an opening quote without a closing quote.');
  const endsInProse = ![table.link, table.name, table.folder].includes(table.titles.length - 1);
  const surplus = cells
    .slice(table.titles.length)
    .filter((cell) => cell.trim() && !(endsInProse && cell.startsWith(' ')));
  if (surplus.length > 0 && table.delimiter !== '\t')
    throw new InputError(
      `This row has more cells than the header. If a cell contains "${table.delimiter}", put the cell in double quotes.`,
    );
  if (!isOrContainsLink(cellAt(table.link))) throw new InputError('This row has no link in the link column.');

  const links = linksInCell(cellAt(table.link));
  // If there are several checksum columns, use the checksum with the most digits.
  const checksum = table.checksums
    .filter((column) => !VAGUE_TITLE.test(table.titles[column] ?? '') || containsChecksum(cellAt(column)))
    .map(cellAt)
    .reduce((a, b) => (b.length >= a.length ? b : a), '');
  const checksums = checksumsFor(links.length, checksum);
  const names = splitPerLink(links.length, cellAt(table.name), 'file names', /[;|]\n?|\n/);
  const dir = cellAt(table.folder);
  if (links.length > 1 && Math.max(dir.length, checksums[0]?.length ?? 0) > MAX_SHARED_LENGTH)
    throw new InputError('The folder or checksum in this row is too long to be shared by several links.');
  if ([dir, ...names].some((value) => value.includes('\n')))
    throw new InputError('The file name or the folder in this row has a line break.');
  return links.map((link, index) => {
    const options = Object.entries({ out: names[index], dir, checksum: checksums[index]?.replaceAll('\n', ' ') });
    return [link, ...options.flatMap(([option, value]) => (value ? ` ${option}=${value}` : []))];
  });
}

/**
 * Returns notes about unused links and checksums in the row's other cells. Each such column is mentioned once, and is
 * then added to `table.reportedColumns`.
 */
export function notesForRow(table: Table, { cells }: Row): string[] {
  const used = [table.link, table.name, table.folder, ...table.checksums];
  const columns: string[] = [];
  let hasStrayLink = false;
  for (const [column, cell] of cells.entries()) {
    if (used.includes(column)) continue;
    const [title, hasLink] = [table.titles[column], containsLink(cell)];
    if (hasLink && (!title || cell.includes('\n') || !startsWithLink(cell))) hasStrayLink = true;
    else if ((hasLink || containsChecksum(cell)) && !table.reportedColumns.has(column)) {
      table.reportedColumns.add(column);
      columns.push(title || `column ${column + 1}`);
    }
  }
  return [
    ...(hasStrayLink ? ['A link in another cell of this row is skipped.'] : []),
    ...(columns.length > 0
      ? [`The links or checksums under ${quoteTitles(columns)} are ignored in this row and the following rows.`]
      : []),
  ];
}

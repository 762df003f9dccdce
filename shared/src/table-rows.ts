// Parses a table one row at a time, because a list can switch between tables, links and commands, and the caller needs
// each row's source text.

export type Delimiter = '\t' | ';' | ',' | '|';

export interface Row {
  cells: string[];
  /** The position in the text at which the row's last line ends. */
  end: number;
  hasOpenQuote: boolean;
}

/**
 * Quotes are special only around a whole cell. Any other quote is a literal character, so that it cannot swallow the
 * following rows.
 */
function cellPattern(delimiter: Delimiter): RegExp {
  return new RegExp(` *"([^"]*(?:""[^"]*){0,9999})" *(?![^${delimiter}\\n])|([^${delimiter}\\n]*)`, 'y');
}

const CELLS = { '\t': cellPattern('\t'), ';': cellPattern(';'), ',': cellPattern(','), '|': cellPattern('|') };

/**
 * Returns the delimiter that occurs most often in the line, outside quotes. A tab takes precedence over commas and
 * semicolons, because nobody types a tab into a cell.
 */
export function delimiterOf(line: string): Delimiter | null {
  const bare = line.replace(/"[^"]*("|$)/g, '');
  if (bare.trimStart().startsWith('|')) return '|';
  if (bare.includes('\t')) return '\t';
  if (!/[,;]/.test(bare)) return bare.includes('|') ? '|' : null;
  return bare.replaceAll(';', '').length <= bare.replaceAll(',', '').length ? ';' : ',';
}

/** Parses the row that starts at `start`. The text must use LF line endings. Cells keep their surrounding spaces. */
export function rowAt(text: string, start: number, delimiter: Delimiter): Row {
  const cell = CELLS[delimiter];
  const row: Row = { cells: [], end: start - 1, hasOpenQuote: false };
  do {
    cell.lastIndex = row.end + 1;
    const [, quoted, bare = ''] = cell.exec(text) ?? [];
    row.cells.push(quoted?.replaceAll('""', '"') ?? bare);
    row.hasOpenQuote ||= /^ *"[^"]+$/.test(bare);
    row.end = cell.lastIndex;
  } while (text[row.end] === delimiter);
  return row;
}

/** The cells of each row of a text that is one table. */
export function* rowsIn(table: string, delimiter: Delimiter): Generator<string[]> {
  const text = table.replace(/\r\n?/g, '\n');
  for (let start = 0; start < text.length; ) {
    const { cells, end } = rowAt(text, start, delimiter);
    yield cells;
    start = end + 1;
  }
}

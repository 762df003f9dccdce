// Reads one row at a time, since a list can change between table, links and commands, and each row must know its text.

export type Delimiter = '\t' | ';' | ',' | '|';

export interface Row {
  cells: string[];
  /** Where its last line ends in the text. */
  end: number;
  hasOpenQuote: boolean;
}

/** A quote counts only around a whole cell. Any other is a character, so that it cannot swallow the rows below. */
function cellPattern(delimiter: Delimiter): RegExp {
  return new RegExp(` *"([^"]*(?:""[^"]*){0,9999})" *(?![^${delimiter}\\n])|([^${delimiter}\\n]*)`, 'y');
}

const CELLS = { '\t': cellPattern('\t'), ';': cellPattern(';'), ',': cellPattern(','), '|': cellPattern('|') };

/** The one that the line has most of, outside quotes. A tab always wins, since no cell is typed with one. */
export function delimiterOf(line: string): Delimiter | null {
  const bare = line.replace(/"[^"]*("|$)/g, '');
  if (bare.trimStart().startsWith('|')) return '|';
  if (bare.includes('\t')) return '\t';
  if (!/[,;]/.test(bare)) return bare.includes('|') ? '|' : null;
  return bare.replaceAll(';', '').length <= bare.replaceAll(',', '').length ? ';' : ',';
}

/** The row that begins at `start`, in a text whose lines end in \n. Cells keep the blanks around them. */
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

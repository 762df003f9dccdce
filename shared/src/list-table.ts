import { dsvFormat } from 'd3-dsv';

const LINK_TITLE = /^(download[ _-]?)?(urls?|links?)$/i;
const OPTION_OF_TITLE: [RegExp, string][] = [
  [/^(out|file[ _-]?name)$/i, 'out'],
  [/^(dir|folder)$/i, 'dir'],
  [/^(checksum|md5|sha-?\d+)$/i, 'checksum'],
];

/** Turns a row into its link, followed by its options as aria2 writes them. */
export type RowReader = (row: string) => string[];

/** If this line is a spreadsheet's header with a column of links, the way to read the rows under it. */
export function tableUnder(header: string): RowReader | null {
  if (!/url|link/i.test(header) || /https?:/i.test(header)) return null;
  const format = dsvFormat(/[\t;,]/.exec(header)?.[0] ?? '\t');
  const cellsOf = (line: string): string[] => format.parseRows(line)[0]?.map((cell) => cell.trim()) ?? [];
  const titles = cellsOf(header);
  const linkColumn = titles.findIndex((title) => LINK_TITLE.test(title.replace(/:$/, '')));
  if (linkColumn < 0) return null;
  if (titles.length === 1) return (row) => [row];
  const options = titles.map((title) => OPTION_OF_TITLE.find(([pattern]) => pattern.test(title))?.[1]);
  return (row) => {
    const cells = cellsOf(row);
    return [
      cells[linkColumn] ?? '',
      ...cells.flatMap((cell, column) => (cell && options[column] ? ` ${options[column]}=${cell}` : [])),
    ];
  };
}

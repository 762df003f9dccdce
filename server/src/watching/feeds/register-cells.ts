// How text and lists are written into the register's cells, and read back.

/** A spreadsheet would run such a cell as a formula, or turn it into a number, a date or a truth value. */
const CONVERTED_BY_SPREADSHEETS = /^(?:[=+\-@]|\.?\d[\d.,:/ e%+-]*$|(?:true|false)$)/i;
const LIST_ITEM = /\s*(?:"((?:[^"]|"")*)"\s*(?=[,;]|$)|([^,;]+))/g;

function tidied(cell: string): string {
  return cell.replace(/\s+/g, ' ').trim();
}

function needsApostrophe(text: string): boolean {
  return CONVERTED_BY_SPREADSHEETS.test(text.replace(/^'+/, '')) || tidied(text) !== text;
}

/** An apostrophe marks text that must stay exactly as it is. */
export function writeText(text: string): string {
  return needsApostrophe(text) ? `'${text}` : text;
}

export function readText(cell: string): string {
  const text = cell.trim();
  return text.startsWith("'") && needsApostrophe(text.slice(1)) ? text.slice(1) : tidied(text);
}

function inQuotes(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

export function writeRow(cells: string[]): string {
  return cells.map((cell) => (/[,"\r\n]/.test(cell) ? inQuotes(cell) : cell)).join(',');
}

/** A name that contains a separator is put in double quotes. */
export function writeList(names: string[]): string {
  return names.map((name) => (/[,;"]/.test(name) ? inQuotes(name) : name)).join(', ');
}

export function readList(cell: string): string[] {
  return [...cell.matchAll(LIST_ITEM)].flatMap(
    ([, quoted, bare]) => quoted?.replaceAll('""', '"') || bare?.trim() || [],
  );
}

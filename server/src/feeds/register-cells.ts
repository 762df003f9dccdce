// Writes text and lists into the cells of the feed register CSV, and reads them back.

/** Matches cells that a spreadsheet would run as a formula, or convert to a number, a date or a boolean. */
const CONVERTED_BY_SPREADSHEETS = /^(?:[=+\-@]|\.?\d[\d.,:/ e%+-]*$|(?:true|false)$)/i;
const LIST_ITEM = /\s*(?:"((?:[^"]|"")*)"\s*(?=[,;]|$)|([^,;]+))/g;

function normalizeWhitespace(cell: string): string {
  return cell.replace(/\s+/g, ' ').trim();
}

function needsApostrophe(text: string): boolean {
  return CONVERTED_BY_SPREADSHEETS.test(text.replace(/^'+/, '')) || normalizeWhitespace(text) !== text;
}

/** Prefixes an apostrophe to text that a spreadsheet or `readText` would otherwise change. */
export function writeText(text: string): string {
  return needsApostrophe(text) ? `'${text}` : text;
}

export function readText(cell: string): string {
  const text = cell.trim();
  return text.startsWith("'") && needsApostrophe(text.slice(1)) ? text.slice(1) : normalizeWhitespace(text);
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

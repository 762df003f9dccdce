import { isDownloadCommand, type ParsedRequest, readDownloadCommand } from './download-command.ts';
import { InputError } from './input-error.ts';
import { limits } from './limits.ts';
import { originOf, readLink, SCHEME } from './link.ts';
import { type LineNote, type ListEntry, type ListLine, OPTION, splitIntoEntries } from './list-entries.ts';
import { containsLink, extractLinkFromLine, noteForLine } from './list-line.ts';
import { addHeader, withLogin } from './request-parts.ts';
import { type TransferRequestInput, transferRequestSchema } from './transfer-request.ts';

export type { LineNote };

export interface LineProblem extends LineNote {
  /** The text of the entry that has the problem. */
  entry: string;
}

export interface LinkList {
  requests: TransferRequestInput[];
  /** The source text of each request. */
  entries: string[];
  problems: LineProblem[];
  /** Notes about valid lines that were ignored in whole or in part, sorted by line number. */
  notes: LineNote[];
  /** The number of entries that were dropped because they repeat an earlier entry. */
  repeats: number;
}

/** aria2 options that are ignored, because Towline manages these settings itself. */
const IGNORED_OPTION =
  /^(split|min-split-size|max-connection-per-server|continue|max-tries|retry-wait|(connect-)?timeout|auto-file-renaming|allow-overwrite|file-allocation|check-integrity|gid)$/;
const FIELD_OF_OPTION: Record<string, string> = { out: 'name', dir: 'folder', checksum: 'checksum', header: 'headers' };

class LineError extends InputError {
  constructor(
    readonly line: ListLine,
    message: string,
  ) {
    super(message);
  }
}

function withLineErrors<T>(line: ListLine, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof InputError ? new LineError(line, error.message) : error;
  }
}

function withOptions(url: string, lines: ListLine[]): TransferRequestInput {
  const values = new Map<string, string>();
  const headers: Record<string, string> = {};
  for (const line of lines) {
    const [, option = '', value = ''] = OPTION.exec(line.text) ?? [];
    if (option === 'header') withLineErrors(line, () => addHeader(headers, value));
    else if (option === 'referer' || option === 'user-agent') addHeader(headers, `${option}: ${value}`);
    else if (['out', 'dir', 'checksum', 'http-user', 'http-passwd'].includes(option)) values.set(option, value.trim());
    else if (!IGNORED_OPTION.test(option))
      throw new LineError(line, `"${option}=" is not a supported option. Use out, dir, checksum or header.`);
  }
  const out = values.get('out')?.split(/[/\\]/) ?? [];
  const name = out.pop();
  const folder = [values.get('dir') ?? [], out].flat().join('/');
  const [user, checksum] = [values.get('http-user'), values.get('checksum')];
  return {
    url: user ? withLogin(url, `${user}:${values.get('http-passwd') ?? ''}`) : url,
    ...(name && { name }),
    ...(folder && { folder }),
    ...(checksum && { checksum }),
    ...(Object.keys(headers).length > 0 && { headers }),
  };
}

function readLinkEntry([first, ...options]: ListEntry['lines']): ParsedRequest {
  if (OPTION.test(first.text) && !new RegExp(SCHEME, 'i').test(first.text))
    throw new LineError(first, 'This option must follow a link.');
  if (first.text.length > 2 * limits.urlLength)
    throw new LineError(first, `A link can be at most ${limits.urlLength.toLocaleString('en')} characters long.`);
  // Tab-separated links are mirrors of one file only in aria2's format, which is recognized by its option lines.
  const [primary = '', ...others] = options.length > 0 ? first.text.trim().split('\t') : [first.text];
  // A # after a space is part of the file name, and does not start a fragment.
  const extractUrl = (text: string): string => extractLinkFromLine(text).replaceAll(' #', ' %23');
  const mirrors = others.filter(containsLink).map(extractUrl);
  return {
    request: { ...withOptions(extractUrl(primary), options), ...(mirrors.length > 0 && { mirrors }) },
    note: noteForLine(primary, extractLinkFromLine(primary)),
  };
}

function readEntry({ lines, fault }: ListEntry): ParsedRequest {
  const [first, ...rest] = lines;
  if (fault) throw new LineError(first, fault);
  const { request, note } = isDownloadCommand(first.text)
    ? readDownloadCommand(lines.map(({ text }) => text.trimEnd()).join('\n'))
    : readLinkEntry(lines);
  const parsed = transferRequestSchema.safeParse(request);
  if (parsed.success) return { request: { ...request, url: parsed.data.url.href }, note };
  const [issue] = parsed.error.issues;
  const invalidLine = rest.find(({ text }) => FIELD_OF_OPTION[OPTION.exec(text)?.[1] ?? ''] === issue?.path[0]);
  throw new LineError(invalidLine ?? first, issue?.message ?? '');
}

export function listTooLargeError(label: string): InputError {
  return new InputError(`${label} is larger than the limit for a list (${limits.listLength / 2 ** 20} MiB).`);
}

/**
 * Reads a list of links in the common formats: one link per line, a spreadsheet, aria2's input format, or curl and wget
 * commands. Throws only if the list is too long.
 */
export function readLinkList(text: string): LinkList {
  if (text.length > limits.listLength)
    throw new InputError(
      `A list can be at most ${limits.listLength / 2 ** 20} MiB. Check that this is a list of links.`,
    );
  const { entries, notes } = splitIntoEntries(text.toWellFormed());
  if (entries.length > limits.batchItems) {
    throw new InputError(
      `A list can have at most ${limits.batchItems.toLocaleString('en')} links, but this list has ${entries.length.toLocaleString('en')}.`,
    );
  }
  const requests = new Map<string, { request: TransferRequestInput; entry: string; line: number }>();
  const problems: LineProblem[] = [];
  for (const parsedEntry of entries) {
    const [entry, line] = [parsedEntry.lines.map(({ text }) => text).join('\n'), parsedEntry.lines[0].number];
    try {
      const { request, note } = readEntry(parsedEntry);
      const key = JSON.stringify(request);
      const earlier = requests.get(key);
      const message = earlier ? `This is a duplicate of line ${earlier.line} and is skipped.` : note;
      if (message) notes.push({ line, message });
      if (!earlier) requests.set(key, { request, entry, line });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push({ line: error instanceof LineError ? error.line.number : line, message: error.message, entry });
    }
  }
  const validEntries = [...requests.values()];
  return {
    requests: validEntries.map(({ request }) => request),
    entries: validEntries.map(({ entry }) => entry),
    problems,
    notes: notes.sort((a, b) => a.line - b.line),
    repeats: entries.length - problems.length - requests.size,
  };
}

/**
 * Applies the options chosen for a whole list. A line's own folder is placed inside the list's folder, and the line's
 * other options take precedence.
 */
export function withDefaults(
  requests: TransferRequestInput[],
  defaults: Omit<TransferRequestInput, 'url'>,
): TransferRequestInput[] {
  const hasHeaders = Object.keys(defaults.headers ?? {}).length > 0;
  if (hasHeaders && new Set(requests.map(({ url }) => originOf(readLink(url)))).size > 1) {
    throw new InputError(
      'These links are on different sites, but the headers can be sent to only one site. Add the links separately, or use header= lines.',
    );
  }
  return requests.map((request) => ({
    ...defaults,
    ...request,
    folder: [defaults.folder, request.folder].filter(Boolean).join('/') || undefined,
    headers: hasHeaders ? { ...defaults.headers, ...request.headers } : request.headers,
  }));
}

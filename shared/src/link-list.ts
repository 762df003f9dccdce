import { addHeader, isCurlCommand, readCurlCommand, withLogin } from './curl-command.ts';
import { InputError } from './input-error.ts';
import { limits } from './limits.ts';
import { readLink } from './link.ts';
import { linkInLine } from './list-line.ts';
import { type RowReader, tableUnder } from './list-table.ts';
import { type TransferRequestInput, transferRequestSchema } from './transfer-request.ts';

export interface LineProblem {
  /** Counted from 1. */
  line: number;
  message: string;
  /** The text of the entry that it belongs to. */
  entry: string;
}

export interface LinkList {
  requests: TransferRequestInput[];
  /** The text that each request was read from. */
  entries: string[];
  problems: LineProblem[];
  /** Lines that only repeat an earlier one, and are left out. */
  repeats: number;
}

interface Line {
  number: number;
  text: string;
}

const COMMENT_OR_BLANK = /^(#|\/\/\s|\/\/$|;(?!.*[,;]|"?http)|```|[-=_*,;"\s]*$)/;
const OPTION = /^\s*([a-z][a-z-]*)\s*=(.*)$/s;
const CONTINUES = /[\\^`]\s*$/;
/** aria2's options for what Towline decides by itself. */
const NEEDLESS_OPTION =
  /^(split|min-split-size|max-connection-per-server|continue|max-tries|retry-wait|(connect-)?timeout|auto-file-renaming|allow-overwrite|file-allocation|check-integrity|gid)$/;
const FIELD_OF_OPTION: Record<string, string> = { out: 'name', dir: 'folder', checksum: 'checksum', header: 'headers' };

class LineError extends InputError {
  constructor(
    readonly line: Line,
    message: string,
  ) {
    super(message);
  }
}

/** A link's line with the lines that belong to it: its options, or the rest of a cURL command. */
function groupLines(text: string): Line[][] {
  const groups: Line[][] = [];
  let readRow: RowReader = (row) => [row];
  let hasSeenLink = false;
  let isCommand = false;
  let continuesCommand = false;
  for (const [index, raw] of text.split(/\r\n|[\r\n\u2028]/).entries()) {
    const line = { number: index + 1, text: raw.replace(/[\ufeff\u200b]/g, '').replaceAll('\u00a0', ' ') };
    const group = groups.at(-1);
    if (!continuesCommand && COMMENT_OR_BLANK.test(line.text.trimStart())) continue;
    const table = hasSeenLink ? null : tableUnder(line.text);
    hasSeenLink ||= /https?:/i.test(line.text);
    if (table) {
      // Whatever stands above a header is the sheet's title.
      groups.length = 0;
      readRow = table;
    } else if (group && (continuesCommand || OPTION.test(line.text))) group.push(line);
    else {
      const parts = readRow(line.text);
      groups.push(parts.map((part) => ({ ...line, text: part })));
      isCommand = isCurlCommand(parts[0] ?? '');
    }
    continuesCommand = isCommand && CONTINUES.test(groups.at(-1)?.at(-1)?.text ?? '');
  }
  return groups;
}

function onLine<T>(line: Line, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof InputError ? new LineError(line, error.message) : error;
  }
}

function withOptions(url: string, lines: Line[]): TransferRequestInput {
  const values = new Map<string, string>();
  const headers: Record<string, string> = {};
  for (const line of lines) {
    const [, option = '', value = ''] = OPTION.exec(line.text) ?? [];
    if (option === 'header') onLine(line, () => addHeader(headers, value));
    else if (option === 'referer' || option === 'user-agent') addHeader(headers, `${option}: ${value}`);
    else if (['out', 'dir', 'checksum', 'http-user', 'http-passwd'].includes(option)) values.set(option, value.trim());
    else if (!NEEDLESS_OPTION.test(option))
      throw new LineError(
        line,
        `"${option}=" is not an option that Towline knows. It knows out, dir, checksum and header.`,
      );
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

function readGroup([first, ...rest]: Line[]): TransferRequestInput {
  if (!first) throw new Error('A group has at least one line.');
  if (OPTION.test(first.text) && !/https?:/i.test(first.text))
    throw new LineError(first, 'This option has no link before it.');
  if (!isCurlCommand(first.text) && first.text.length > 2 * limits.urlLength)
    throw new LineError(first, `A link can be at most ${limits.urlLength.toLocaleString('en')} characters long.`);

  const request = isCurlCommand(first.text)
    ? readCurlCommand([first, ...rest].map(({ text }) => text.trimEnd()).join('\n'))
    : // Only in aria2's format, which the options show, are links with tabs between them mirrors of one file.
      withOptions(linkInLine(rest.length > 0 ? first.text.trim().replace(/\t.*/s, '') : first.text), rest);
  const parsed = transferRequestSchema.safeParse(request);
  if (parsed.success) return { ...request, url: parsed.data.url.href };
  const [issue] = parsed.error.issues;
  const culprit = rest.find(({ text }) => FIELD_OF_OPTION[OPTION.exec(text)?.[1] ?? ''] === issue?.path[0]);
  throw new LineError(culprit ?? first, issue?.message ?? '');
}

export function listTooLarge(label: string): InputError {
  return new InputError(`${label} is larger than a list may be (${limits.listLength / 2 ** 20} MiB).`);
}

/** Reads links as people keep them: one a line, in a spreadsheet, in aria2's input format, or as cURL commands. Throws only if it is too long. */
export function readLinkList(text: string): LinkList {
  if (text.length > limits.listLength)
    throw new InputError(`A list can be at most ${limits.listLength / 2 ** 20} MiB. Is this really a list of links?`);
  const groups = groupLines(text.toWellFormed());
  if (groups.length > limits.batchItems) {
    throw new InputError(
      `A list can have at most ${limits.batchItems.toLocaleString('en')} links, and this has ${groups.length.toLocaleString('en')}.`,
    );
  }
  const requests = new Map<string, { request: TransferRequestInput; entry: string }>();
  const problems: LineProblem[] = [];
  for (const group of groups) {
    const entry = group.map((line) => line.text).join('\n');
    try {
      const request = readGroup(group);
      requests.set(JSON.stringify(request), { request, entry });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push({
        line: (error instanceof LineError ? error.line : group[0])?.number ?? 0,
        message: error.message,
        entry,
      });
    }
  }
  const good = [...requests.values()];
  return {
    requests: good.map(({ request }) => request),
    entries: good.map(({ entry }) => entry),
    problems,
    repeats: groups.length - problems.length - requests.size,
  };
}

/** Applies what was chosen for a whole list. A line's own folder goes inside the list's, and its other options win. */
export function withDefaults(
  requests: TransferRequestInput[],
  defaults: Omit<TransferRequestInput, 'url'>,
): TransferRequestInput[] {
  const hasHeaders = Object.keys(defaults.headers ?? {}).length > 0;
  if (hasHeaders && new Set(requests.map(({ url }) => readLink(url).origin)).size > 1) {
    throw new InputError(
      'These links are on different sites, and headers are meant for one. Send them separately, or use header= lines.',
    );
  }
  return requests.map((request) => ({
    ...defaults,
    ...request,
    folder: [defaults.folder, request.folder].filter(Boolean).join('/') || undefined,
    headers: hasHeaders ? { ...defaults.headers, ...request.headers } : request.headers,
  }));
}

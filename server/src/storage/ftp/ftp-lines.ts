// Fetches the lines of a folder's listing, using the best command that the server supports.

import type { ChunkStream } from '../../lib/bytes.ts';
import { TimeSlice } from '../../lib/time-slice.ts';
import { fallbackIfRejected, isRemoteRejection, RemoteRejectionError } from '../../model/transfer-error.ts';
import { ListingLimit } from '../remote/listing-builder.ts';
import { type Command, formatReply, splitLines } from './ftp-control.ts';
import { isTotalLine, type LineResult, type ListingLine, parseListLine, parseMlsdLine } from './ftp-listing.ts';
import type { FtpSession } from './ftp-session.ts';

const LINE_FEED = 0x0a;
/** Anything beyond this length counts as part of the name, for the listing's limit. */
const MAX_DETAILS_LENGTH = 512;
const QUOTE_LIMITS = { lines: 100, length: 120 };
/** Matches replies such as Pure-FTPd's "226 Output truncated to 10000 matches". */
const TRUNCATED = /\b(output|list|listing|results?) (\w+ ){0,2}truncated\b/i;

export interface ListingLines {
  /** The parsed lines that passed the caller's filter. */
  listed: ListingLine[];
  /** The total number of parsed lines. */
  count: number;
  /** The start of each unreadable line. Only the first few are kept. The rest are empty strings. */
  unreadable: string[];
  /** The last line, if it has no line ending. Some servers omit the ending, but the line may also be truncated. */
  unterminated: ListingLine | null;
  sawEnd: boolean;
}

function emptyLines(): ListingLines {
  return { listed: [], count: 0, unreadable: [], unterminated: null, sawEnd: true };
}

export function isComplete({ sawEnd, unterminated, unreadable }: ListingLines): boolean {
  return sawEnd && !unterminated && unreadable.length === 0;
}

interface LinesRequest {
  action: string;
  isWanted?(listed: ListingLine): boolean;
}

async function readLines(
  session: FtpSession,
  command: Command,
  { action, isWanted = () => true }: LinesRequest,
  signal: AbortSignal,
): Promise<ListingLines> {
  const { data } = await session.transfer(action, command, signal);
  const [lines, limit, slice] = [emptyLines(), new ListingLimit(), new TimeSlice()];
  const readLine = command[0] === 'MLSD' ? parseMlsdLine : parseListLine;
  let lastByte = LINE_FEED;
  async function* received(): ChunkStream {
    for await (const chunks of data.receive(signal)) {
      lastByte = chunks.at(-1)?.at(-1) ?? lastByte;
      yield chunks;
    }
  }

  let [line, last]: [string | null, LineResult] = [null, null];
  for await (const bytes of splitLines(received(), session.host)) {
    await slice.next();
    const isFirst: boolean = line === null;
    line = bytes.toString('latin1');
    last = line === '' || (isFirst && isTotalLine(line)) ? null : readLine(line);
    if (last === 'unreadable') {
      limit.count(line.length);
      lines.unreadable.push(
        lines.unreadable.length < QUOTE_LIMITS.lines ? bytes.toString('utf8', 0, QUOTE_LIMITS.length) : '',
      );
    } else if (last) {
      limit.count(Math.max(last.text.length, line.length - MAX_DETAILS_LENGTH));
      lines.count += 1;
      if (isWanted(last)) lines.listed.push(last);
    } else if (line.length > MAX_DETAILS_LENGTH) limit.count(line.length);
    else limit.ignore();
  }

  const end = await data.waitForConfirmation(signal);
  // vsftpd ends the listing with this text if it is not allowed to read the folder.
  if (/failed to open/i.test(end.text))
    throw new RemoteRejectionError(
      'permanent',
      'remote_error',
      `${session.host} refused to ${action}: ${formatReply(end)}`,
    );
  lines.sawEnd = !TRUNCATED.test(end.text);
  if (lastByte === LINE_FEED) return lines;
  if (last && last !== 'unreadable') return { ...lines, unterminated: last };
  // An unterminated `..` or "total 0" line is a valid end only for an empty folder.
  return { ...lines, sawEnd: lines.sawEnd && lines.count === 0 && /^[^ ]+ 0$| \.\.$/.test(line ?? '') };
}

/** Lists the session's current folder. */
export async function fetchFolderLines(
  session: FtpSession,
  request: LinesRequest,
  signal: AbortSignal,
): Promise<ListingLines> {
  const read = (...command: Command): Promise<ListingLines> => readLines(session, command, request, signal);
  const mlsdLines = session.supports('MLST') && (await read('MLSD').catch(fallbackIfRejected(null)));
  if (mlsdLines) return mlsdLines;
  // Without this option, most servers hide names that start with a dot. Some refuse the option or treat it as a file
  // name.
  const linesWithHidden = await read('LIST', '-a').catch(fallbackIfRejected(null));
  if (linesWithHidden && (linesWithHidden.count > 0 || !linesWithHidden.sawEnd)) return linesWithHidden;
  const plain = await read('LIST').catch((error: unknown) => {
    if (isRemoteRejection(error) && /\bno files found\b/i.test(error.message)) return emptyLines();
    throw error;
  });
  // An unreadable line in the `LIST -a` output may be a hidden file, unless it is just an error about the option.
  const hidden =
    plain.unreadable.length === 0 && linesWithHidden?.unreadable.filter((text) => !/(^|[ "'])-a\b/.test(text));
  return hidden ? { ...plain, unreadable: hidden } : plain;
}

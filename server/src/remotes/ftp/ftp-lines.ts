// Fetches the lines of a folder's listing, with the best command that the server takes.

import { ifRefused, isRefusal, Refusal } from '../../core/transfer-error.ts';
import type { ChunkStream } from '../../lib/bytes.ts';
import { TimeSlice } from '../../lib/time-slice.ts';
import { ListingLimit } from '../common/listing-builder.ts';
import { type Command, linesOf, quoted } from './ftp-control.ts';
import { isTotalLine, type LineResult, type Listed, readHumanLine, readMachineLine } from './ftp-listing.ts';
import type { FtpSession } from './ftp-session.ts';

const LINE_FEED = 0x0a;
/** Anything more in a line counts as part of its name. */
const MAX_DETAILS_LENGTH = 512;
const QUOTED = { lines: 100, length: 120 };
/** Such as Pure-FTPd's "226 Output truncated to 10000 matches". */
const TRUNCATED = /\b(output|list|listing|results?) (\w+ ){0,2}truncated\b/i;

export interface Lines {
  /** The readable lines that the caller wanted. */
  listed: Listed[];
  /** The number of all readable lines. */
  count: number;
  /** The start of each unreadable line. Only the first few are kept, and the others are empty. */
  unreadable: string[];
  /** The last line, if it has no line end. Some servers omit that, but the line may also have been cut. */
  unterminated: Listed | null;
  sawEnd: boolean;
}

function noLines(): Lines {
  return { listed: [], count: 0, unreadable: [], unterminated: null, sawEnd: true };
}

export function isComplete({ sawEnd, unterminated, unreadable }: Lines): boolean {
  return sawEnd && !unterminated && unreadable.length === 0;
}

interface LinesRequest {
  doing: string;
  isWanted?(listed: Listed): boolean;
}

async function readLines(
  session: FtpSession,
  command: Command,
  { doing, isWanted = () => true }: LinesRequest,
  signal: AbortSignal,
): Promise<Lines> {
  const { data } = await session.transfer(doing, command, signal);
  const [lines, limit, slice] = [noLines(), new ListingLimit(), new TimeSlice()];
  const readLine = command[0] === 'MLSD' ? readMachineLine : readHumanLine;
  let lastByte = LINE_FEED;
  async function* received(): ChunkStream {
    for await (const chunks of data.receive(signal)) {
      lastByte = chunks.at(-1)?.at(-1) ?? lastByte;
      yield chunks;
    }
  }

  let [line, last]: [string | null, LineResult] = [null, null];
  for await (const bytes of linesOf(received(), session.host)) {
    await slice.next();
    const isFirst: boolean = line === null;
    line = bytes.toString('latin1');
    last = line === '' || (isFirst && isTotalLine(line)) ? null : readLine(line);
    if (last === 'unreadable') {
      limit.count(line.length);
      lines.unreadable.push(lines.unreadable.length < QUOTED.lines ? bytes.toString('utf8', 0, QUOTED.length) : '');
    } else if (last) {
      limit.count(Math.max(last.text.length, line.length - MAX_DETAILS_LENGTH));
      lines.count += 1;
      if (isWanted(last)) lines.listed.push(last);
    } else if (line.length > MAX_DETAILS_LENGTH) limit.count(line.length);
    else limit.ignore();
  }

  const end = await data.confirmation(signal);
  // How vsftpd ends the listing of a folder that it may not read.
  if (/failed to open/i.test(end.text))
    throw new Refusal('permanent', 'remote_error', `${session.host} refused to ${doing}: ${quoted(end)}`);
  lines.sawEnd = !TRUNCATED.test(end.text);
  if (lastByte === LINE_FEED) return lines;
  if (last && last !== 'unreadable') return { ...lines, unterminated: last };
  // Only the listing of an empty folder can end with its parent or with a total of nothing.
  return { ...lines, sawEnd: lines.sawEnd && lines.count === 0 && /^[^ ]+ 0$| \.\.$/.test(line ?? '') };
}

/** Lists the session's current folder. */
export async function linesOfFolder(session: FtpSession, request: LinesRequest, signal: AbortSignal): Promise<Lines> {
  const read = (...command: Command): Promise<Lines> => readLines(session, command, request, signal);
  const facts = session.offers('MLST') && (await read('MLSD').catch(ifRefused(null)));
  if (facts) return facts;
  // Most servers hide names that begin with a dot without this option. Some refuse the option, or take it for a name.
  const all = await read('LIST', '-a').catch(ifRefused(null));
  if (all && (all.count > 0 || !all.sawEnd)) return all;
  const plain = await read('LIST').catch((error: unknown) => {
    if (isRefusal(error) && /\bno files found\b/i.test(error.message)) return noLines();
    throw error;
  });
  // An unreadable line of the first listing may be a hidden file, unless it only complains about the option.
  const hidden = plain.unreadable.length === 0 && all?.unreadable.filter((text) => !/(^|[ "'])-a\b/.test(text));
  return hidden ? { ...plain, unreadable: hidden } : plain;
}

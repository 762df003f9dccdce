import { SECOND } from '@towline/shared';
import type { RemoteEntry } from '../../core/remote.ts';
import { isRefusal } from '../../core/transfer-error.ts';
import { type Command, type FtpReply, isBan, replyError } from './ftp-control.ts';
import type { FtpSession } from './ftp-session.ts';

const NOT_THERE = 550;
/** Short enough that a feed's next look can still be in time. */
const PIPELINING_TIMEOUT_MS = 10 * SECOND;

/** The servers, as host and port, that have lost commands which were sent together since this process began. */
const oneAtATime = new Set<string>();

/** What a server says about one path. */
export interface Details {
  kind: RemoteEntry['kind'];
  /** Null if the server refuses SIZE. */
  size: number | null;
  /** As MDTM gives it. Empty if the server refuses MDTM, and null if MDTM says that there is no such file. */
  modified: string | null;
}

/** A server that refuses both SIZE and MDTM gives the same details for a path that does not exist. */
export function isConfirmed({ size, modified }: Details): boolean {
  return size !== null || Boolean(modified);
}

/** `modified` is `YYYYMMDDhhmmss` in UTC. Fractions are dropped, since a server may give them in only some replies. */
export function entryOf(name: string, { kind, size, modified }: Details): RemoteEntry {
  const [version = '', year, month, day, ...time] =
    /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)/.exec(modified?.trim() ?? '') ?? [];
  const modifiedAt = Date.parse(`${year}-${month}-${day}T${time.join(':')}Z`) || null;
  const entry = { name, kind, size: size ?? 0, version, modifiedAt };
  return size === null && kind === 'file' ? { ...entry, isSizeUnknown: true } : entry;
}

export const FOLDER: Details = { kind: 'folder', size: 0, modified: '' };

/** For `.catch`. A refusal that will pass is thrown on. */
export function ifBanned<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (isRefusal(error) && error.kind === 'permanent') return fallback;
    throw error;
  };
}

function isPassing({ code }: FtpReply): boolean {
  return code >= 400 && code < 500;
}

/** Asks a server about single paths, which must be absolute. */
export class FtpLookup {
  readonly #session: FtpSession;
  readonly #server: string;
  readonly #pipeliningMs: number;

  constructor(session: FtpSession, server: string, timeoutMs: number) {
    this.#session = session;
    this.#server = server;
    this.#pipeliningMs = Math.min(timeoutMs, PIPELINING_TIMEOUT_MS);
  }

  /** False if there is no such folder. */
  async enter(folder: Buffer, signal: AbortSignal): Promise<boolean> {
    const reply = await this.#session.control.ask(['CWD', folder], signal);
    if (isBan(reply) || isPassing(reply)) throw replyError(this.#session.host, 'open a folder', reply);
    return reply.code < 300;
  }

  /** Null if there is nothing at the path. A folder is tried first, since some servers give a size for a folder too. */
  async describe(path: Buffer, signal: AbortSignal): Promise<Details | null> {
    const { control, host } = this.#session;
    if (await this.enter(path, signal).catch(ifBanned(false))) return FOLDER;
    const reply = await control.ask(['SIZE', path], signal);
    if (isPassing(reply)) throw replyError(host, "give a file's size", reply);
    if (reply.code >= NOT_THERE && !isBan(reply)) {
      // Some servers refuse SIZE in the same words that they use for a missing file.
      const date = await control.ask(['MDTM', path], signal);
      return date.code === 213 ? { kind: 'file', size: null, modified: date.text } : null;
    }
    const size = reply.code === 213 && /^\d{1,15}\b/.test(reply.text) ? Number.parseInt(reply.text, 10) : null;
    const [modified = ''] = await this.datesOf([path], signal);
    return { kind: 'file', size, modified };
  }

  /** Asked together, since a round trip for each would make a large folder too slow to watch. */
  async datesOf(paths: Buffer[], signal: AbortSignal): Promise<Details['modified'][]> {
    const { control, host } = this.#session;
    const commands = paths.map((path): Command => ['MDTM', path]);
    const replies: FtpReply[] = [];
    if (commands.length > 1 && !oneAtATime.has(this.#server)) {
      const asking = control.askAll(commands, signal, this.#pipeliningMs).catch((error: unknown) => {
        if (!signal.aborted) oneAtATime.add(this.#server);
        throw error;
      });
      replies.push(...(await asking));
    } else {
      for (const command of commands) replies.push(await control.ask(command, signal));
    }
    // Without its date a file would pass for a changed one, so a passing failure must not read as no date.
    const passing = replies.find(isPassing);
    if (passing) throw replyError(host, "give a file's date", passing);
    return replies.map((reply) =>
      reply.code === 213 ? reply.text : reply.code === NOT_THERE && !isBan(reply) ? null : '',
    );
  }
}

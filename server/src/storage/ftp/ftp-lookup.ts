import { SECOND } from '@towline/shared';
import type { RemoteEntry } from '../../model/remote.ts';
import { isRemoteRejection } from '../../model/transfer-error.ts';
import { type Command, type FtpReply, isForbidden, replyError } from './ftp-control.ts';
import type { FtpSession } from './ftp-session.ts';

const FILE_UNAVAILABLE = 550;
/** Short enough that a feed's next check can still be on time. */
const PIPELINING_TIMEOUT_MS = 10 * SECOND;

/** The servers, as `host:port`, that have lost pipelined commands since this process started. */
const serversWithoutPipelining = new Set<string>();

/** What a server reports about one path. */
export interface PathDetails {
  kind: RemoteEntry['kind'];
  /** Null if the server refuses SIZE. */
  size: number | null;
  /** In MDTM format. Empty if the server refuses MDTM. Null if MDTM reports that the file does not exist. */
  modified: string | null;
}

/**
 * Whether the details prove that the path exists. A server that refuses both SIZE and MDTM returns the same details for
 * a path that does not exist.
 */
export function isConfirmed({ size, modified }: PathDetails): boolean {
  return size !== null || Boolean(modified);
}

/**
 * `modified` is `YYYYMMDDhhmmss` in UTC. Fractions are dropped, because a server may include them in only some replies.
 */
export function entryOf(name: string, { kind, size, modified }: PathDetails): RemoteEntry {
  const [version = '', year, month, day, ...time] =
    /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)/.exec(modified?.trim() ?? '') ?? [];
  const modifiedAt = Date.parse(`${year}-${month}-${day}T${time.join(':')}Z`) || null;
  const entry = { name, kind, size: size ?? 0, version, modifiedAt };
  return size === null && kind === 'file' ? { ...entry, isSizeUnknown: true } : entry;
}

export const FOLDER_DETAILS: PathDetails = { kind: 'folder', size: 0, modified: '' };

/** Returns a `.catch` handler that turns a permanent refusal into `fallback` and rethrows any other error. */
export function ifPermanentlyRefused<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (isRemoteRejection(error) && error.kind === 'permanent') return fallback;
    throw error;
  };
}

function isTransient({ code }: FtpReply): boolean {
  return code >= 400 && code < 500;
}

/** Queries a server about single paths, which must be absolute. */
export class FtpLookup {
  readonly #session: FtpSession;
  readonly #server: string;
  readonly #pipeliningMs: number;

  constructor(session: FtpSession, server: string, timeoutMs: number) {
    this.#session = session;
    this.#server = server;
    this.#pipeliningMs = Math.min(timeoutMs, PIPELINING_TIMEOUT_MS);
  }

  /** Changes to the folder. Returns false if it does not exist. */
  async enter(folder: Buffer, signal: AbortSignal): Promise<boolean> {
    const reply = await this.#session.control.request(['CWD', folder], signal);
    if (isForbidden(reply) || isTransient(reply)) throw replyError(this.#session.host, 'open a folder', reply);
    return reply.code < 300;
  }

  /**
   * Returns null if the path does not exist. It is tried as a folder first, because some servers report a size for
   * folders too.
   */
  async describe(path: Buffer, signal: AbortSignal): Promise<PathDetails | null> {
    const { control, host } = this.#session;
    if (await this.enter(path, signal).catch(ifPermanentlyRefused(false))) return FOLDER_DETAILS;
    const reply = await control.request(['SIZE', path], signal);
    if (isTransient(reply)) throw replyError(host, "report a file's size", reply);
    if (reply.code >= FILE_UNAVAILABLE && !isForbidden(reply)) {
      // Some servers refuse SIZE with the same text that they use for a missing file.
      const date = await control.request(['MDTM', path], signal);
      return date.code === 213 ? { kind: 'file', size: null, modified: date.text } : null;
    }
    const size = reply.code === 213 && /^\d{1,15}\b/.test(reply.text) ? Number.parseInt(reply.text, 10) : null;
    const [modified = ''] = await this.fetchDates([path], signal);
    return { kind: 'file', size, modified };
  }

  /** Pipelines the commands, because one round trip per file would make a large folder too slow to watch. */
  async fetchDates(paths: Buffer[], signal: AbortSignal): Promise<PathDetails['modified'][]> {
    const { control, host } = this.#session;
    const commands = paths.map((path): Command => ['MDTM', path]);
    const replies: FtpReply[] = [];
    if (commands.length > 1 && !serversWithoutPipelining.has(this.#server)) {
      const pendingReplies = control.requestAll(commands, signal, this.#pipeliningMs).catch((error: unknown) => {
        if (!signal.aborted) serversWithoutPipelining.add(this.#server);
        throw error;
      });
      replies.push(...(await pendingReplies));
    } else {
      for (const command of commands) replies.push(await control.request(command, signal));
    }
    // Without its date a file would appear to have changed, so a transient failure must not be treated as a missing
    // date.
    const transientReply = replies.find(isTransient);
    if (transientReply) throw replyError(host, "report a file's date", transientReply);
    return replies.map((reply) =>
      reply.code === 213 ? reply.text : reply.code === FILE_UNAVAILABLE && !isForbidden(reply) ? null : '',
    );
  }
}

import type { Clock } from '../../lib/clock.ts';
import type { ConnectionSlot } from '../../model/connection-slot.ts';
import { percentDecode } from '../../model/file-name.ts';
import type { LinkSecrets } from '../../model/job.ts';
import type { Remote } from '../../model/remote.ts';
import type { Source } from '../../model/source.ts';
import type { Dialer } from '../../net/dialer.ts';
import type { HttpClient } from '../../net/http-client.ts';
import type { Login } from '../../net/http-login.ts';

export interface Network {
  dialer: Dialer;
  http: HttpClient;
  timeoutMs: number;
  /**
   * How long a login may wait for this process's other sessions to end when the server is full. The default is no
   * limit.
   */
  maxSessionWaitMs?: number;
}

/** `team` means that the sender is a team, which cannot have saved logins. */
export type SavedLoginResult = Login | 'team' | null;

/** A link to fetch, with the options and secrets that the user supplied. */
export interface Link {
  url: URL;
  /** The login and headers may be sent only to `origin`. */
  secrets: Pick<LinkSecrets, 'userInfo' | 'headers'> & { origin: string };
  savedLoginFor(origin: string): Promise<SavedLoginResult>;
  askedName: string | null;
  allowWebPage: boolean;
  /** Used for whole-file and conditional requests over HTTP. A range request always has a connection to itself. */
  slot?: ConnectionSlot | undefined;
}

/** Creates the source for a link. No request is made until the source is opened. */
export type OpenLink = (link: Link, network: Network, clock: Clock) => Source;

/** The server-side implementation of a connection type. Its settings are declared in `shared/src/protocols`. */
export interface Protocol<Settings> {
  open(settings: Settings, network: Network, signal: AbortSignal): Promise<Remote>;
  /** Throws for invalid settings that can be detected only with the stored secrets. */
  check?(settings: Settings, purpose: 'test' | 'save'): void;
  /**
   * A successful `open` proves that the login works. Otherwise, a server that refuses every operation may be rejecting
   * the login.
   */
  hasLoginStep?: boolean;
  /** Replaces the default advice in the connection test's report, where that would not help. */
  advice?: { onNoWrite: string; onNoRemove: string };
}

export function parseUserInfo(userInfo: string): Login {
  const [username = '', ...password] = userInfo.split(':').map(percentDecode);
  return { username, password: password.join(':') };
}

import { percentDecoded } from '../../core/file-name.ts';
import type { LinkSecrets } from '../../core/job.ts';
import type { Remote } from '../../core/remote.ts';
import type { Source } from '../../core/source.ts';
import type { Clock } from '../../lib/clock.ts';
import type { Dialer } from '../../net/dialer.ts';
import type { HttpClient } from '../../net/http-client.ts';
import type { Login } from '../../net/http-login.ts';

export interface Network {
  dialer: Dialer;
  http: HttpClient;
  timeoutMs: number;
  /** How long a login may wait for our other sessions at a full server to end. The default is no limit. */
  maxSessionWaitMs?: number;
}

/** A link to fetch, with what its user gave for it. */
export interface Link {
  url: URL;
  /** The login and headers are only for the site `origin`. */
  secrets: Pick<LinkSecrets, 'userInfo' | 'headers'> & { origin: string };
  savedLoginFor(origin: string): Promise<Login | null>;
  askedName: string | null;
  allowWebPage: boolean;
}

/** Makes the source for a link. It contacts nobody until that is opened. */
export type OpenLink = (link: Link, network: Network, clock: Clock) => Source;

/** The server's side of a type of connection. Its settings are declared in `shared/src/protocols`. */
export interface Protocol<Settings> {
  open(settings: Settings, network: Network, signal: AbortSignal): Promise<Remote>;
  /** Throws for settings that cannot work, as far as that shows only with their stored secrets. */
  check?(settings: Settings, purpose: 'test' | 'save'): void;
  /** Opening proves the login. Without this, a server that refuses everything may be refusing the login. */
  hasLoginStep?: boolean;
  /** For Test's report, where the usual words would not help. */
  advice?: { onNoWrite: string; onNoRemove: string };
}

export function loginOf(userInfo: string): Login {
  const [username = '', ...password] = userInfo.split(':').map(percentDecoded);
  return { username, password: password.join(':') };
}

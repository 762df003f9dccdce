import { DEFAULT_TEMPORARY_NAME, invalidField, originOf, type SettingsOf } from '@towline/shared';
import type { Remote } from '../../model/remote.ts';
import { TransferError } from '../../model/transfer-error.ts';
import { withTemporaryFiles } from '../remote/file-tree.ts';
import { loginAdvice, loginProblemOf } from '../remote/login-advice.ts';
import { decodeName, percentDecodedBytes } from '../remote/name-bytes.ts';
import { type Link, type Network, type OpenLink, type Protocol, parseUserInfo } from '../remote/protocol.ts';
import { RemoteSource } from '../remote/remote-source.ts';
import { PlainTextServerError } from './ftp-tls.ts';

type Settings = SettingsOf<'ftp'>;

const EXPLICIT_PORT = 21;
const IMPLICIT_PORT = 990;
const ANONYMOUS = { username: 'anonymous', password: 'towline@' };

async function open(
  settings: Omit<Settings, 'type' | 'name' | 'marker' | 'maxAtOnce' | 'direct'>,
  network: Network,
  signal: AbortSignal,
): Promise<Remote> {
  const { FtpTree } = await import('./ftp-tree.ts');
  const port = settings.port ?? (settings.tls === 'implicit' ? IMPLICIT_PORT : EXPLICIT_PORT);
  const tree = await FtpTree.open(
    { ...settings, port, password: settings.password ?? '' },
    settings.root,
    network,
    signal,
  );
  return withTemporaryFiles(tree, settings.temporaryName);
}

export const ftp: Protocol<Settings> = {
  hasLoginStep: true,
  open,
  check({ username, password }) {
    if (!password && !/^(anonymous|ftp)$/i.test(username)) throw invalidField('password', 'Enter the password.');
    if (/[\r\n\0]/.test(password ?? ''))
      throw invalidField('password', 'FTP does not allow line breaks in a password.');
  },
};

/** The path is relative to the account's home, as RFC 1738 specifies. A second slash, or `%2F`, makes it absolute. */
function pathOf({ pathname, search }: URL): string {
  return decodeName(percentDecodedBytes(pathname.slice(1).replace(/;type=[aid]$/i, '') + search));
}

async function openForLink(
  { url, secrets, savedLoginFor }: Link,
  network: Network,
  signal: AbortSignal,
): Promise<Remote> {
  const origin = originOf(url);
  const linkLogin = secrets.origin === origin && secrets.userInfo ? parseUserInfo(secrets.userInfo) : null;
  const saved = linkLogin ? null : await savedLoginFor(origin);
  const login = linkLogin ?? (saved === null || saved === 'team' ? ANONYMOUS : saved);
  const server = {
    host: url.hostname,
    port: Number(url.port) || undefined,
    root: '',
    temporaryName: DEFAULT_TEMPORARY_NAME,
  };
  const openWith = (tls: Settings['tls']): Promise<Remote> => open({ ...server, ...login, tls }, network, signal);
  try {
    if (url.protocol === 'ftp:') return await openWith('off');
    // To curl, ftps:// means implicit TLS. To wget and many people, it means explicit TLS.
    return await openWith('implicit').catch((error: unknown) => {
      const isNotOn990 = !url.port && error instanceof TransferError && error.code === 'unreachable';
      if (error instanceof PlainTextServerError || isNotOn990) return openWith('explicit');
      throw error;
    });
  } catch (error) {
    if (!(error instanceof TransferError && error.code === 'auth_failed')) throw error;
    const problem = loginProblemOf(saved, linkLogin !== null);
    // The login in a link takes precedence, so a saved login would not fix its rejection.
    const loginSite = problem === 'saved' || problem === 'missing' ? origin : undefined;
    throw new TransferError(error.kind, error.code, `${error.message} ${loginAdvice(problem, origin)}`, { loginSite });
  }
}

/** Opens a session for a link to a folder. */
export async function openFtpFolder(
  link: Link,
  network: Network,
  signal: AbortSignal,
): Promise<{ remote: Remote; path: string }> {
  return { remote: await openForLink(link, network, signal), path: pathOf(link.url).replace(/(?<=.)\/+$/, '') };
}

export const openFtpLink: OpenLink = (link, network) =>
  new RemoteSource((signal) => openForLink(link, network, signal), pathOf(link.url));

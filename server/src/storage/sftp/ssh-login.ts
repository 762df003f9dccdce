import { createHash } from 'node:crypto';
import type { SettingsOf } from '@towline/shared';
import ssh2, {
  type Algorithms,
  type AnyAuthMethod,
  type AuthHandlerMiddleware,
  type Client,
  type ParsedKey,
  type ServerHostKeyAlgorithm,
} from 'ssh2';
import { orAborted } from '../../lib/abort.ts';
import { pinMismatch, TransferError, UnknownServerError } from '../../model/transfer-error.ts';
import type { Dialer } from '../../net/dialer.ts';
import { readPrivateKey } from './private-key.ts';

type Settings = SettingsOf<'sftp'>;

/** A server has one host key per family, and the fingerprint that a partner supplies may belong to any of them. */
const KEY_FAMILIES: ServerHostKeyAlgorithm[][] = [
  ['ssh-ed25519'],
  ['ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp521'],
  ['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa'],
];
const LEGACY_FAMILY: ServerHostKeyAlgorithm[] = ['ssh-dss'];
const UNKNOWN_HOST_ADVICE = "Compare this host key with the fingerprint from the server's owner.";
const familyByFingerprint = new Map<string, ServerHostKeyAlgorithm[]>();

/**
 * Offered after the default algorithms. These are patterns, which ssh2's types do not declare, because ssh2 throws for
 * a name that OpenSSL does not support.
 */
const LEGACY_ALGORITHMS = {
  kex: { append: [/-sha1$/] },
  cipher: { append: [/^(aes\d+|3des)-cbc$/] },
  hmac: { append: [/^hmac-(md5|sha)/] },
} as unknown as Algorithms;

/**
 * Offers each credential only once, because every rejection may count towards a lockout. A server may require both, in
 * any order.
 */
function createAuthHandler(
  { username, password }: Settings,
  key: ParsedKey | null,
  giveUp: (advice: string) => void,
): AuthHandlerMiddleware {
  const unused = { key, password };
  const choose = (allowed: string[] | null, isPartialSuccess: boolean): AnyAuthMethod | false => {
    if (allowed === null) return { type: 'none', username };
    if (key && unused.key && allowed.includes('publickey')) {
      unused.key = null;
      return { type: 'publickey', username, key };
    }
    const takesPassword = allowed.includes('password') || allowed.includes('keyboard-interactive');
    if (!password || !unused.password || !takesPassword) {
      const wanted = takesPassword ? 'a password' : 'a key';
      const isLacking = !(takesPassword ? password : key);
      if (isLacking && isPartialSuccess) giveUp(` The server also requires ${wanted}.`);
      else giveUp(isLacking && !takesPassword ? ' The server requires a key.' : '');
      return false;
    }
    unused.password = null;
    if (allowed.includes('password')) return { type: 'password', username, password };
    return {
      type: 'keyboard-interactive',
      username,
      prompt: (_name, _text, _language, prompts, finish) => finish(prompts.map(() => password)),
    };
  };
  return (allowed, isPartialSuccess, next) => next(choose(allowed, isPartialSuccess) as AnyAuthMethod);
}

function authFailedError({ host, username }: Settings, advice = ''): TransferError {
  return new TransferError('permanent', 'auth_failed', `${host} rejected the login for ${username}.${advice}`);
}

function loginError(settings: Settings, cause: Error & { level?: string }): TransferError {
  const { host, legacyAlgorithms } = settings;
  if (cause.level === 'client-authentication') return authFailedError(settings);
  // ssh2 reports this only in the error message.
  const unmatched = /no matching (?:[CS]->[CS] )?(.+)/.exec(cause.message)?.[1];
  if (unmatched) {
    const advice = legacyAlgorithms
      ? "Allowing old algorithms (legacyAlgorithms) does not help. Ask the server's owner to enable a newer algorithm."
      : 'If it is an old server, turn on "Allow old algorithms" (legacyAlgorithms) for the connection.';
    return new TransferError(
      'permanent',
      'remote_error',
      `${host} offers no ${unmatched} that Towline accepts. ${advice}`,
    );
  }
  if (cause.level === 'client-timeout')
    return new TransferError('transient', 'stalled', `${host} did not respond in time.`);
  return new TransferError(
    'transient',
    'connection_lost',
    `Could not open an SSH session with ${host} (${cause.message}).`,
  );
}

async function loginOnce(
  settings: Settings,
  key: ParsedKey | null,
  dialer: Dialer,
  serverHostKey: ServerHostKeyAlgorithm[],
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Client> {
  const { host, port, username, hostKey } = settings;
  const sock = await dialer.open({ protocol: 'sftp:', host, port }, signal);
  const client = new ssh2.Client();
  const ready = new Promise<Client>((resolve, reject) => {
    const hostVerifier = (presentedKey: Buffer): boolean => {
      const fingerprint = `SHA256:${createHash('sha256').update(presentedKey).digest('base64').replace(/=+$/, '')}`;
      if (fingerprint !== hostKey)
        reject(
          hostKey
            ? pinMismatch(host, 'host key', fingerprint)
            : new UnknownServerError('host_key_mismatch', UNKNOWN_HOST_ADVICE, fingerprint),
        );
      return fingerprint === hostKey;
    };
    // This listener is never removed, because an error without a listener would end the process.
    client.on('error', (error) => reject(loginError(settings, error)));
    client.on('close', () => {
      sock.destroy();
      reject(loginError(settings, new Error('the server closed the connection')));
    });
    client.on('ready', () => resolve(client));
    client.connect({
      sock,
      username,
      hostVerifier,
      authHandler: createAuthHandler(settings, key, (advice) => reject(authFailedError(settings, advice))),
      readyTimeout: timeoutMs,
      algorithms: { ...(settings.legacyAlgorithms && LEGACY_ALGORITHMS), serverHostKey },
    });
  });
  return orAborted(ready, signal).catch((error: unknown) => {
    sock.destroy();
    throw error;
  });
}

/** No credential is sent until the server has presented the pinned host key. */
export async function login(
  settings: Settings,
  dialer: Dialer,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Client> {
  const { privateKey, passphrase, hostKey = '' } = settings;
  const key = privateKey ? await orAborted(readPrivateKey(privateKey, passphrase ?? ''), signal) : null;
  const allowed = settings.legacyAlgorithms ? [...KEY_FAMILIES, LEGACY_FAMILY] : KEY_FAMILIES;

  let mismatch: UnknownServerError | undefined;
  const families = new Set([...allowed.filter((family) => family === familyByFingerprint.get(hostKey)), ...allowed]);
  for (const family of families) {
    try {
      // The other families follow as fallbacks, so that a server without this family still answers.
      const client = await loginOnce(
        settings,
        key,
        dialer,
        [...new Set([...family, ...allowed.flat()])],
        timeoutMs,
        signal,
      );
      familyByFingerprint.set(hostKey, family);
      return client;
    } catch (error) {
      if (!(error instanceof UnknownServerError) || !hostKey) throw error;
      mismatch ??= error;
    }
  }
  throw mismatch;
}

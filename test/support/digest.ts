import { createHash } from 'node:crypto';

/**
 * Implements the server side of Digest authentication. `check(request)` returns null if the login is correct, and
 * otherwise the challenge headers to answer with.
 */
export function digestGuard({
  user = 'ann',
  password = 'pass-word',
  algorithm,
  qop = 'auth',
  usesPerNonce = Number.POSITIVE_INFINITY,
} = {}) {
  const hash = (...parts) =>
    createHash({ 'SHA-256': 'sha256', 'SHA-512-256': 'sha512-256' }[algorithm?.replace('-sess', '')] ?? 'md5')
      .update(parts.join(':'))
      .digest('hex');
  const realm = 'my "files", here';
  const guard = { refusals: 0, uses: 0 };
  const nonce = () => `n${Math.floor(guard.uses / usesPerNonce)}`;
  guard.check = ({ method, url, headers: { authorization = '' } }) => {
    const given = Object.fromEntries(
      [...authorization.matchAll(/(\w+)=(?:"((?:\\.|[^"])*)"|([^,]*))/g)].map(([, name, quoted, bare]) => [
        name,
        quoted ?? bare,
      ]),
    );
    const secret = hash(user, realm, password);
    const key = algorithm?.endsWith('-sess') ? hash(secret, given.nonce, given.cnonce) : secret;
    const expected = hash(key, given.nonce, ...(qop ? [given.nc, given.cnonce, 'auth'] : []), hash(method, url));
    const isRight = authorization.startsWith('Digest ') && given.response === expected && given.opaque === 'o';
    if (isRight && given.nonce === nonce()) {
      guard.uses += 1;
      return null;
    }
    if (!isRight && authorization.startsWith('Digest ')) guard.refusals += 1;
    const parameters = [
      `realm=${JSON.stringify(realm)}`,
      `nonce="${nonce()}"`,
      'opaque="o"',
      qop && `qop="${qop}"`,
      algorithm && `algorithm=${algorithm}`,
      isRight && 'stale=TRUE',
    ];
    return { 'www-authenticate': `Negotiate, Digest ${parameters.filter(Boolean).join(', ')}` };
  };
  return guard;
}

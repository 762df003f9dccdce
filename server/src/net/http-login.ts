import { createHash, randomBytes } from 'node:crypto';
import type { HttpResponse } from './http-exchange.ts';
import { basicAuthorization, type ResponseHeaders } from './http-headers.ts';

export interface Login {
  username: string;
  password: string;
}

type Challenge = { scheme: string } & Partial<
  Record<'realm' | 'nonce' | 'opaque' | 'qop' | 'algorithm' | 'stale', string>
>;

/** The maximum retries of one request: one to switch from Basic to Digest, and one for a stale nonce. */
const MAX_RETRIES = 2;

/** The strongest first. */
const HASHES = new Map([
  ['sha-512-256', 'sha512-256'],
  ['sha-256', 'sha256'],
  ['md5', 'md5'],
]);
const MAX_CHALLENGE_LENGTH = 8192;
/** Matches a parameter or a scheme name. */
const CHALLENGE_TOKEN = /([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

function parseChallenges(headers: ResponseHeaders): Challenge[] {
  const challenges: Challenge[] = [];
  const text = [headers['www-authenticate'] ?? []].flat().join(', ').slice(0, MAX_CHALLENGE_LENGTH);
  for (const [, word = '', quoted, bare] of text.matchAll(CHALLENGE_TOKEN)) {
    const [name, value] = [word.toLowerCase(), quoted?.replace(/\\(.)/g, '$1') ?? bare];
    if (value === undefined) challenges.push({ scheme: name });
    else if (name !== 'scheme') Object.assign(challenges.at(-1) ?? {}, { [name]: value });
  }
  return challenges;
}

function hashNameOf({ algorithm = 'md5' }: Challenge): string {
  return algorithm.toLowerCase().replace(/-sess$/, '');
}

function bestDigest(challenges: Challenge[]): Challenge | undefined {
  const usable = challenges.filter(
    ({ scheme, nonce, qop = 'auth' }) => scheme === 'digest' && nonce && /\bauth\b(?!-)/i.test(qop),
  );
  return [...HASHES.keys()].flatMap((name) => usable.filter((candidate) => hashNameOf(candidate) === name))[0];
}

/** A site that sends no challenge may still accept Basic authentication. */
function allowsBasic(challenges: Challenge[]): boolean {
  return challenges.length === 0 || challenges.some(({ scheme }) => scheme === 'basic');
}

/** Whether a user name and password can answer this 401 response. */
export function acceptsPassword({ headers }: HttpResponse): boolean {
  const challenges = parseChallenges(headers);
  return allowsBasic(challenges) || bestDigest(challenges) !== undefined;
}

/**
 * Implements RFC 7616. All text is latin1, as in headers. `count` is the number of requests made with this nonce so
 * far.
 */
function digestAuthorization(login: Login, challenge: Challenge, count: number, method: string, uri: string): string {
  const { realm = '', nonce = '', opaque, qop, algorithm } = challenge;
  const hash = (...parts: string[]): string =>
    createHash(HASHES.get(hashNameOf(challenge)) ?? '')
      .update(parts.join(':'), 'latin1')
      .digest('hex');
  const [username = '', password = ''] = [login.username, login.password].map((text) =>
    Buffer.from(text).toString('latin1'),
  );
  const [nc, cnonce] = [count.toString(16).padStart(8, '0'), randomBytes(12).toString('hex')];
  const isSession = /-sess$/i.test(algorithm ?? '');
  const secret = hash(username, realm, password);
  const key = isSession ? hash(secret, nonce, cnonce) : secret;
  const response = hash(key, nonce, ...(qop ? [nc, cnonce, 'auth'] : []), hash(method, uri));
  const quoted = { username, realm, nonce, uri, response, opaque, cnonce: qop || isSession ? cnonce : undefined };
  const parameters = [
    ...Object.entries(quoted).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}="${value.replace(/["\\]/g, '\\$&')}"`,
    ),
    ...(algorithm ? [`algorithm=${algorithm}`] : []),
    ...(qop ? ['qop=auth', `nc=${nc}`] : []),
  ];
  return `Digest ${parameters.join(', ')}`;
}

/**
 * One login at one site, using Basic or Digest authentication. A password that has never worked is not tried a second
 * time.
 */
export class HttpLogin {
  readonly #login: Login;
  #challenge: Challenge | null;
  #nonceCount = 0;
  /** Digest authentication has succeeded before, so a later rejection is assumed to mean that the nonce has expired. */
  #hasWorked = false;

  /**
   * With `preemptive`, Basic credentials are sent from the first request on, because many sites reject a request
   * without sending a challenge.
   */
  constructor(login: Login, { preemptive }: { preemptive: boolean }) {
    this.#login = login;
    this.#challenge = preemptive ? { scheme: 'basic' } : null;
  }

  /** Makes a request through `send`, and repeats it if the site sends a challenge that is worth answering. */
  async request(
    method: string,
    url: URL,
    send: (login: Record<string, string>) => Promise<HttpResponse>,
  ): Promise<HttpResponse> {
    for (let retries = 0; ; retries += 1) {
      const sentScheme = this.#challenge?.scheme;
      const response = await send(this.#headersFor(method, url));
      if (response.status !== 401) this.#hasWorked ||= sentScheme === 'digest';
      if (response.status !== 401 || !this.handleChallenge(response, sentScheme) || retries === MAX_RETRIES)
        return response;
      response.close();
    }
  }

  /**
   * Handles a 401 response. `sentScheme` is the scheme that the request used, if any. Returns true if a retry would
   * send different credentials.
   */
  handleChallenge({ headers }: HttpResponse, sentScheme?: string): boolean {
    const challenges = parseChallenges(headers);
    const digest = bestDigest(challenges);
    if (digest) {
      if (digest.nonce !== this.#challenge?.nonce) this.#nonceCount = 0;
      this.#challenge = digest;
      return sentScheme !== 'digest' || this.#hasWorked || /^true$/i.test(digest.stale ?? '');
    }
    if (sentScheme || !allowsBasic(challenges)) return false;
    this.#challenge = { scheme: 'basic' };
    return true;
  }

  #headersFor(method: string, url: URL): Record<string, string> {
    const { username, password } = this.#login;
    if (!this.#challenge) return {};
    if (this.#challenge.scheme === 'basic') return { authorization: basicAuthorization(`${username}:${password}`) };
    this.#nonceCount += 1;
    return {
      authorization: digestAuthorization(
        this.#login,
        this.#challenge,
        this.#nonceCount,
        method,
        url.pathname + url.search,
      ),
    };
  }
}

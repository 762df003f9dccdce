import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { onEnd } from './scope.ts';

const KEY = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
const FORM =
  '<title>Provider</title><form method="post"><input name="subject" aria-label="Subject"><button>Go on</button></form>';

/**
 * Starts an OpenID provider. It asks for the subject at every sign-in unless `remembers` is set. `accounts` maps
 * subjects to claims, and any other subject is refused. The provider listens on 127.0.0.2, which counts as a different
 * site from 127.0.0.1 for cookies. If `reads` is `verbatim`, the provider does not URL-decode a Basic header. If
 * `reads` is `body`, it accepts the client secret only in the request body.
 */
export async function startProvider(
  redirectUri,
  accounts,
  { remembers = false, id = 'towline', secret = 'a secret+', reads = 'encoded' } = {},
) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.2'), 'listening');
  onEnd(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.2:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: id, client_secret: secret, redirect_uris: [redirectUri] }],
    jwks: { keys: [KEY] },
    cookies: { keys: ['a key'] },
    pkce: { required: () => true },
    claims: { openid: ['sub'], profile: ['preferred_username'], email: ['email'], groups: ['groups'] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });

  async function interact(request, response) {
    if (request.method === 'GET') return response.writeHead(200, { 'content-type': 'text/html' }).end(FORM);
    const accountId = new URLSearchParams(await text(request)).get('subject');
    if (!accounts[accountId]) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId, clientId: id });
    grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const answer = provider.callback();
  server.on('request', (request, response) => {
    const [scheme, pair] = request.headers.authorization?.split(' ') ?? [];
    if (scheme === 'Basic' && reads !== 'encoded') {
      if (reads === 'body' || atob(pair) !== `${id}:${secret}`) return response.writeHead(403).end();
      request.headers.authorization = `Basic ${btoa([id, secret].map(encodeURIComponent).join(':'))}`;
    }
    if (request.url === '/token' && !scheme && reads !== 'body') return response.writeHead(401).end();
    if (!remembers) request.headers.cookie = request.headers.cookie?.replace(/_session[^;]*;? ?/g, '') ?? '';
    (request.url.startsWith('/interaction/') ? interact : answer)(request, response);
  });
  return { TOWLINE_OIDC_ISSUER: issuer, TOWLINE_OIDC_CLIENT_ID: id, TOWLINE_OIDC_CLIENT_SECRET: secret };
}

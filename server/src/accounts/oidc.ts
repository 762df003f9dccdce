// The OpenID Connect exchange with the sign-on provider. The operator configures the provider, so the address policy
// does not apply.
import * as client from 'openid-client';
import { z } from 'zod';

const TIMEOUT_SECONDS = 10;

export interface OidcSettings {
  issuer: URL;
  clientId: string;
  clientSecret: string | undefined;
  groupsClaim: string;
}

/** The state that the browser stores, encrypted, while the user is at the provider. */
export const challengeSchema = z.object({
  redirectUri: z.string(),
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
});
export type Challenge = z.infer<typeof challengeSchema>;

export interface Identity {
  issuer: string;
  subject: string;
  /** The provider's names for the user, most suitable first. They must not be used to identify an account. */
  names: string[];
  groups: string[];
  /** The names of all received claims. They help an operator find out why no groups were received. */
  claimNames: string[];
}

const textSchema = z.string().catch('');
const groupsSchema = z.union([z.array(z.string()), z.string().transform((group) => [group])]).catch([]);

/**
 * Discovery runs for each sign-in, so Towline needs no restart when the provider starts later or changes its
 * configuration.
 */
function discover(
  { issuer, clientId }: OidcSettings,
  authentication?: client.ClientAuth,
): Promise<client.Configuration> {
  const execute = issuer.protocol === 'http:' ? [client.allowInsecureRequests] : [];
  return client.discovery(issuer, clientId, undefined, authentication, { execute, timeout: TIMEOUT_SECONDS });
}

/**
 * Returns the methods of sending the client secret, in the order in which to try them. OAuth requires the id and the
 * secret in a Basic header to be percent-encoded, but many providers do not decode them. The library's own Basic method
 * is not used, because it also encodes `-._~`.
 */
function clientAuthMethodsFor({ clientId, clientSecret }: OidcSettings): client.ClientAuth[] {
  if (!clientSecret) return [client.None()];
  const pairs = [[clientId, clientSecret].map(encodeURIComponent).join(':'), `${clientId}:${clientSecret}`];
  const basic = [...new Set(pairs)].map(
    (pair): client.ClientAuth =>
      (_server, _client, _body, headers) =>
        headers.set('authorization', `Basic ${Buffer.from(pair).toString('base64')}`),
  );
  return [...basic, client.ClientSecretPost(clientSecret)];
}

/** Whether the provider rejected the client's authentication. In that case the authorization code is still unused. */
function isClientRejected(error: unknown): boolean {
  if (error instanceof client.AuthorizationResponseError) return false;
  const { error: code, status, cause } = error as { error?: string; status?: number; cause?: { status?: number } };
  if (code) return ['invalid_client', 'unauthorized_client', 'invalid_request'].includes(code);
  return [401, 403].includes(status ?? cause?.status ?? 0);
}

async function redeemCode(
  settings: OidcSettings,
  flowState: Challenge,
  query: string,
): Promise<[client.Configuration, Awaited<ReturnType<typeof client.authorizationCodeGrant>>]> {
  const checks = {
    pkceCodeVerifier: flowState.verifier,
    expectedState: flowState.state,
    expectedNonce: flowState.nonce,
  };
  const rejections: unknown[] = [];
  for (const authentication of clientAuthMethodsFor(settings)) {
    const provider = await discover(settings, authentication);
    try {
      return [provider, await client.authorizationCodeGrant(provider, new URL(query, flowState.redirectUri), checks)];
    } catch (error) {
      if (!isClientRejected(error)) throw error;
      rejections.push(error);
    }
  }
  throw rejections[0];
}

/**
 * Builds the URL that starts a sign-on. With `forceLogin`, the provider asks for a login even if someone is already
 * signed in there.
 */
export async function createChallenge(
  settings: OidcSettings,
  redirectUri: string,
  forceLogin: boolean,
): Promise<{ url: URL; flowState: Challenge }> {
  const provider = await discover(settings);
  const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
  // Request the `groups` scope only if the provider supports it: Authelia sends groups only with this scope, and
  // Keycloak rejects unknown scopes.
  const hasGroups = provider.serverMetadata().scopes_supported?.includes('groups');
  const url = client.buildAuthorizationUrl(provider, {
    redirect_uri: redirectUri,
    scope: `openid profile email${hasGroups ? ' groups' : ''}`,
    code_challenge: await client.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    state,
    nonce,
    ...(forceLogin && { prompt: 'login' }),
  });
  return { url, flowState: { redirectUri, state, nonce, verifier } };
}

/** Returns null if the provider or the user denied access. */
export async function identityFor(
  settings: OidcSettings,
  flowState: Challenge,
  query: string,
): Promise<Identity | null> {
  const [provider, tokens] = await redeemCode(settings, flowState, query).catch((error: unknown) => {
    if (error instanceof client.AuthorizationResponseError && error.error === 'access_denied') return [];
    throw error;
  });
  const idTokenClaims = tokens?.claims();
  if (!provider || !tokens || !idTokenClaims) return null;
  // Some providers put little more than the subject in the ID token.
  const userInfo =
    provider.serverMetadata().userinfo_endpoint &&
    (await client.fetchUserInfo(provider, tokens.access_token, idTokenClaims.sub));
  const claims: Record<string, unknown> = { ...idTokenClaims, ...userInfo };
  return {
    issuer: idTokenClaims.iss,
    subject: idTokenClaims.sub,
    names: [claims.preferred_username, claims.email].flatMap((claim) => textSchema.parse(claim) || []),
    groups: groupsSchema.parse(claims[settings.groupsClaim]),
    claimNames: Object.keys(claims),
  };
}

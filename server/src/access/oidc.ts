// The exchange with an OpenID Connect provider. That is the operator's own setting, so the address policy does not apply.
import * as client from 'openid-client';
import { z } from 'zod';

const TIMEOUT_SECONDS = 10;

export interface OidcSettings {
  issuer: URL;
  clientId: string;
  clientSecret: string | undefined;
  groupsClaim: string;
}

/** What the browser keeps, sealed, while it is at the provider. */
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
  /** What the provider calls it, best first. They prove nothing. */
  names: string[];
  groups: string[];
  /** The names of all claims, to show an operator why no groups came. */
  claimNames: string[];
}

const textSchema = z.string().catch('');
const groupsSchema = z.union([z.array(z.string()), z.string().transform((one) => [one])]).catch([]);

/** Asked anew for each sign-in, so that a provider which starts later, or changes, needs no restart. */
function discover(
  { issuer, clientId }: OidcSettings,
  authentication?: client.ClientAuth,
): Promise<client.Configuration> {
  const execute = issuer.protocol === 'http:' ? [client.allowInsecureRequests] : [];
  return client.discovery(issuer, clientId, undefined, authentication, { execute, timeout: TIMEOUT_SECONDS });
}

/**
 * The ways to send the client's secret, in the order in which they are tried. OAuth wants the id and the secret in a
 * Basic header percent-encoded, but many providers do not decode them. The library's own encoding also covers `-._~`.
 */
function authenticationsFor({ clientId, clientSecret }: OidcSettings): client.ClientAuth[] {
  if (!clientSecret) return [client.None()];
  const pairs = [[clientId, clientSecret].map(encodeURIComponent).join(':'), `${clientId}:${clientSecret}`];
  const basic = [...new Set(pairs)].map(
    (pair): client.ClientAuth =>
      (_server, _client, _body, headers) =>
        headers.set('authorization', `Basic ${Buffer.from(pair).toString('base64')}`),
  );
  return [...basic, client.ClientSecretPost(clientSecret)];
}

/** Whether the provider has refused the client, which leaves the authorization code unused. */
function isClientRefused(error: unknown): boolean {
  if (error instanceof client.AuthorizationResponseError) return false;
  const { error: code, status, cause } = error as { error?: string; status?: number; cause?: { status?: number } };
  if (code) return ['invalid_client', 'unauthorized_client', 'invalid_request'].includes(code);
  return [401, 403].includes(status ?? cause?.status ?? 0);
}

async function redeemCode(
  settings: OidcSettings,
  kept: Challenge,
  query: string,
): Promise<[client.Configuration, Awaited<ReturnType<typeof client.authorizationCodeGrant>>]> {
  const checks = { pkceCodeVerifier: kept.verifier, expectedState: kept.state, expectedNonce: kept.nonce };
  const refusals: unknown[] = [];
  for (const authentication of authenticationsFor(settings)) {
    const provider = await discover(settings, authentication);
    try {
      return [provider, await client.authorizationCodeGrant(provider, new URL(query, kept.redirectUri), checks)];
    } catch (error) {
      if (!isClientRefused(error)) throw error;
      refusals.push(error);
    }
  }
  throw refusals[0];
}

/** With `asksAnew`, whoever happens to be signed in at the provider does not count. */
export async function challenge(
  settings: OidcSettings,
  redirectUri: string,
  asksAnew: boolean,
): Promise<{ url: URL; kept: Challenge }> {
  const provider = await discover(settings);
  const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
  // Authelia gives groups only for this scope, and Keycloak refuses a scope that it does not have.
  const hasGroups = provider.serverMetadata().scopes_supported?.includes('groups');
  const url = client.buildAuthorizationUrl(provider, {
    redirect_uri: redirectUri,
    scope: `openid profile email${hasGroups ? ' groups' : ''}`,
    code_challenge: await client.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    state,
    nonce,
    ...(asksAnew && { prompt: 'login' }),
  });
  return { url, kept: { redirectUri, state, nonce, verifier } };
}

/** Null if the provider, or the user there, has said no. */
export async function identityFor(settings: OidcSettings, kept: Challenge, query: string): Promise<Identity | null> {
  const [provider, tokens] = await redeemCode(settings, kept, query).catch((error: unknown) => {
    if (error instanceof client.AuthorizationResponseError && error.error === 'access_denied') return [];
    throw error;
  });
  const proven = tokens?.claims();
  if (!provider || !tokens || !proven) return null;
  // Some providers put little more than the subject in the ID token.
  const told =
    provider.serverMetadata().userinfo_endpoint &&
    (await client.fetchUserInfo(provider, tokens.access_token, proven.sub));
  const claims: Record<string, unknown> = { ...proven, ...told };
  return {
    issuer: proven.iss,
    subject: proven.sub,
    names: [claims.preferred_username, claims.email].flatMap((claim) => textSchema.parse(claim) || []),
    groups: groupsSchema.parse(claims[settings.groupsClaim]),
    claimNames: Object.keys(claims),
  };
}

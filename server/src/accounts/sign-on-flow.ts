// What single sign-on and the sign-in with Nextcloud have in common. The browser goes to another site and returns, and
// a cookie holds the flow's state in between.

import { MINUTE, type SsoOutcome, type User } from '@towline/shared';
import { z } from 'zod';
import type { Author } from '../db/audit.ts';
import { DAY } from '../lib/clock.ts';
import type { Caller } from './credentials.ts';

export const FLOW_TTL_MS = 15 * MINUTE;
/** These sessions are short, so that the account and its groups are soon checked with the provider again. */
export const SSO_SESSION_MS = DAY;
/** The route is stored in a cookie, which holds at most 4 kB. */
const MAX_ROUTE_LENGTH = 2000;

export const flowFields = {
  until: z.number(),
  /** The page's route, to return to after the sign-on. */
  hash: z.string(),
  /** The id of the session whose account should be linked to the identity. Null for an ordinary sign-in. */
  linking: z.string().nullable(),
};

export function newFlow(now: number, page: URL, linking: Caller | null): z.infer<z.ZodObject<typeof flowFields>> {
  return {
    until: now + FLOW_TTL_MS,
    hash: page.hash.length < MAX_ROUTE_LENGTH ? page.hash : '',
    linking: linking?.credentialId ?? null,
  };
}

/** The browser goes to `url`. It stores `sealed`, and sends it back together with `state`. */
export interface SignOnStart {
  url: string;
  state: string;
  sealed: string;
}

export interface SignOnResult {
  user: User | null;
  outcome: SsoOutcome | null;
  /** `redirectUri` has the origin of the page that started the flow. */
  flow: { hash: string; redirectUri: string } | null;
  /** Set if the flow needs another step at the provider. */
  nextUrl?: string;
}

export interface SignOnProvider {
  begin(author: Author, page: URL, linking: Caller | null): Promise<SignOnStart>;
  finish(author: Author, sealed: string | undefined, query: string): Promise<SignOnResult>;
}

import { randomBytes } from 'node:crypto';
import {
  NEXTCLOUD_TOKEN_TTL_MS,
  type NextcloudAccess,
  type NextcloudCheck,
  Problem,
  type ProblemCode,
  type SsoOutcome,
} from '@towline/shared';
import { z } from 'zod';
import type { Caller, Credentials } from '../accounts/credentials.ts';
import {
  flowFields,
  newFlow,
  type SignOnProvider,
  type SignOnResult,
  type SignOnStart,
} from '../accounts/sign-on-flow.ts';
import { userOfSession } from '../accounts/users.ts';
import type { Author } from '../db/audit.ts';
import type { Database } from '../db/database.ts';
import type { SecretBox } from '../db/secret-box.ts';
import type { Log } from '../lib/log.ts';
import type { HttpClient } from '../net/http-client.ts';
import type { NextcloudAccounts } from './nextcloud-accounts.ts';
import type { Nextcloud, NextcloudStore } from './nextcloud-store.ts';
import { testSetup } from './setup-test.ts';
import { redeemTicket } from './tickets.ts';

const PURPOSE = 'sign-in with Nextcloud';

const flowSchema = z.object({ ...flowFields, state: z.string(), redirectUri: z.string() });

const OUTCOME_BY_PROBLEM: Partial<Record<ProblemCode, SsoOutcome>> = {
  forbidden: 'nextcloud_refused',
  name_taken: 'nextcloud_taken',
};

interface Dependencies {
  database: Database;
  box: SecretBox;
  http: HttpClient;
  log: Log;
  store: NextcloudStore;
  accounts: NextcloudAccounts;
  credentials: Credentials;
}

function appPageUrl({ url }: Nextcloud, page: 'sign-in' | 'consent', state: string): string {
  return `${url}/index.php/apps/towline/${page}?state=${state}`;
}

/** Towline's side of its Nextcloud app: the dialog's tokens, the sign-in with Nextcloud, and the test of the set-up. */
export class NextcloudApp implements SignOnProvider {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Resolves to null if the user must first consent to an app password. */
  async createToken(author: Author, sealedTicket: string, origin: string | undefined): Promise<NextcloudAccess | null> {
    const { database, store, accounts, credentials } = this.#deps;
    const nextcloud = await store.require();
    if (origin !== new URL(nextcloud.url).origin)
      throw new Problem('cross_origin', 'Only the Nextcloud that Towline is set up for may send this request.');
    const ticket = await redeemTicket(database, nextcloud, 'dialog', sealedTicket, author.at);
    const admission = await accounts.admit(author, nextcloud, ticket);
    if (!admission) return null;
    const options = { label: '', origin, ttlMs: NEXTCLOUD_TOKEN_TTL_MS };
    const { secret } = await credentials.issue(author, 'nextcloud', admission.user, options);
    return { token: secret, destination: admission.connectionName };
  }

  async begin({ at }: Author, page: URL, linking: Caller | null): Promise<SignOnStart> {
    const { store, box } = this.#deps;
    const state = randomBytes(32).toString('base64url');
    const flow: z.infer<typeof flowSchema> = { ...newFlow(at, page, linking), state, redirectUri: page.origin };
    return { url: appPageUrl(await store.require(), 'sign-in', state), state, sealed: box.seal(flow, PURPOSE) };
  }

  /**
   * Nextcloud gives the ticket only to the browser in which its user is signed in, and that browser must also hold the
   * flow's cookie. A link that someone else started therefore signs in neither that person nor the user who clicks it.
   */
  async finish(author: Author, sealed: string | undefined, query: string): Promise<SignOnResult> {
    const { database, box, log, store, accounts } = this.#deps;
    const flow = sealed ? box.open(sealed, PURPOSE, flowSchema) : null;
    const sealedTicket = new URLSearchParams(query).get('ticket');
    if (!sealedTicket) return { user: null, outcome: 'nextcloud_declined', flow };
    try {
      const nextcloud = await store.require();
      // The ticket is used up even if this browser did not start the flow, so that it is worthless in a log or a
      // history.
      const ticket = await redeemTicket(database, nextcloud, 'sign-in', sealedTicket, author.at);
      const linkTo = flow?.linking ? await userOfSession(database.read, flow.linking) : null;
      if (!flow || flow.until < author.at || flow.state !== ticket.state || (flow.linking && !linkTo))
        return { user: null, outcome: 'expired', flow };
      const admission = await accounts.admit(author, nextcloud, ticket, linkTo);
      if (!admission) return { user: null, outcome: null, flow, nextUrl: appPageUrl(nextcloud, 'consent', flow.state) };
      if (linkTo) return { user: null, outcome: 'nextcloud_linked', flow };
      return { user: admission.user, outcome: admission.isRenamed ? 'nextcloud_renamed' : null, flow };
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      log.warn({ event: 'nextcloud.sign_in_failed', reason: error.message }, 'a sign-in with Nextcloud failed');
      return { user: null, outcome: OUTCOME_BY_PROBLEM[error.code] ?? 'nextcloud_failed', flow };
    }
  }

  async test({ at }: Author, page: URL, signal: AbortSignal): Promise<NextcloudCheck[]> {
    return testSetup(this.#deps.http, await this.#deps.store.require(), page, at, signal);
  }
}

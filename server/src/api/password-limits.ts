import { Problem } from '@towline/shared';
import type { Request, RequestHandler, Response } from 'express';
import { ipKeyGenerator, MemoryStore, rateLimit, type Store } from 'express-rate-limit';
import { MINUTE } from '../lib/clock.ts';
import type { SharedCounts } from '../model/leases.ts';
import type { Services } from './services.ts';

const WINDOW_MINUTES = 15;

type KeyOf = (request: Request, response: Response) => string | Promise<string>;

/**
 * Counts failures both across all nodes and in this process, so that the limit still applies when Redis is unavailable.
 */
function storeOf(shared: SharedCounts, prefix: string): Store {
  const localStore = new MemoryStore();
  const addShared = (key: string, amount: number): Promise<number | null> =>
    shared.add(`${prefix} ${key}`, amount, WINDOW_MINUTES * MINUTE);
  return {
    init: (options) => localStore.init(options),
    async increment(key) {
      const { totalHits, resetTime } = await localStore.increment(key);
      return { totalHits: Math.max(totalHits, (await addShared(key, 1)) ?? 0), resetTime };
    },
    decrement: async (key) => void (await Promise.all([localStore.decrement(key), addShared(key, -1)])),
    resetKey: (key) => localStore.resetKey(key),
  };
}

function limitFailures(store: Store, limit: number, keyOf: KeyOf): RequestHandler {
  return rateLimit({
    windowMs: WINDOW_MINUTES * MINUTE,
    store,
    limit,
    skipSuccessfulRequests: true,
    // An attempt counts as a failure even if the client disconnects before the reply. A 503 does not count, because an
    // outage reveals nothing about the password.
    requestWasSuccessful: (_request, response) =>
      response.writableEnded && (response.statusCode < 400 || response.statusCode === 503),
    standardHeaders: true,
    legacyHeaders: false,
    validate: false,
    keyGenerator: keyOf,
    handler: (_request, _response, next) =>
      next(new Problem('too_many_logins', `Too many incorrect passwords. Try again in ${WINDOW_MINUTES} minutes.`)),
  });
}

/**
 * Rate-limits wrong passwords. The strictest limit applies to one name from one address, so that an attacker cannot
 * easily lock out the account's owner. The key for a name includes its password hash, so resetting the password ends a
 * lockout.
 */
export function passwordLimits(
  { failures: shared, users }: Pick<Services, 'failures' | 'users'>,
  nameOf: (request: Request, response: Response) => unknown,
): RequestHandler[] {
  const address: KeyOf = (request) => ipKeyGenerator(request.ip ?? '');
  const name: KeyOf = async (request, response) => {
    const submittedName = nameOf(request, response);
    const key = typeof submittedName === 'string' ? submittedName.trim().toLowerCase().slice(0, 64) : '';
    return `${key} ${await users.passwordHashOf(key)}`;
  };
  return [
    limitFailures(storeOf(shared, 'both'), 10, async (...call) => `${address(...call)} ${await name(...call)}`),
    limitFailures(storeOf(shared, 'address'), 100, address),
    limitFailures(storeOf(shared, 'name'), 100, name),
  ];
}

export function checkPasswordsAreOn({ allowsPasswords }: Pick<Services, 'allowsPasswords'>): RequestHandler {
  return (_request, _response, next) =>
    next(
      allowsPasswords
        ? undefined
        : new Problem('forbidden', 'Password sign-in is turned off on this server. Use single sign-on.'),
    );
}

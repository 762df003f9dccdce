import { type Clock, SECOND } from './clock.ts';
import { DatabaseAway } from './database-away.ts';
import type { Log } from './log.ts';
import { Loop } from './loop.ts';

interface LeaseKeeping {
  name: string;
  leaseMs: number;
  clock: Clock;
  log: Log;
  /** Renews this node's leases, and takes over expired ones if it may. Can resolve to the time to the next expiry. */
  round(mayTakeOver: boolean): Promise<number | undefined>;
}

/**
 * A loop for leases in the database. A lease also runs out while the database is away, and its holder is then not
 * to blame. So a node takes over only once it has itself been in touch for long enough for the others to renew.
 */
export function keepingLeases({ name, leaseMs, clock, log, round }: LeaseKeeping): Loop {
  const graceMs = leaseMs / 2;
  let lastInTouchAt = Number.NEGATIVE_INFINITY;
  let takeOverFrom = 0;

  async function keep(): Promise<number | undefined> {
    // The clock may have gone back.
    takeOverFrom = Math.min(takeOverFrom, clock.now() + graceMs);
    const wasInTouch = (): boolean => clock.now() - lastInTouchAt <= graceMs;
    try {
      const msLeft = await round(wasInTouch() && clock.now() >= takeOverFrom);
      if (!wasInTouch()) takeOverFrom = clock.now() + graceMs;
      lastInTouchAt = clock.now();
      return lastInTouchAt < takeOverFrom ? takeOverFrom - lastInTouchAt : msLeft;
    } catch (error) {
      if (error instanceof DatabaseAway) return Math.min(SECOND / 2, graceMs / 4);
      throw error;
    }
  }

  return new Loop({ name, everyMs: leaseMs / 3, clock, log, round: keep });
}

import { SECOND } from '@towline/shared';
import { Loop, type Service } from '../lib/loop.ts';
import type { SideTasks } from '../lib/side-tasks.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { watchClock } from './clock-watch.ts';
import type { LoopHealth } from './loop-health.ts';

interface LoopWorker {
  round(): Promise<unknown>;
  tasks: SideTasks;
}

interface Options {
  queue: QueueContext;
  pulse: LoopHealth;
  leaseMs: number;
  ended: AbortSignal;
}

/**
 * Creates a loop that makes the node unhealthy if it stops. All loops except `alerts` wait while the clock is behind,
 * and waiting counts as stopped.
 */
export function createCriticalLoop(
  name: 'checker' | 'scheduler' | 'alerts',
  worker: LoopWorker,
  { queue, pulse, leaseMs, ended }: Options,
): Service {
  let waitsUntil: number | null = null;
  async function round(): Promise<unknown> {
    if (name !== 'alerts') waitsUntil = await watchClock(queue, leaseMs);
    return waitsUntil === null ? worker.round() : undefined;
  }
  const loop = new Loop({ name, everyMs: SECOND / 2, clock: queue.clock, log: queue.log, round });
  const health = {
    get lastRoundAt(): number | null {
      return waitsUntil ?? loop.lastRoundAt;
    },
  };
  pulse.watch(name, health, ended);
  return { start: () => loop.start(), stop: () => loop.stop().then(() => worker.tasks.waitForAll()) };
}

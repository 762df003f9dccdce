import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { until } from './scope.ts';

const PRELOAD = ['--require', fileURLToPath(new URL('trap.cjs', import.meta.url))];

export const beforeAndAfter = (...steps) => steps.flatMap((step) => [`before ${step}`, `after ${step}`]);
export const COMMITS = ['queued', 'running', 'committing', 'done'].map((status) => `commit of ${status}`);

/**
 * Starts a `Program` that receives `signal` when it reaches `step` for the `time`-th time. Resolves to a function that
 * returns whether the trap has fired.
 */
export async function startWithTrap(server, step, { time = 1, signal = 'SIGKILL', ...environment } = {}) {
  await server.start(PRELOAD, { TRAP_AT: step, TRAP_TIME: String(time), TRAP_SIGNAL: signal, ...environment });
  const running = server.process;
  running.child.kill('SIGUSR2');
  await until('the trap to be set', () => running.stderr.includes('armed'));
  // The trap reports just before it sends its signal. A SIGCONT that came in between would be lost.
  const isFrozen = () => execFileSync('ps', ['-o', 'state=', '-p', String(running.child.pid)]).includes('T');
  return () => running.stderr.includes('trapped') && (signal !== 'SIGSTOP' || isFrozen());
}

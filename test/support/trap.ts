import { fileURLToPath } from 'node:url';
import { until } from './scope.ts';

const PRELOAD = ['--require', fileURLToPath(new URL('trap.cjs', import.meta.url))];

export const around = (...steps) => steps.flatMap((step) => [`before ${step}`, `after ${step}`]);
export const COMMITS = ['queued', 'running', 'committing', 'done'].map((status) => `commit of ${status}`);

/** Starts a `Program` that gets the signal when it comes to the step for that time. Resolves to a way to ask if it has. */
export async function startWithTrap(server, step, { time = 1, signal = 'SIGKILL', ...environment } = {}) {
  await server.start(PRELOAD, { TRAP_AT: step, TRAP_TIME: String(time), TRAP_SIGNAL: signal, ...environment });
  const running = server.process;
  running.child.kill('SIGUSR2');
  await until('the trap to be set', () => running.stderr.includes('armed'));
  return () => running.stderr.includes('trapped');
}

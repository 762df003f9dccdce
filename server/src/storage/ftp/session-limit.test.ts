import { expect, test } from 'vitest';
import { ServerFullError, withinSessionLimit } from './session-limit.ts';

test("a timed-out wait for a session reports the server's refusal and that Towline's own transfers hold the sessions", async () => {
  const account = { host: 'full.test', port: 21, username: 'ann' };
  const [timeouts, { signal }] = [{ timeoutMs: 60_000, maxSessionWaitMs: 1 }, new AbortController()];
  await withinSessionLimit(account, async () => ({ closed: new Promise(() => {}) }), timeouts, signal);
  const refuse = (): Promise<never> => Promise.reject(new ServerFullError('transient', 'unreachable', '421 Full.'));
  await expect(withinSessionLimit(account, refuse, timeouts, signal)).rejects.toThrow(
    /Other Towline transfers.*421 Full/,
  );
});

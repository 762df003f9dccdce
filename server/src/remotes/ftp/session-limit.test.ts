import { expect, test } from 'vitest';
import { ServerFull, withinSessionLimit } from './session-limit.ts';

test("a brief wait for a session ends with the server's refusal and its cause", async () => {
  const account = { host: 'full.test', port: 21, username: 'ann' };
  const [timeouts, { signal }] = [{ timeoutMs: 60_000, maxSessionWaitMs: 1 }, new AbortController()];
  await withinSessionLimit(account, async () => ({ closed: new Promise(() => {}) }), timeouts, signal);
  const refuse = (): Promise<never> => Promise.reject(new ServerFull('transient', 'unreachable', '421 Full.'));
  await expect(withinSessionLimit(account, refuse, timeouts, signal)).rejects.toThrow(/own transfers.*421 Full/);
});

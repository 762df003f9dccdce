import type { Connection } from '@towline/shared';

/** Returns the connection's problem if it is on hold or its last login failed, and otherwise null. */
export function describeConnectionProblem({ held, problem }: Connection): { label: string; message: string } | null {
  if (held) return { label: 'On hold', message: held.message };
  const label = problem?.code === 'host_key_mismatch' ? 'Host key changed' : 'Last login failed';
  return problem && { label, message: problem.message };
}

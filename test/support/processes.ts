import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { findProgram } from '../../scripts/find-program.ts';
import { onEnd, until } from './scope.ts';

export function requireProgram(...commands) {
  const path = findProgram(...commands);
  if (!path) throw new Error(`${commands[0]} is missing. "npx pnpm test" installs it.`);
  return path;
}

/**
 * Starts a process that is stopped when the scope ends. `output` collects what the process prints, and `ended` resolves
 * to its exit code or signal.
 */
export function launch(command, args, { endWith = 'SIGKILL', ...options } = {}) {
  const child = spawn(command, args, options);
  const running = {
    child,
    stdout: '',
    stderr: '',
    get output() {
      return this.stdout + this.stderr;
    },
    ended: once(child, 'close').then(([code, signal]) => code ?? signal),
    async stop(signal = endWith) {
      const exited = child.exitCode !== null || child.signalCode !== null || once(child, 'exit');
      child.kill(signal);
      child.kill('SIGCONT');
      await exited;
      return child.exitCode;
    },
  };
  child.stdin?.on('error', () => {});
  for (const name of ['stdout', 'stderr']) {
    child[name]?.setEncoding('utf8').on('data', (text) => {
      running[name] += text;
    });
  }
  onEnd(() => running.stop());
  return running;
}

export async function run(command, args, { input = '', ...options } = {}) {
  const running = launch(command, args, options);
  running.child.stdin.end(input);
  const code = await running.ended;
  return { code, stdout: running.stdout, stderr: running.stderr };
}

export async function mustRun(command, args, options) {
  const { code, stdout, stderr } = await run(command, args, options);
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

const allocatedPorts = new Set();

async function isFree(port) {
  if (allocatedPorts.has(port)) return false;
  allocatedPorts.add(port);
  const server = createServer().listen(port, '127.0.0.1');
  const listens = await once(server, 'listening').catch(() => false);
  await new Promise((closed) => server.close(closed));
  return Boolean(listens);
}

/**
 * Returns the first of `count` consecutive free ports. The ports are below the system's ephemeral range, so that no
 * outgoing socket takes one before its server listens. Each test worker has its own range.
 */
export async function freePort(count = 1) {
  const stretch = 10_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 11) * 2000;
  while (true) {
    const first = stretch + Math.floor(Math.random() * (2000 - count));
    if ((await Promise.all(Array.from({ length: count }, (_, index) => isFree(first + index)))).every(Boolean))
      return first;
    if (allocatedPorts.size > 1000) allocatedPorts.clear();
  }
}

export function untilListening(port, running, host = '127.0.0.1') {
  return until(`port ${port} to open`, async () => {
    if (running.child.exitCode !== null) throw new Error(`The server exited:\n${running.output}`);
    const socket = connect(port, host);
    const isOpen = await once(socket, 'connect').catch(() => false);
    socket.destroy();
    return isOpen;
  });
}

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import which from 'which';

const RESTART_AFTER_MS = 1000;
const START_WITHIN_MS = 3000;

/**
 * The shell starts a watcher on standard input, then replaces itself with Redis. The pipe closes when Towline exits,
 * even after `kill -9`. The watcher then stops Redis and removes its folder.
 */
const EXIT_WITH_PARENT_SCRIPT = 'dir=$1; shift; exec 3<&0; (read -r _ <&3; kill $$ && rm -rf "$dir") & exec "$@"';

/** A socket's file exists shortly before the socket accepts connections. */
function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/**
 * A Redis server that Towline runs itself, on a Unix socket that only this user can open. It stores nothing on disk.
 */
export class PrivateRedis {
  // Not in the data folder, whose path may be too long for a socket and whose file system may not support sockets.
  readonly #folder = mkdtempSync(join(tmpdir(), 'towline-redis-'));
  readonly socketPath = join(this.#folder, 'socket');
  readonly #program: string;
  #child: ChildProcess | undefined;
  #restartTimer: NodeJS.Timeout | undefined;

  private constructor(program: string) {
    this.#program = program;
  }

  /** Resolves to null if neither redis-server nor valkey-server is on PATH, or on Windows. */
  static async start(): Promise<PrivateRedis | null> {
    const program = which.sync('redis-server', { nothrow: true }) ?? which.sync('valkey-server', { nothrow: true });
    if (!program || process.platform === 'win32') return null;
    const redis = new PrivateRedis(program);
    redis.#spawn();
    for (
      let waited = 0;
      waited < START_WITHIN_MS && redis.#child && !(await isListening(redis.socketPath));
      waited += 10
    )
      await sleep(10);
    return redis;
  }

  async stop(): Promise<void> {
    clearTimeout(this.#restartTimer);
    const child = this.#child;
    this.#child = undefined;
    child?.kill('SIGKILL');
    if (child) await once(child, 'exit');
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #spawn(): void {
    const options = [
      '--port',
      '0',
      '--unixsocket',
      this.socketPath,
      '--unixsocketperm',
      '700',
      '--save',
      '',
      '--dir',
      this.#folder,
    ];
    const child = spawn('/bin/sh', ['-c', EXIT_WITH_PARENT_SCRIPT, 'sh', this.#folder, this.#program, ...options], {
      stdio: ['pipe', 'ignore', 'ignore'],
      // Leave the terminal's process group, so that Ctrl-C does not stop Redis while Towline still needs it.
      detached: true,
    });
    this.#child = child;
    child.on('error', () => {});
    child.stdin.on('error', () => {});
    child.on('exit', () => {
      if (this.#child !== child) return;
      this.#child = undefined;
      this.#restartTimer = setTimeout(() => this.#spawn(), RESTART_AFTER_MS);
    });
  }
}

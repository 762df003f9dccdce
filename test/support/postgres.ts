import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync } from 'node:fs';
import pg from 'pg';
import { freePort, launch, mustRun, requireProgram } from './processes.ts';
import { onEnd, tempFolder, until } from './scope.ts';

/** PostgreSQL refuses to run as root. */
function unprivileged() {
  if (process.getuid() !== 0) return {};
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  return { uid, gid };
}

export async function runSql(url, text, values) {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 5000 }).on('error', () => {});
  try {
    await client.connect();
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Resolves to the URL of a new, empty database on the server that `serverUrl` names. */
export async function newDatabase(serverUrl, options = '') {
  const name = `test_${randomBytes(6).toString('hex')}`;
  await runSql(serverUrl, `create database ${name} ${options}`);
  return new URL(name, serverUrl).href;
}

/** Starts PostgreSQL on loopback. Unless `durable` is set, fsync is off, which would matter only in a power cut. */
export async function startPostgres({ durable = false } = {}) {
  const [folder, port, user] = [tempFolder(), await freePort(), unprivileged()];
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  await mustRun(
    requireProgram('initdb'),
    ['-D', folder, '--username=towline', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'],
    options,
  );
  const settings = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    max_connections: 200,
    fsync: durable,
    full_page_writes: durable,
  };
  const url = `postgres://towline@127.0.0.1:${port}/postgres`;
  let running = null;
  const postgres = {
    port,
    url,
    async start() {
      const args = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
      running = launch(requireProgram('postgres'), ['-D', folder, ...args], { ...options, endWith: 'SIGQUIT' });
      await until(
        'PostgreSQL to start',
        () => {
          if (running.child.exitCode !== null) throw new Error(`PostgreSQL exited:\n${running.output}`);
          return runSql(url, 'select 1').catch(() => false);
        },
        { seconds: 60 },
      );
    },
    /** `fast` is a clean shutdown. After `immediate`, PostgreSQL must recover as after a crash. */
    stop: (mode = 'fast') => running.stop({ fast: 'SIGINT', immediate: 'SIGQUIT' }[mode]),
  };
  await postgres.start();
  return postgres;
}

/** Creates a database on the shared PostgreSQL server, and drops it when the scope ends. */
export async function testDatabase(options) {
  const serverUrl = process.env.TEST_POSTGRES_URL;
  const url = await newDatabase(serverUrl, options);
  onEnd(() => runSql(serverUrl, `drop database ${new URL(url).pathname.slice(1)} with (force)`));
  return url;
}

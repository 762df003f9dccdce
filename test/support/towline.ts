import { randomUUID, scryptSync } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Credentials } from '../../server/src/accounts/credentials.ts';
import { startApp } from '../../server/src/app/app.ts';
import { readConfig } from '../../server/src/app/config.ts';
import { dataFolderAt, openDataFolder } from '../../server/src/app/installation/data-folder.ts';
import { openDatabase } from '../../server/src/app/installation/database.ts';
import { systemClock } from '../../server/src/lib/clock.ts';
import { systemTcp } from '../../server/src/net/tcp.ts';
import { diskUsage } from '../../server/src/storage/disk/folders.ts';
import { Account, filesBelow, PASSWORD } from './account.ts';
import { SkippingClock } from './clock.ts';
import { testDatabase } from './postgres.ts';
import { freePort, launch, run } from './processes.ts';
import { onEnd, tempFolder, until } from './scope.ts';
import { copyPostgresTemplate, copySqliteTemplate } from './templates.ts';

const BUILT = new URL('../../dist/', import.meta.url);
export const PROGRAM = fileURLToPath(new URL('towline.cjs', BUILT));

const QUICK = { TOWLINE_REDIS_URL: 'off', TOWLINE_ALLOW_HOSTS: '127.0.0.1', TOWLINE_RETRY_DELAYS: '20ms,20ms,20ms' };

/** Whether the servers in this test run use PostgreSQL. */
export const ON_POSTGRES = process.env.TEST_DATABASE === 'postgres';

/**
 * Settings for tests that kill a server. On PostgreSQL, a killed server's work is taken over only after its lease
 * expires.
 */
export const SHORT_LEASE = ON_POSTGRES ? { TOWLINE_WORKER_LEASE: '1500ms' } : {};

/** The environment without the developer's own Towline and proxy settings. */
export function cleanEnvironment() {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^TOWLINE_|_proxy$|^NODE_ENV$/i.test(name)),
  );
}

/** A stored hash states its own cost. This one has the lowest cost, so that signing in takes no time. */
const PASSWORD_HASH = `scrypt$2$1$1$$${scryptSync(PASSWORD, '', 32, { N: 2, r: 1, p: 1 }).toString('base64')}`;

class Server {
  url = '';
  #ownsFolder;

  /** A setting given as undefined is left unset. */
  constructor(settings) {
    this.settings = { ...QUICK, ...settings, TOWLINE_DATA_DIR: settings.TOWLINE_DATA_DIR ?? tempFolder() };
    this.dataDir = this.settings.TOWLINE_DATA_DIR;
    this.#ownsFolder = !settings.TOWLINE_DATA_DIR;
  }

  /** Creates a database for the server, unless its settings already name one. */
  async prepare() {
    if (ON_POSTGRES && !('TOWLINE_DATABASE_URL' in this.settings))
      this.settings.TOWLINE_DATABASE_URL = await testDatabase();
  }

  /** Does nothing if the test has chosen the folder or the database, or has used either already. */
  async #copyTemplate() {
    if (!this.#ownsFolder || this.settings.TOWLINE_DATABASE_URL || readdirSync(this.dataDir).length > 0) return;
    if (ON_POSTGRES && !('TOWLINE_DATABASE_URL' in this.settings))
      this.settings.TOWLINE_DATABASE_URL = await copyPostgresTemplate();
    else await copySqliteTemplate(dataFolderAt(this.dataDir).database);
  }

  /** Returns another node of the same installation, not yet started. */
  sibling(settings = {}, ...rest) {
    const { TOWLINE_PORT: _port, ...shared } = this.settings;
    return new this.constructor({ ...shared, ...settings }, ...rest);
  }

  async withDatabase(work) {
    await this.prepare();
    const config = readConfig({ ...this.settings, TOWLINE_WORKER_LEASE: '30s' });
    const database = await openDatabase(config, openDataFolder(config));
    return work(database).finally(() => database.close());
  }

  /** Writes the user straight into the database. A server that has no database yet gets a copy of the template. */
  async addUser(name, { admin = false, quotaBytes = null } = {}) {
    const user = { id: randomUUID(), name, admin };
    const row = { ...user, admin: Number(admin), name_key: name.toLowerCase(), quota_bytes: quotaBytes };
    const values = { ...row, password_hash: PASSWORD_HASH, created_at: Date.now() };
    await this.#copyTemplate();
    return this.withDatabase(async (database) => {
      await database.write((sql) => sql.insertInto('users').values(values).execute());
      return this.#signIn(database, user);
    });
  }

  /** Issues a token for an existing user, and returns the `Account`. */
  signIn(user) {
    return this.withDatabase((database) => this.#signIn(database, user));
  }

  async #signIn(database, user) {
    return new Account(
      this,
      user,
      (
        await new Credentials(database, systemClock).issue(
          { name: null, via: 'command line', address: null, at: Date.now() },
          'token',
          user,
          { label: 'tests' },
        )
      ).secret,
    );
  }

  staged() {
    return filesBelow(join(this.dataDir, 'staging'));
  }
}

/** Runs the server inside the test's process, with a clock that the test can move. */
export class InProcess extends Server {
  events = [];

  constructor(settings = {}, runtime = {}) {
    super(settings);
    const record = (level) => (fields, message) => this.events.push({ level, message, ...fields });
    const log = { info: record('info'), warn: record('warn'), error: record('error') };
    this.runtime = { clock: new SkippingClock(), log, tcp: systemTcp, diskUsage, built: BUILT, ...runtime };
    this.clock = this.runtime.clock;
  }

  async start() {
    await this.prepare();
    this.app = await startApp(readConfig({ TOWLINE_PORT: '0', ...this.settings }), this.runtime);
    this.url = this.app.url;
    onEnd(this.app.stop);
    return this;
  }

  stop() {
    return this.app.stop();
  }
}

/** Runs the built program as a separate process. It keeps its port across restarts. */
export class Program extends Server {
  constructor(settings = {}, path = PROGRAM) {
    super(settings);
    this.path = path;
  }

  get environment() {
    return { ...cleanEnvironment(), ...this.settings };
  }

  async launch(nodeOptions = [], environment = {}) {
    await this.prepare();
    this.settings.TOWLINE_PORT ??= String(await freePort());
    this.url = `http://127.0.0.1:${this.settings.TOWLINE_PORT}${this.settings.TOWLINE_BASE_PATH ?? ''}/`;
    this.process = launch(process.execPath, [...nodeOptions, this.path, 'serve'], {
      env: { ...this.environment, ...environment },
    });
  }

  async start(...options) {
    await this.launch(...options);
    await until('the server to start', () => {
      if (this.process.child.exitCode !== null) throw new Error(`The server exited:\n${this.process.output}`);
      return this.process.stderr.includes('is serving');
    });
    return this;
  }

  stop(signal = 'SIGTERM') {
    return this.process.stop(signal);
  }

  command(args, { env, ...options } = {}) {
    return run(process.execPath, [this.path, ...args], { env: { ...this.environment, ...env }, ...options });
  }
}

async function withAdmin(server) {
  const ann = await server.addUser('ann', { admin: true });
  return { server: await server.start(), ann };
}

export function startInProcess(settings, runtime) {
  return withAdmin(new InProcess(settings, runtime));
}

export function startProgram(settings) {
  return withAdmin(new Program(settings));
}

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { ApiClient, hasEnded } from '@towline/shared';
import { until } from './scope.ts';

export const PASSWORD = 'correct horse battery';

/** Each poll takes processor time from the work that the test waits for. */
const API_POLLING = { everyMs: 10, upToMs: 100 };

export function filesBelow(folder) {
  if (!existsSync(folder)) return [];
  try {
    const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    return entries.map((entry) => relative(folder, join(entry.parentPath, entry.name))).sort();
  } catch (error) {
    // The server may remove a staging folder while the tree is read.
    if (error.code === 'ENOENT') return filesBelow(folder);
    throw error;
  }
}

/** Summarizes how a transfer ended, such as "done" or "failed blocked". */
export function endOf({ status, error, cancelReason }) {
  return [status, error?.code ?? cancelReason].filter(Boolean).join(' ');
}

/** A user of the server under test. Calls the API with the user's token, and accesses the user's home on disk. */
export class Account {
  constructor(server, user, token) {
    Object.assign(this, {
      server,
      id: user.id,
      name: user.name,
      token,
      home: join(server.dataDir, 'files', user.name),
    });
  }

  /** Returns the same user for another node. */
  at(server) {
    return new Account(server, this, this.token);
  }

  get api() {
    return new ApiClient(this.server.url, this.token);
  }

  call(name, input) {
    return this.api.call(name, input);
  }

  /** Sends a raw request, for cases that the typed client cannot produce. */
  fetch(path, { headers, ...options } = {}) {
    return fetch(`${this.server.url}api${path}`, {
      headers: { authorization: `Bearer ${this.token}`, ...headers },
      ...options,
    });
  }

  queue(url, rest = {}) {
    return this.call('queue', { body: { url, ...rest } });
  }

  async download(url, rest) {
    return this.ended((await this.queue(url, rest)).id);
  }

  group(id) {
    return this.call('getGroup', { id });
  }

  groupWhen(id, isReached, options) {
    return until(`a group where ${isReached}`, () => this.group(id).then((group) => isReached(group) && group), {
      ...API_POLLING,
      ...options,
    });
  }

  groupEnded(id, options) {
    return this.groupWhen(id, ({ endedAt }) => endedAt, options);
  }

  async downloadGroup(body) {
    return this.groupEnded((await this.call('addGroup', { body })).id);
  }

  async previewPaths(body) {
    return (await this.call('previewGroup', { body })).items.map(({ path }) => path);
  }

  /** Prepares and starts an immediate download, then closes the `start` request as the page does. */
  async startNow(url) {
    const { id } = await this.call('prepare', { body: { url } });
    await (await this.api.send('start', { id })).body.cancel();
    return id;
  }

  get(id) {
    return this.call('get', { id });
  }

  async count(status) {
    return (await this.call('list', { query: { status, limit: 1 } })).total;
  }

  async events(id) {
    return (await this.call('history', { id })).items.map(({ type, reason }) =>
      [type, reason].filter(Boolean).join(' '),
    );
  }

  when(id, isReached, options) {
    return until(
      `a transfer where ${isReached}`,
      () => this.get(id).then((transfer) => isReached(transfer) && transfer),
      { ...API_POLLING, ...options },
    );
  }

  ended(id, options) {
    return this.when(id, hasEnded, options);
  }

  /** Writes a file directly to the user's home, bypassing Towline. */
  write(path, content) {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), content);
  }

  files() {
    return filesBelow(this.home);
  }

  read(path) {
    return readFileSync(join(this.home, path));
  }
}

/**
 * Waits until the response to `start` has sent `count` keep-alive newlines. Resolves to a response with the complete
 * body.
 */
export async function afterNewlines(response, count) {
  // Avoid `clone`: Node cancels the original's body when a clone is garbage-collected.
  const [watched, whole] = response.body.tee();
  const reader = watched.getReader();
  for (let seen = 0; seen < count; ) seen += (await reader.read()).value.length;
  return new Response(whole);
}

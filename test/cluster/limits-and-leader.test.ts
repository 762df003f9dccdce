import { describe, expect, test } from 'vitest';
import { Leader } from '../../server/src/cluster/leader.ts';
import { NO_NOTIFIER } from '../../server/src/db/notifier.ts';
import { endOf } from '../support/account.ts';
import { KiB, MiB, noise } from '../support/bytes.ts';
import { distantCron } from '../support/clock.ts';
import { startHook } from '../support/inbox.ts';
import { startIndex } from '../support/indexes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { startNodes, WEB, WORKER } from '../support/nodes.ts';
import { PARTNERS } from '../support/partners.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { InProcess, Program, SHORT_LEASE } from '../support/towline.ts';

const FILE = noise(20 * KiB);
const DAY = 86_400_000;
const THREE_NODES = [{}, {}, {}];
const attemptsOn = (node) => node.events.filter(({ event }) => event === 'transfer.attempt').length;

/** Queues `count` transfers concurrently, spread over all nodes. Resolves to the transfers once they have ended. */
async function queueConcurrently(anns, count, request) {
  const ends = Array.from({ length: count }, async (_, number) => {
    const ann = anns[number % anns.length];
    return ann.call('start', { id: (await ann.queue(...request(number))).id });
  });
  return Promise.all(ends);
}

describe('across all nodes', () => {
  fullMatrixTest('the concurrency limit per site is enforced, and each node has its own slots', async () => {
    const { nodes, anns } = await startNodes(THREE_NODES, { TOWLINE_MAX_PER_SITE: '5', TOWLINE_MAX_BACKGROUND: '2' });
    const serve = (visit) => visit.file(FILE, { rate: 200 * KiB });
    const site = await startSite((visit) => visit.number > 5 && serve(visit));
    const racing = queueConcurrently(anns, 60, (number) => [`${site.url}/${number}`]);
    await until('the cap to be reached', () => site.visits.length >= 5);
    for (const visit of site.visits.slice(0, 5)) void serve(visit);
    const ends = await racing;
    expect([new Set(ends.map(endOf)), site.visits.length, site.maxOpen]).toEqual([new Set(['done']), 60, 5]);
    expect(Math.min(...nodes.map(attemptsOn))).toBeGreaterThan(0);
  });

  test("a user's limit on immediate downloads is enforced", async () => {
    const { anns } = await startNodes(THREE_NODES, { TOWLINE_MAX_IMMEDIATE: '4' });
    const site = await startSite(() => {});
    const starts = Array.from({ length: 12 }, (_, number) =>
      anns[number % 3].startNow(site.url).then(
        () => 'begun',
        ({ code }) => code,
      ),
    );
    expect((await Promise.all(starts)).sort()).toEqual([
      ...Array(4).fill('begun'),
      ...Array(8).fill('too_many_immediate'),
    ]);
  });

  test("a user's quota is enforced", async () => {
    const { nodes } = await startNodes(THREE_NODES, { TOWLINE_MAX_PER_SITE: '16', TOWLINE_MAX_BACKGROUND: '4' });
    const bob = await nodes[0].addUser('bob', { quotaBytes: 5 * FILE.length });
    const site = await startSite((visit) => visit.file(FILE, { rate: 100 * KiB }));
    await queueConcurrently(
      nodes.map((node) => bob.at(node)),
      12,
      () => [`${site.url}/a.bin`],
    );
    expect(bob.files()).toHaveLength(5);
  });

  fullMatrixTest('disk space is reserved, so that two downloads cannot starve each other', async () => {
    const { nodes, anns } = await startNodes([WEB], { TOWLINE_MAX_BACKGROUND: '1' });
    const diskUsage = async () => ({ totalBytes: 1e12, freeBytes: 64 * MiB + 1.5 * FILE.length });
    const site = await startSite((visit) => visit.file(FILE, { fault: { at: 4 * KiB, kind: 'stall' } }));
    const first = await nodes[0].sibling(WORKER, { diskUsage }).start();
    await anns[0].when((await anns[0].queue(`${site.url}/first`)).id, ({ bytes }) => bytes === 4 * KiB);
    await nodes[0].sibling(WORKER, { diskUsage }).start();
    // Every fifth round reports the reserved space, which the new node then learns.
    await first.clock.timedRounds('report', 6);
    const { id } = await anns[0].queue(`${site.url}/second`);
    expect((await anns[0].when(id, ({ error, bytes }) => error || bytes)).error?.code).toBe('disk_full');
  });

  fullMatrixTest("a connection's concurrency limit is enforced, and a refused login is tried only once", async () => {
    const { anns } = await startNodes(THREE_NODES, { TOWLINE_MAX_BACKGROUND: '1' });
    const [dav, site] = [await startSite(() => {}), await startSite((visit) => visit.file(FILE))];
    const body = { name: 'partner', type: 'webdav', url: dav.url, username: 'ann', password: 'old', maxAtOnce: 2 };
    const { id } = await anns[0].call('addConnection', { body });
    for (const number of [0, 1, 2, 3, 4, 5])
      await anns[number % 3].queue(`${site.url}/${number}`, { destination: 'partner' });
    const states = async () =>
      (await anns[0].call('list', { query: {} })).items.map(({ phase, status }) => `${phase} ${status}`).sort();
    await expect.poll(states).toEqual([...Array(4).fill('delivering queued'), ...Array(2).fill('delivering running')]);

    (await until('the question which login it wants', () => dav.visits[0])).reply(401);
    (await until('a login', () => dav.visits[1])).reply(401);
    await expect.poll(states).toEqual(['delivering failed', ...Array(5).fill('delivering queued')]);
    expect([dav.visits.length, (await anns[1].call('getConnection', { id })).held.code]).toEqual([2, 'auth_failed']);
  });

  test('a business key is delivered only once', async () => {
    const [{ anns }, partner] = [
      await startNodes(THREE_NODES, { TOWLINE_MAX_BACKGROUND: '2', TOWLINE_RETRY_DELAYS: '50ms*100' }),
      await PARTNERS.folder(),
    ];
    await anns[0].call('addConnection', { body: { name: 'partner', ...partner.settings(), maxAtOnce: 6 } });
    const site = await startSite((visit) => visit.file(FILE));
    const ends = await queueConcurrently(anns, 9, (number) => [
      `${site.url}/${number}`,
      { destination: 'partner', businessKey: 'k' },
    ]);
    expect(ends.map(({ delivery }) => delivery).sort()).toEqual(['sent', ...Array(8).fill('sent_before')]);
    expect(partner.files()).toHaveLength(1);
  });

  fullMatrixTest(
    'files with the same name do not overwrite each other, even on a disk without hard links',
    async () => {
      const noLinks = {
        Kind: Program,
        NO_LINKS: '1',
        NODE_OPTIONS: `--require ${new URL('../support/trap.cjs', import.meta.url).pathname}`,
      };
      const { anns } = await startNodes(THREE_NODES, {
        ...noLinks,
        TOWLINE_MAX_PER_SITE: '12',
        TOWLINE_MAX_BACKGROUND: '4',
      });
      const site = await startSite((visit) => visit.file(Buffer.from(visit.path)));
      for (const { url, path } of await queueConcurrently(anns, 45, (number) => [`${site.url}/a.bin?${number}`]))
        expect(site.url + anns[0].read(path)).toBe(url);
    },
  );
});

describe('the leader', () => {
  async function withHook(ann, events) {
    const hook = await startHook();
    await ann.call('addChannel', { body: { name: 'hook', type: 'webhook', url: hook.url, events } });
    return hook;
  }
  const isLeader = ({ events }) =>
    events.findLast(({ event }) => event?.startsWith('leader.'))?.event === 'leader.started';

  test('creates each run, alert and summary once, even as leadership passes between nodes', async () => {
    const { nodes, anns } = await startNodes([WEB, WORKER, WORKER, WORKER]);
    const [ann, site] = [anns[0], await startSite((visit) => visit.file(FILE))];
    const hook = await withHook(ann, ['feed.missing', 'summary.daily']);
    const cron = distantCron();
    const { id } = await ann.call('addSchedule', {
      body: { name: 'rates', cron, timezone: 'UTC', url: `${site.url}/{date:MM-DD}.csv` },
    });
    await ann.call('addFeed', {
      body: { name: 'sales', pattern: 'never', cron, timezone: 'UTC', grace: '1m', owner: 'me' },
    });
    const summarised = () =>
      nodes[0].withDatabase(({ read }) => read.selectFrom('users').select('summarised_at').executeTakeFirst());
    await until('the first summary period', async () => {
      for (const { clock } of nodes) clock.skip(10_000);
      return (await summarised()).summarised_at;
    });

    for (const day of [1, 2, 3]) {
      for (const { clock } of nodes) clock.skip(DAY);
      await until(
        'the summary',
        () => {
          for (const { clock } of nodes) clock.skip(1000);
          return hook.messages('summary.daily').length >= day && hook.messages('feed.missing').length >= day;
        },
        { everyMs: 100 },
      );
      await expect
        .poll(async () => (await ann.call('listRuns', { id })).items.map(({ state }) => state))
        .toEqual(Array(day).fill('done'));
      expect(nodes.filter(isLeader)).toHaveLength(1);
      await nodes.find(isLeader).stop();
    }
    expect([site.visits.length, hook.messages('feed.missing').length, hook.messages('summary.daily').length]).toEqual([
      3, 3, 3,
    ]);
  });

  test('cannot write after losing leadership, even before it notices the loss', async () => {
    const server = new InProcess();
    await server.withDatabase(async (database) => {
      const terms = [];
      const work = (guarded) => terms.push(guarded) && { start() {}, async stop() {} };
      const leader = new Leader({ ...server.runtime, database, notifier: NO_NOTIFIER, leaseMs: DAY, work });
      leader.start();
      const guarded = await until('the leader', () => terms[0]);
      const record = (name) =>
        guarded.write((sql) => sql.insertInto('settings').values({ name, value: '1' }).execute());
      await record('in time');
      await database.write((sql) => sql.updateTable('locks').set({ token: 'another' }).execute());
      await expect(record('too late')).rejects.toThrow('another node is the leader');
      await leader.stop();
      expect(await database.read.selectFrom('settings').select('name').execute()).toEqual([{ name: 'in time' }]);
    });
  });

  test('does not count a listing that outlasted its term as a crash', async () => {
    const { nodes, anns } = await startNodes([{}]);
    const [[node], [ann]] = [nodes, anns];
    const sites = [await startIndex({ 'a.txt': 'a' }, () => true), await startIndex({ 'b.txt': 'b' }, () => true)];
    const group = await ann.call('addGroup', { body: { url: sites[0].url } });
    const body = { name: 'job', cron: distantCron(), timezone: 'UTC', url: sites[1].url, follow: true };
    await ann.call('addSchedule', { body, query: { runNow: true } });
    for (let term = 1; term <= 4; term++) {
      const isListing = () => {
        node.clock.skip(500);
        return sites.every(({ visits }) => visits.length >= term);
      };
      await until(`the listings of term ${term}`, isListing, { everyMs: 20 });
      if (term === 4) for (const site of sites) site.instead = () => false;
      await node.withDatabase((database) => database.write((sql) => sql.deleteFrom('locks').execute()));
      node.clock.skip(10_000);
    }
    expect((await ann.groupEnded(group.id)).status).toBe('done');
    await expect.poll(() => ann.files()).toEqual(['a.txt', 'b.txt']);
  });

  fullMatrixTest('is replaced when it freezes, and sends no duplicate alert when it wakes', async () => {
    const { nodes, anns } = await startNodes([{}], { Kind: Program, ...SHORT_LEASE });
    const [frozen, site] = [nodes[0], await startSite((visit) => visit.reply(404))];
    const hook = await withHook(anns[0], ['transfer.failed']);
    await until('the leader', () => frozen.process.stdout.includes('leader.started'));
    const ann = anns[0].at(await frozen.sibling().start());
    frozen.process.child.kill('SIGSTOP');
    await ann.download(`${site.url}/gone`);
    await until('the alert', () => hook.messages().length > 0);

    frozen.process.child.kill('SIGCONT');
    await until('it to notice', () => frozen.process.stdout.includes('leader.stopped'));
    await frozen.stop();
    expect(hook.messages()).toHaveLength(1);
  });

  fullMatrixTest(
    'resends a message that a crash interrupted with the same id, even if newer alerts are waiting',
    async () => {
      const { nodes, anns } = await startNodes([{}], { Kind: Program, ...SHORT_LEASE });
      const hook = await startSite((visit) => visit.number > 1 && visit.reply(200));
      const [ann, site] = [anns[0], await startSite((visit) => visit.reply(404))];
      await ann.call('addChannel', { body: { name: 'hook', type: 'webhook', url: hook.url } });
      await ann.download(`${site.url}/first`);
      await until('the message', () => hook.visits[0]);
      await ann.download(`${site.url}/second`);
      await nodes[0].stop('SIGKILL');
      await nodes[0].sibling().start();
      await until('its repeat', () => hook.visits[1]);
      expect(hook.visits[1].headers['webhook-id']).toBe(hook.visits[0].headers['webhook-id']);
    },
  );
});

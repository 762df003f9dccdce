import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiClient } from '@towline/shared';
import pg from 'pg';
import { expect, test } from 'vitest';
import { endOf, PASSWORD } from '../support/account.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { sample } from '../support/matrix.ts';
import { ROUNDS_IN_A_LEASE, startNodes, WEB, WORKER } from '../support/nodes.ts';
import { runSql, startPostgres, testDatabase } from '../support/postgres.ts';
import { startRedis } from '../support/redis.ts';
import { startRelay } from '../support/relay.ts';
import { onEnd, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';

const FILE = noise(200 * KiB);

/**
 * Starts a site whose links work only once and cannot be resumed. Each download stalls halfway until `finish(path)` is
 * called.
 */
async function oneTimeSite() {
  const site = await startSite((visit) =>
    site.visits.some((other) => other !== visit && other.path === visit.path)
      ? visit.reply(410)
      : visit.file(FILE, {
          ranges: false,
          headers: { etag: null, 'last-modified': null },
          fault: { at: 100 * KiB, kind: 'stall' },
        }),
  );
  site.finish = (path) => site.visits.find((visit) => visit.path === path).response.end(FILE.subarray(100 * KiB));
  return site;
}

test.for(sample(['fast', 'immediate']))(
  'a %s restart of PostgreSQL that takes longer than the leases loses no transfer',
  async (mode) => {
    const postgres = await startPostgres();
    const settings = { TOWLINE_DATABASE_URL: postgres.url, TOWLINE_WORKER_LEASE: '3s' };
    const { nodes, redis, anns } = await startNodes([{}, {}], settings);
    const [ann, site] = [anns[0], await oneTimeSite()];
    const ids = [
      await ann.startNow(`${site.url}/now`),
      (await ann.queue(`${site.url}/during`)).id,
      (await ann.queue(`${site.url}/after`)).id,
    ];
    for (const id of ids) await ann.when(id, ({ bytes }) => bytes === 100 * KiB);
    const blocked = await anns[1].api.send('start', { id: ids[1] });

    await postgres.stop(mode);
    site.finish('/during');
    const refusal = await ann.fetch(`/transfers/${ids[0]}`);
    expect([refusal.status, refusal.headers.get('retry-after'), (await refusal.json()).code]).toEqual([
      503,
      '1',
      'unavailable',
    ]);
    await expect
      .poll(() => fetch(`${nodes[1].url}healthz`).then((reply) => reply.json()))
      .toEqual({ ok: false, stopped: ['database'] });
    const login = () => new ApiClient(nodes[0].url).call('login', { body: { name: 'ann', password: PASSWORD } });
    for (let tries = 0; tries < 12; tries += 1) await expect(login()).rejects.toMatchObject({ code: 'unavailable' });
    const starting = nodes[0].sibling().start();
    // This needs real time: leases use the database's clock, and the nodes must miss four seconds of polls.
    await sleep(4200);
    // Age the heartbeats, since no poll could have succeeded during the outage.
    await redis.ageHeartbeats(10_000);
    await postgres.start();

    await starting;
    expect(endOf(await blocked.json())).toBe('done');
    await ann.when(ids[0], ({ mode: now }) => now === 'background');
    await Promise.all(nodes.map(({ clock }) => clock.timedRounds('renew', ROUNDS_IN_A_LEASE)));
    for (const path of ['/now', '/after']) site.finish(path);
    for (const id of ids)
      expect(await ann.ended(id)).toMatchObject({ status: 'done', attempts: 1, sha256: hashOf(FILE) });
    expect([(await login()).user.name, ann.files()]).toEqual(['ann', ['after', 'during', 'now']]);
    expect(nodes.flatMap(({ events }) => events.filter(({ level }) => level === 'error'))).toEqual([]);
  },
);

test('a restart of Redis moves immediate downloads to the background, and every node notices when Redis is back', async () => {
  const { redis, anns } = await startNodes([WEB, WEB, WORKER]);
  const site = await oneTimeSite();
  const id = await anns[0].startNow(`${site.url}/a`);
  await anns[1].when(id, ({ bytes }) => bytes === 100 * KiB);
  await redis.stop();
  await startRedis(redis.port);
  await anns[1].when(id, ({ mode }) => mode === 'background');
  site.finish('/a');
  expect(await anns[0].ended(id)).toMatchObject({ status: 'done', attempts: 1 });
  for (const ann of anns.slice(0, 2))
    await until('immediate mode', async () => (await ann.call('capabilities')).immediate);
});

test('a worker that was disconnected from the database picks up the cancel and the new transfer that it missed', async () => {
  const url = new URL(await testDatabase());
  const { nodes, anns } = await startNodes([WEB], { TOWLINE_DATABASE_URL: url.href, TOWLINE_WORKER_LEASE: '1h' });
  const [line, ann, site] = [await startRelay(Number(url.port)), anns[0], await oneTimeSite()];
  url.port = String(line.port);
  await nodes[0].sibling({ ...WORKER, TOWLINE_DATABASE_URL: url.href }).start();
  const id = await ann.startNow(`${site.url}/a`);
  await ann.when(id, ({ bytes }) => bytes > 0);

  line.isDown = true;
  line.dropAll();
  await ann.call('leave', { body: { ids: [id], tab: 'closed' } });
  await ann.queue(`${site.url}/b`);
  line.isDown = false;
  expect(endOf(await ann.ended(id))).toBe('cancelled tab_closed');
  await until('the missed work', () => site.visits[1]);
});

test('a node that freezes in the middle of a statement loses the write lock', async () => {
  const { nodes, anns } = await startNodes([{}]);
  const url = new URL(nodes[0].settings.TOWLINE_DATABASE_URL);
  const stream = connect(Number(url.port), '127.0.0.1');
  await once(stream, 'connect');
  stream.connect = () => stream.emit('connect');
  const frozen = new pg.Client({ connectionString: url.href, stream: () => stream }).on('error', () => {});
  onEnd(() => stream.destroy());
  const connecting = frozen.connect();
  stream.emit('connect');
  await connecting;
  await frozen.query('begin; select pg_advisory_xact_lock(1953462124)');
  frozen.connection.parse({ text: 'select 1' });

  const site = await startSite((visit) => visit.file(FILE));
  expect(endOf(await anns[0].download(site.url))).toBe('done');
  expect(await runSql(url.href, `select pid from pg_stat_activity where pid = ${frozen.processID}`)).toEqual([]);
});

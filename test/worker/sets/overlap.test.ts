import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf } from '../../support/bytes.ts';
import { startDataset } from '../../support/datasets.ts';
import { sample } from '../../support/matrix.ts';
import { withPartner } from '../../support/partner-setup.ts';
import { until } from '../../support/scope.ts';
import { startGateway } from '../../support/sftp-gateway.ts';
import { SHORT_LEASE, startProgram } from '../../support/towline.ts';
import { startWithTrap } from '../../support/trap.ts';

const COUNT = 12;
const FAILURE = 4;

/** Stages all files before the first is delivered, by holding back the first file until the others have arrived. */
async function queueInOrder(ann, requestFor = () => ({})) {
  const held = [];
  const site = await startDataset(
    COUNT,
    (_visit, number, send) => number === 0 && held.length === 0 && held.push(send),
  );
  const transfers = site.names.map((name, number) => ({
    url: `${site.url}/${name}`,
    destination: 'partner',
    ...requestFor(number),
  }));
  const { group, items } = await ann.call('queueBatch', { body: { transfers } });
  for (const { id } of items.slice(1)) await ann.when(id, ({ phase }) => phase === 'delivering');
  const release = await until('the first request', () => held[0]);
  return { site, group, items, release };
}

/** `onRename` is called before each rename with the number of renames so far. It may return a status to answer with. */
async function withGateway({ onRename = () => {}, before, settings } = {}) {
  const seen = { renames: 0, mostTemporary: 0 };
  const watch = (verb, gateway) => {
    seen.mostTemporary = Math.max(seen.mostTemporary, gateway.files().filter((name) => name.endsWith('.tmp')).length);
    return verb === 'rename' ? onRename(seen.renames++) : before?.(verb, gateway);
  };
  return { seen, ...(await withPartner(() => startGateway({ before: watch }), { settings })) };
}

test('ordered deliveries are uploaded ahead on one login, and appear in order', async () => {
  const { ann, partner, line, seen, server } = await withGateway();
  const { site, group, items, release } = await queueInOrder(ann);
  release();
  await ann.groupEnded(group);
  expect([partner.files(), line.connections]).toEqual([site.names, 1]);
  await expect.poll(() => server.staged()).toEqual([]);
  expect(seen.mostTemporary).toBeGreaterThan(1);
  expect(await ann.events(items[5].id)).toEqual(['attempt', 'staged', 'delivering', 'done']);
});

test('no later file appears while an earlier delivery waits for its retry', async () => {
  let isBroken = true;
  const settings = { TOWLINE_DELIVERY_RETRY_DELAYS: '1h' };
  const onRename = (count) => count >= 3 && isBroken && FAILURE;
  const { ann, partner, server } = await withGateway({ onRename, settings });
  const { site, group, items, release } = await queueInOrder(ann);
  release();
  await ann.when(items[3].id, ({ nextAttemptAt }) => nextAttemptAt);
  await server.clock.rounds('claim');
  await expect
    .poll(() => partner.files().filter((name) => !name.includes(site.names[3])))
    .toEqual(site.names.slice(0, 3));
  expect(await ann.events(items[4].id)).toEqual(['attempt', 'staged']);
  isBroken = false;
  await ann.call('resume', { id: items[3].id });
  await ann.groupEnded(group);
  expect(partner.files()).toEqual(site.names);
});

test('a server that allows one open file receives every file in order, without a failed attempt', async () => {
  const before = (verb, { handles }) => verb === 'open' && handles.size > 0 && FAILURE;
  const { ann, partner } = await withGateway({ before });
  const { site, group, items, release } = await queueInOrder(ann);
  release();
  await ann.groupEnded(group);
  expect(partner.files()).toEqual(site.names);
  for (const { id } of items) expect(await ann.events(id)).not.toContain('waiting');
});

test.for([
  ['name', { name: 'same.bin' }, 'failed name_taken'],
  ['business key', { businessKey: 'same' }, 'failed already_delivered'],
])('a delivery sees the result of an earlier delivery with the same %s', async ([_what, repeated, end]) => {
  const { ann, partner } = await withGateway();
  const { group, items, release } = await queueInOrder(ann, (number) => [2, 3].includes(number) && repeated);
  release();
  await ann.groupEnded(group);
  expect([endOf(await ann.get(items[2].id)), endOf(await ann.get(items[3].id))]).toEqual(['done', end]);
  expect(partner.files()).toHaveLength(COUNT - 1);
});

test.for(
  sample([
    'before commit of committing',
    'after commit of committing',
    'before commit of done',
    'after commit of done',
  ]),
)('a crash %s of overlapping deliveries leaves each file once, and no temporary file', async (step) => {
  const { server, ann, partner } = await withPartner('sftp', { start: startProgram, settings: SHORT_LEASE });
  await server.stop();
  const isTrapped = await startWithTrap(server, step, { time: 4 });
  const { site, group, release } = await queueInOrder(ann);
  release();
  await until('the crash', isTrapped);
  await server.process.ended;
  const visible = readdirSync(partner.root).filter((name) => !name.startsWith('.'));
  expect(visible.sort()).toEqual(site.names.slice(0, visible.length));
  await server.start();
  expect((await ann.groupEnded(group)).files).toMatchObject({ done: COUNT });
  await expect.poll(() => partner.files()).toEqual(site.names);
  expect(hashOf(await partner.read(site.names[4]))).toBe(hashOf(site.bodies[4]));
});

test('a file at the partner is compared only in its turn', async () => {
  const settings = { TOWLINE_DELIVERY_RETRY_DELAYS: '1h' };
  const { ann, partner } = await withGateway({ onRename: () => FAILURE, settings });
  const { site, items, release } = await queueInOrder(ann);
  partner.held.set(site.names[1], site.bodies[1]);
  release();
  await ann.when(items[0].id, ({ nextAttemptAt }) => nextAttemptAt);
  expect(partner.requests).not.toContain('read');
});

test('a shutdown waits for a rename, so a file that the partner collects at once is not in doubt', async () => {
  const stops = [];
  const { ann, partner, server } = await withGateway({
    onRename: (count) => void (count === 3 && stops.push(server.stop())),
  });
  const { site, group, release } = await queueInOrder(ann);
  release();
  await until('the shutdown', () => stops.length > 0);
  await stops[0];
  partner.held.delete(site.names[3]);
  await server.start();
  expect((await ann.groupEnded(group)).files).toMatchObject({ done: COUNT });
});

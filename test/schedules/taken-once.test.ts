import { expect, test } from 'vitest';
import { at } from '../scenarios/setup.ts';
import { MiB, noise } from '../support/bytes.ts';
import { serveTree, writeTree } from '../support/indexes.ts';
import { sample } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { startRelay } from '../support/relay.ts';
import { until } from '../support/scope.ts';
import { putDated, startScheduling } from './schedule-setup.ts';

const SOURCES = {
  'a folder': async ({ partner }) => ({ ...(await partner('bank')), source: { from: 'bank' } }),
  'a followed folder': async ({ partner }) => ({ ...(await partner('bank')), source: { from: 'bank', follow: true } }),
  async 'a followed FTP folder'() {
    const site = await PARTNERS.ftp({ tls: 'off', secure_email_list_enable: false });
    const { port } = await startRelay(site.port, site.behindLine);
    return { put: site.put, source: { url: `ftp://127.0.0.1:${port}/`, follow: true } };
  },
  async 'a followed index'() {
    const { root, url } = await serveTree('nginx', {});
    return { put: (name, content) => writeTree(root, { [name]: content }), source: { url, follow: true } };
  },
};

test.for(
  sample(
    Object.keys(SOURCES).flatMap((kind) => [true, false].map((meetsRun) => [kind, meetsRun])),
    2,
  ),
)(
  'a file in %s that is rewritten while its fetch is paused is delivered once (a run in between: %s)',
  async ([kind, meetsRun]) => {
    const world = await startScheduling();
    const { ann, add, clock, rest } = world;
    const [{ put, source }, outbox] = [await SOURCES[kind](world), await PARTNERS.folder()];
    await ann.call('addConnection', { body: { name: 'out', ...outbox.settings() } });
    await put('a.bin', noise(4 * MiB));
    await ann.call('changeSettings', { body: { bytesPerSecond: 1000 } });
    const { run } = await add({ ...source, settle: '0s', destination: 'out' });
    clock.skipTo(at(1, '01:00'));
    const started = async () => (await ann.call('list', { query: {} })).items.find(({ bytes }) => bytes > 0);
    const { id } = await until('the fetch', started);
    await ann.call('pause', { id });
    await put('a.bin', noise(70_000, 'second'));
    await ann.call('changeSettings', { body: { bytesPerSecond: null } });
    if (meetsRun) await run();
    await ann.call('resume', { id, body: {} });
    await until('the delivery', async () => (await ann.count('done')) === 1 || clock.skip(1000));
    await outbox.take('a.bin');
    await run();
    await rest();
    expect([outbox.files(), await ann.count()]).toEqual([[], 1]);

    await put('a.bin', noise(80_000, 'third'));
    expect([await run(), outbox.files()]).toEqual(['done', ['a.bin']]);
  },
);

test('a file is not fetched again when following is turned on or off', async () => {
  const { ann, add, partner } = await startScheduling();
  const bank = await partner('bank');
  for (const path of ['in/a.csv', 'in/deep/b.csv']) await bank.put(path, path);
  const { run, edit } = await add({ from: 'bank', fromFolder: 'in', settle: '0s' });
  expect([await run(), ann.files()]).toEqual(['done', ['a.csv']]);
  await bank.put('in/c.csv', 'c');
  await edit({ follow: true });
  expect([await run(), ann.files()]).toEqual(['done', ['a.csv', 'c.csv', 'deep/b.csv']]);
  await edit({ follow: false });
  expect([await run(), await ann.count()]).toEqual(['nothing', 3]);
});

test('retrying a cancelled transfer does not fetch a file that a later run has fetched', async () => {
  const { ann, add, partner, clock } = await startScheduling();
  const bank = await partner('bank');
  await ann.call('changeSettings', { body: { bytesPerSecond: 1000 } });
  await putDated(bank, 'a.csv', '2026-01-01', noise(4 * MiB));
  const { run } = await add({ from: 'bank', settle: '0s' });
  clock.skipTo(at(1, '01:00'));
  const { id } = await until('the transfer', async () => (await ann.call('list', { query: {} })).items[0]);
  await ann.call('cancel', { id });
  await ann.ended(id);
  await ann.call('changeSettings', { body: { bytesPerSecond: null } });
  await putDated(bank, 'a.csv', '2026-01-02', 'second');
  expect(await run()).toBe('done');
  await ann.call('retry', { id, body: {} });
  expect((await ann.ended(id)).error.message).toContain('a later run has picked up the new version');
  expect(ann.files()).toEqual(['a.csv']);
});

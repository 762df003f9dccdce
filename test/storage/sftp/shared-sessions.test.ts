import { createHash } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { ConnectionGate } from '../../../server/src/connections/connection-gate.ts';
import { digestOf } from '../../../server/src/model/remote.ts';
import { NO_CONTENT } from '../../../server/src/storage/remote/content.ts';
import { hashOf } from '../../support/bytes.ts';
import { sample } from '../../support/matrix.ts';
import { INVOICE, withPartner } from '../../support/partner-setup.ts';
import { startGateway } from '../../support/sftp-gateway.ts';

const NAMES = ['a', 'b', 'c', 'd'];
const CONTENT = {
  ...NO_CONTENT,
  size: INVOICE.length,
  read: async (position, length) => INVOICE.subarray(position, position + length),
};
const [DENIED, FAILURE] = [3, 4];

/** Adds `begin(path)`, which opens a delivery's session at the server's gate and offers that delivery's operations. */
async function withGate(kind, options) {
  const world = await withPartner(kind, options);
  const spy = vi.spyOn(ConnectionGate.prototype, 'use').mockResolvedValueOnce(null);
  await world.ann.call('browseConnection', { id: world.id }).catch(() => {});
  const [gate] = spy.mock.contexts;
  spy.mockRestore();

  async function begin(path, stop = new AbortController()) {
    const { signal } = stop;
    const { remote } = await gate.openToDeliver(world.id, signal);
    const draft = { path, attemptId: 'id', recordHandle: async (handle) => Object.assign(draft, { handle }) };
    return {
      remote,
      stop,
      stage: () => remote.stage(draft, CONTENT, signal),
      publish: () => remote.publish(draft.handle, path, false, signal).finally(remote.close),
      discard: () => remote.discard(draft.handle, new AbortController().signal).finally(remote.close),
    };
  }

  /** Uploads the files at once, and publishes them in order. */
  async function deliverSet(paths) {
    const deliveries = await Promise.all(paths.map((path) => begin(path)));
    const stagings = deliveries.map(({ stage }) => stage());
    for (const [index, { publish }] of deliveries.entries())
      expect(await stagings[index].then(publish)).toBe('published');
  }
  return { ...world, begin, deliverSet };
}

test('overlapping deliveries create the same folders through one login, which the next set reuses', async () => {
  const { partner, line, deliverSet } = await withGate('sftp');
  const paths = NAMES.map((name) => `new/folder/${name}`);
  await deliverSet(paths);
  await deliverSet(['z']);
  expect([partner.files(), line.connections]).toEqual([[...paths, 'z'], 1]);
  for (const path of paths) expect(hashOf(await partner.read(path))).toBe(hashOf(INVOICE));
});

test.for(sample([{ maxAtOnce: 2 }, { direct: true }, { marker: '{name}.ok' }, { temporaryName: '{name}.part' }]))(
  'deliveries to a connection with %o have separate sessions',
  async (connection) => {
    const { line, begin } = await withGate('sftp', { connection });
    for (const { remote } of await Promise.all([begin('a'), begin('b')])) remote.close();
    expect(line.connections).toBe(2);
  },
);

test('a wrong login is tried once, fails one delivery, and holds the others', async () => {
  const { ann, line, begin } = await withGate('sftp', { connection: ({ wrongLogin }) => wrongLogin });
  const kinds = await Promise.all(NAMES.map((name) => begin(name).catch(({ kind }) => kind)));
  const { items: alerts } = await ann.call('listAlerts', { query: {} });
  expect([kinds.sort(), line.connections, alerts.length]).toEqual([['held', 'held', 'held', 'permanent'], 1, 1]);
});

test('the login continues if the delivery that started it is aborted', async () => {
  const { partner, line, begin } = await withGate('sftp');
  const stop = new AbortController();
  const [first, second] = [begin('a', stop).catch((reason) => reason), begin('b')];
  await expect.poll(() => line.connections, { interval: 1 }).toBe(1);
  stop.abort('stopped');
  await first;
  const { stage, publish } = await second;
  expect([await stage().then(publish), partner.files(), line.connections]).toEqual(['published', ['b'], 1]);
});

test.for(['open', 'write'])('a delivery that is aborted at its %s leaves no file and no handle', async (moment) => {
  let stop = null;
  const before = (verb) => void (verb === moment && stop?.abort('stopped'));
  const { partner, line, begin } = await withGate(() => startGateway({ before }));
  const [first, second] = await Promise.all([begin('a'), begin('b')]);
  await first.stage();
  stop = second.stop;
  await expect(second.stage()).rejects.toBe('stopped');
  await second.discard();
  expect(await first.publish()).toBe('published');
  expect([partner.files(), partner.handles.size, line.connections]).toEqual([['a'], 0, 1]);
});

test('a lost session is replaced once for all of its deliveries', async () => {
  const { partner, line, deliverSet } = await withGate('sftp');
  line.fault({ after: INVOICE.length });
  await deliverSet(NAMES);
  expect([partner.files(), line.connections]).toEqual([NAMES, 2]);
  for (const name of NAMES) expect(hashOf(await partner.read(name))).toBe(hashOf(INVOICE));
});

test('a server that stays away gets one further login, and all deliveries can be retried', async () => {
  const { line, begin } = await withGate('sftp');
  const deliveries = await Promise.all(NAMES.map((name) => begin(name)));
  line.isDown = true;
  line.dropAll();
  const kinds = await Promise.all(deliveries.map(({ stage }) => stage().catch(({ kind }) => kind)));
  expect([kinds, line.connections]).toEqual([NAMES.map(() => 'transient'), 2]);
});

test.for([DENIED, FAILURE])(
  'a server that refuses a second open file with status %i gets one at a time',
  async (status) => {
    let refusals = 0;
    const before = (verb, { handles }) => (verb === 'open' && handles.size > 0 && ++refusals ? status : undefined);
    const { partner, begin, deliverSet } = await withGate(() => startGateway({ before }));
    await deliverSet(NAMES);
    expect([partner.files(), refusals]).toEqual([NAMES, 3]);

    const [reader, writer] = await Promise.all([begin('a'), begin('e')]);
    const bytes = await reader.remote.read('a', { start: 0, end: INVOICE.length }, reader.stop.signal);
    await Promise.all([writer.stage().then(writer.publish), digestOf(bytes, createHash('sha256'))]);
    reader.remote.close();
    await deliverSet(['f', 'g']);
    expect([partner.files(), refusals]).toEqual([[...NAMES, 'e', 'f', 'g'], 3]);
  },
);

test('a server that accepts one file per session receives all files of a set', async () => {
  let lastLogin = 0;
  const before = (verb) => {
    if (verb !== 'open') return undefined;
    const isSecond = lastLogin === world.line.connections;
    lastLogin = world.line.connections;
    return isSecond ? DENIED : undefined;
  };
  const world = await withGate(() => startGateway({ before }));
  await world.deliverSet(NAMES);
  expect([world.partner.files(), world.line.connections]).toEqual([NAMES, 4]);
});

test('on OpenSSH, publishing reports a name that was taken and a temporary file that was removed', async () => {
  const { partner, begin } = await withGate('sftp');
  const [taken, gone] = await Promise.all([begin('a'), begin('b')]);
  const [temporary] = await Promise.all([gone.stage(), taken.stage()]);
  await Promise.all([partner.put('a', 'foreign'), partner.take(temporary)]);
  expect([await taken.publish(), await gone.publish(), String(await partner.read('a'))]).toEqual([
    'taken',
    'gone',
    'foreign',
  ]);
});

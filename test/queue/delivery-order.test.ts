import { describe, expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { MiB, noise } from '../support/bytes.ts';
import { distantCron } from '../support/clock.ts';
import { fullMatrixTest, sample } from '../support/matrix.ts';
import { INVOICE, withPartner } from '../support/partner-setup.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';

const LARGE = noise(11 * MiB);
const SLOW_RETRIES = { TOWLINE_RETRY_DELAYS: '1h,1h', TOWLINE_DELIVERY_RETRY_DELAYS: '1h,1h' };
const TO_PARTNER = { destination: 'partner' };

/** Sets up a connection with two stuck transfers: one waits to retry, and the other's site never answers. */
async function withStuckLinks(kind, { connection, request } = {}) {
  const setting = await withPartner(kind, { settings: SLOW_RETRIES, connection });
  const stuck = await startSite((visit) => visit.path === '/dead.bin' && visit.reply(503));
  const dead = await setting.ann.queue(`${stuck.url}/dead.bin`, { ...TO_PARTNER, ...request });
  const slow = await setting.ann.queue(`${stuck.url}/slow.bin`, TO_PARTNER);
  await setting.ann.when(dead.id, ({ nextAttemptAt }) => nextAttemptAt);
  return { ...setting, dead, slow };
}

async function send(user, name, content = INVOICE) {
  user.write(name, content);
  return user.call('send', { body: { path: name, ...TO_PARTNER } });
}

const blockedBy = (user, { id }, earlier) => user.when(id, ({ waitingFor }) => waitingFor?.transfer?.id === earlier.id);

describe.each(['folder', 'nextcloud'])('a library (%s)', (kind) => {
  test('receives links, groups, scheduled downloads and sent files while earlier links are stuck', async () => {
    const { ann, partner, site, deliver } = await withStuckLinks(kind);
    expect(endOf(await deliver('link.pdf'))).toBe('done');
    expect(endOf(await ann.ended((await send(ann, 'sent.pdf')).id))).toBe('done');
    const range = await ann.downloadGroup({ url: `${site.url}/part[1-2].pdf`, ...TO_PARTNER });
    expect(range.status).toBe('done');
    const schedule = { name: 'daily', cron: distantCron(), timezone: 'UTC', url: `${site.url}/daily.pdf` };
    const { id } = await ann.call('addSchedule', { body: { ...schedule, ...TO_PARTNER } });
    await ann.call('backfill', { id, body: { from: '2020-01-01', to: '2020-01-01' } });
    await expect.poll(() => partner.files()).toEqual(['daily.pdf', 'link.pdf', 'part1.pdf', 'part2.pdf', 'sent.pdf']);
  });

  test('keeps transfers with business keys and sent files in order, but lets downloads overtake them', async () => {
    const { ann, dead, queue, deliver } = await withStuckLinks(kind, { request: { businessKey: '1' } });
    const ordered = [await queue('invoice.pdf', { businessKey: '2' }), await send(ann, 'sent.pdf')];
    for (const transfer of ordered) await blockedBy(ann, transfer, dead);
    expect(endOf(await deliver('link.pdf'))).toBe('done');
    await ann.call('cancel', { id: dead.id });
    for (const { id } of ordered) expect(endOf(await ann.ended(id))).toBe('done');
  });

  test('numbers many downloads with the same name and loses none', async () => {
    const { ann, partner } = await withPartner(kind);
    const site = await startSite((visit) => visit.file(noise(5000, visit.path)));
    const request = { ...TO_PARTNER, folder: 'new/folder', ifExists: 'keep_both' };
    const transfers = Array.from({ length: 8 }, (_, number) => ({ url: `${site.url}/${number}/a.bin`, ...request }));
    const { group } = await ann.call('queueBatch', { body: { transfers } });
    expect([(await ann.groupEnded(group)).status, partner.files().length]).toEqual(['done', 8]);
  });
});

test.each(
  sample(
    [
      ['another WebDAV server', 'webdav', {}],
      ['a folder with a marker', 'folder', { marker: '{name}.done' }],
      ['a folder that is written directly', 'folder', { direct: true }],
      ['a Nextcloud with a custom temporary name', 'nextcloud', { temporaryName: 'tmp-{name}' }],
    ],
    2,
  ),
)('%s receives links and sent files in submission order', async (_name, kind, connection) => {
  const { ann, dead, slow, queue } = await withStuckLinks(kind, { connection });
  const [link, sent] = [await queue('link.pdf'), await send(ann, 'sent.pdf')];
  expect((await blockedBy(ann, link, dead)).waitingFor).toEqual({
    reason: 'earlier_delivery',
    connection: 'partner',
    transfer: { id: dead.id, name: 'dead.bin' },
  });
  await ann.call('cancel', { id: dead.id });
  for (const transfer of [link, sent]) await blockedBy(ann, transfer, slow);
  await ann.call('cancel', { id: slow.id });
  expect((await ann.ended(link.id)).endedAt <= (await ann.ended(sent.id)).endedAt).toBe(true);
});

test('blocked downloads continue when their drop folder becomes a library', async () => {
  const { ann, id, proper, dead, queue } = await withStuckLinks('folder', { connection: { direct: true } });
  const link = await blockedBy(ann, await queue('link.pdf'), dead);
  await ann.call('changeConnection', { id, body: proper });
  expect(endOf(await ann.ended(link.id))).toBe('done');
});

describe('a Nextcloud', () => {
  fullMatrixTest('receives small downloads while large uploads use all of their slots', async () => {
    const { ann, partner, deliver } = await withPartner('nextcloud');
    let uploading = 0;
    partner.onPut = (fileSize) => fileSize === LARGE.length && new Promise(() => uploading++);
    const films = await startSite((visit) => visit.file(LARGE));
    for (let number = 0; number < 5; number += 1) await ann.queue(`${films.url}/${number}.mkv`, TO_PARTNER);
    const isBusy = ({ waitingFor }) => waitingFor?.reason === 'connection_busy';
    await until('the fifth to wait', async () => (await ann.call('overview')).items.some(isBusy));
    await until('four uploads', () => uploading === 4);
    expect([endOf(await deliver('small.pdf')), uploading]).toEqual(['done', 4]);
  });

  test.each([
    ['in one request', noise(MiB)],
    ['in chunks', LARGE],
  ])(
    'without space for a file sent %s fails the transfer with an alert and still receives smaller files',
    async (_way, content) => {
      const { ann, partner } = await withPartner('nextcloud', { settings: SLOW_RETRIES });
      partner.freeBytes = INVOICE.length;
      const [large, small] = [await send(ann, 'large.bin', content), await send(ann, 'small.pdf')];
      expect(endOf(await ann.ended(small.id))).toBe('done');
      expect(await ann.get(large.id)).toMatchObject({
        status: 'failed',
        error: { code: 'quota_exceeded', httpStatus: 507, message: expect.stringContaining('increase the quota') },
      });
      const { items: alerts } = await ann.call('listAlerts', { query: {} });
      expect([alerts.map(({ title }) => title), partner.files()]).toEqual([
        ['Transfer failed: large.bin'],
        ['small.pdf'],
      ]);

      partner.freeBytes = Infinity;
      await ann.call('retry', { id: large.id, body: {} });
      expect(endOf(await ann.ended(large.id))).toBe('done');
    },
  );

  test('without space for a replacement keeps the old file', async () => {
    const { partner, deliver } = await withPartner('nextcloud');
    await partner.put('a.pdf', 'old');
    partner.freeBytes = 10;
    const transfer = await deliver('a.pdf', { ifExists: 'replace' });
    expect([endOf(transfer), String(await partner.read('a.pdf'))]).toEqual(['failed quota_exceeded', 'old']);
  });
});

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ledgerEntry } from '../../../server/src/queue/ledger.ts';
import { endOf, filesBelow } from '../../support/account.ts';
import { hashOf, MiB, noise } from '../../support/bytes.ts';
import { fullMatrixTest } from '../../support/matrix.ts';
import { ANOTHER, INVOICE, withPartner } from '../../support/partner-setup.ts';
import { startRedis } from '../../support/redis.ts';
import { until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';

const HOUR = 3_600_000;

describe('the ledger', () => {
  test('blocks a second delivery even after the file is collected and the history is cleared, unless a resend is requested', async () => {
    const { partner, ann, deliver } = await withPartner('folder');
    await deliver('a.pdf', { businessKey: 'INV-7' });
    await partner.take('a.pdf');
    await ann.call('clearHistory');
    expect(await deliver('renamed.pdf', { businessKey: 'INV-7' })).toMatchObject({
      status: 'done',
      delivery: 'sent_before',
      path: 'a.pdf',
    });
    const corrected = await deliver('a.pdf?another', { businessKey: 'INV-7' });
    expect([endOf(corrected), partner.files()]).toEqual(['failed already_delivered', []]);
    await ann.call('retry', { id: corrected.id, body: { resend: true } });
    expect([(await ann.ended(corrected.id)).delivery, hashOf(await partner.read('a.pdf'))]).toEqual([
      'sent',
      hashOf(ANOTHER),
    ]);
  });

  test('does not record an Idempotency-Key, which is deleted with the history', async () => {
    const { partner, ann, site } = await withPartner('folder');
    const submit = async () =>
      ann.ended(
        (
          await ann.call('queue', {
            body: { url: `${site.url}/a.pdf`, destination: 'partner' },
            headers: { 'idempotency-key': 'k' },
          })
        ).id,
      );
    await submit();
    await partner.take('a.pdf');
    await ann.call('clearHistory');
    expect([(await submit()).delivery, partner.files()]).toEqual(['sent', ['a.pdf']]);
  });

  test('lets only one of several concurrent transfers with the same business key through', async () => {
    // The losing transfers retry until the winner has ended, so there must be enough retries to cover a slow disk.
    const settings = { TOWLINE_RETRY_DELAYS: '50ms*400' };
    const { partner, deliver } = await withPartner('folder', { settings, connection: { maxAtOnce: 8 } });
    const transfers = await Promise.all(
      Array.from({ length: 8 }, (_, number) => deliver(`${number}.pdf`, { businessKey: 'INV-7' })),
    );
    const results = transfers.map(({ delivery, error }) => delivery ?? error.message);
    expect(results.sort()).toEqual(['sent', ...Array(7).fill('sent_before')]);
    expect(partner.files()).toHaveLength(1);
  });

  test.for([1, 2])(
    'never reports a delivery as interrupted if it ends after query %i of a lookup',
    async (endsAfter) => {
      const { server, id, deliver } = await withPartner('folder');
      await deliver('a.pdf', { businessKey: 'INV-7' });
      await server.stop();
      const entry = await server.withDatabase(async (database) => {
        const endAt = (time) =>
          database.write(async (sql) => {
            await sql.updateTable('ledger').set({ delivered_at: time }).execute();
            await sql.updateTable('transfers').set({ ended_at: time }).execute();
          });
        await endAt(null);
        let queries = 0;
        const sql = database.read.withPlugin({
          transformQuery: ({ node }) => node,
          async transformResult({ result }) {
            if (++queries === endsAfter) await endAt(1);
            return result;
          },
        });
        return ledgerEntry(sql, { id: 'rival', businessKey: 'INV-7', destination: { id } });
      });
      expect([
        { isInProgress: true, deliveredAt: null },
        { isInProgress: false, deliveredAt: 1 },
      ]).toContainEqual({ isInProgress: entry.isInProgress, deliveredAt: entry.deliveredAt });
    },
  );
});

fullMatrixTest(
  'with default settings, deliveries survive a three-day outage, are fetched without waiting for it to end, and keep their order',
  async () => {
    const { partner, server, ann, line, site, queue } = await withPartner('webdav', {
      settings: { TOWLINE_RETRY_DELAYS: undefined },
    });
    line.isDown = true;
    const [first, second] = [await queue('first.pdf'), await queue('second.pdf')];
    const mendedAt = server.clock.now() + 72 * HOUR;
    while (server.clock.now() < mendedAt)
      server.clock.skipTo(
        (await ann.when(first.id, ({ nextAttemptAt }) => nextAttemptAt, { everyMs: 5 })).nextAttemptAt,
      );
    expect(await ann.get(second.id)).toMatchObject({ phase: 'delivering', attempts: 0 });
    line.isDown = false;
    await until('both', async () => server.clock.skip(60_000) ?? (await ann.count('done')) === 2);
    expect([partner.files(), site.visits.length]).toEqual([['first.pdf', 'second.pdf'], 2]);
  },
);

test('a delivery waits for an earlier delivery whose file is still being fetched', async () => {
  const { partner, ann, queue } = await withPartner('folder', { connection: { direct: true } });
  const slow = await startSite(() => {});
  await ann.queue(`${slow.url}/first.pdf`, { destination: 'partner' });
  const { id } = await queue('second.pdf');
  await ann.when(id, ({ phase }) => phase === 'delivering');
  await ann.download(`${(await startSite((visit) => visit.file(INVOICE))).url}/unrelated`);
  expect(partner.files()).toEqual([]);
  slow.visits[0].reply(404);
  expect(endOf(await ann.ended(id))).toBe('done');
});

test("a connection's custom temporary name is used, even if it points to another folder", async () => {
  const body = noise(8 * MiB);
  const { partner, line, queue } = await withPartner('sftp', {
    body,
    connection: { temporaryName: '/tmp/{name}.filepart' },
  });
  await Promise.all([line.fault({ after: MiB, kind: 'freeze' }), queue('a.bin', { folder: 'in' })]);
  await expect.poll(() => partner.files()).toEqual(['tmp/a.bin.filepart']);
  line.dropAll();
  await expect.poll(() => partner.files()).toEqual(['in/a.bin']);
});

test("the viewer's lease still applies while a file is being delivered", async () => {
  const redis = await startRedis();
  const { partner, ann, line, site } = await withPartner('webdav', {
    body: noise(8 * MiB),
    settings: { TOWLINE_REDIS_URL: redis.url },
  });
  const frozen = line.fault({ after: MiB, kind: 'freeze' });
  const { id } = await ann.call('prepare', { body: { url: `${site.url}/a.bin`, destination: 'partner' } });
  const started = ann.call('start', { id });
  await frozen;
  await redis.ageHeartbeats(10_000);
  expect(await started).toMatchObject({ cancelReason: 'lease_expired', phase: 'delivering' });
  expect(partner.files()).not.toContain('a.bin');
});

test("a file from the user's home is sent with the content that it had when it was submitted", async () => {
  const { partner, ann, line } = await withPartner('webdav', { settings: { TOWLINE_DELIVERY_RETRY_DELAYS: '1h' } });
  line.isDown = true;
  mkdirSync(ann.home);
  writeFileSync(join(ann.home, 'a.pdf'), INVOICE);
  const { id } = await ann.call('send', { body: { path: 'a.pdf', destination: 'partner' } });
  await ann.when(id, ({ nextAttemptAt }) => nextAttemptAt);
  writeFileSync(join(ann.home, 'a.pdf'), ANOTHER);
  line.isDown = false;
  await ann.call('resume', { id, body: {} });
  await ann.ended(id);
  expect(hashOf(await partner.read('a.pdf'))).toBe(hashOf(INVOICE));
});

describe('an upload', () => {
  const upload = (user, query, body, headers) =>
    user.fetch(`/transfers/upload?${new URLSearchParams(query)}`, { method: 'POST', body, headers });

  test('gets its reply without waiting for the partner, and survives a restart', async () => {
    const { partner, server, ann, line } = await withPartner('webdav', {
      settings: { TOWLINE_DELIVERY_RETRY_DELAYS: '50ms*999' },
    });
    line.isDown = true;
    const send = async () =>
      (
        await upload(ann, { name: 'ü #1.pdf', destination: 'partner', checksum: hashOf(INVOICE) }, INVOICE, {
          'idempotency-key': 'k',
        })
      ).json();
    const transfer = await send();
    expect(transfer).toMatchObject({ phase: 'delivering', bytes: INVOICE.length });
    expect((await send()).id).toBe(transfer.id);
    await server.stop();
    line.isDown = false;
    await server.start();
    expect([endOf(await ann.ended(transfer.id)), hashOf(await partner.read('ü #1.pdf'))]).toEqual([
      'done',
      hashOf(INVOICE),
    ]);
  });

  test('that is interrupted, corrupted or over the quota leaves no files, and its idempotency key can be reused', async () => {
    const { server, ann } = await withPartner('folder');
    const headers = { authorization: `Bearer ${ann.token}`, 'idempotency-key': 'k' };
    const cut = request(`${server.url}api/transfers/upload?name=a.pdf`, { method: 'POST', headers }).on(
      'error',
      () => {},
    );
    cut.write(INVOICE);
    await until('the upload to begin', () => server.staged().length === 1);
    cut.destroy();
    await until('it to be given up', async () => (await ann.count()) === 0);

    expect(
      await (await upload(ann, { name: 'a.pdf', checksum: hashOf(ANOTHER) }, INVOICE, headers)).json(),
    ).toMatchObject({ status: 422, detail: expect.stringContaining('was expected') });
    expect(
      (await upload(await server.addUser('bob', { quotaBytes: 100 }), { name: 'a.pdf' }, noise(4 * MiB))).status,
    ).toBe(507);
    expect([server.staged(), ann.files()]).toEqual([[], []]);
    expect(await (await upload(ann, { name: 'a.pdf' }, INVOICE, headers)).json()).toMatchObject({
      status: 'done',
      path: 'a.pdf',
      sha256: hashOf(INVOICE),
    });
  });
});

test("a connection's secret is never shown, stored in plain text, sent to another server or usable by another user", async () => {
  const { server, ann, id, proper, deliver } = await withPartner('webdav');
  const { password, ...open } = proper;
  await ann.call('changeConnection', { id, body: { ...open, maxAtOnce: 2 } });
  expect(endOf(await deliver('a.pdf'))).toBe('done');
  const elsewhere = { ...open, url: 'http://127.0.0.1:9/' };
  await expect(ann.call('changeConnection', { id, body: elsewhere })).rejects.toThrow('Enter the password');
  await expect(ann.call('testConnection', { id, body: { settings: elsewhere } })).rejects.toThrow('Enter the password');

  const bob = await server.addUser('bob');
  await expect(bob.call('getConnection', { id })).rejects.toMatchObject({ code: 'not_found' });
  await expect(bob.queue('http://127.0.0.1:9/a', { destination: 'partner' })).rejects.toThrow(
    'no connection named "partner"',
  );
  const stored = filesBelow(server.dataDir)
    .filter((name) => !name.endsWith('-shm') && !name.endsWith('.lock'))
    .map((name) => readFileSync(join(server.dataDir, name), 'utf8'));
  expect(JSON.stringify([stored, server.events, await ann.call('listConnections')])).not.toContain(password);
});

// The tests that every type of connection must pass, as a destination and as a source.

import { expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { hashOf, MiB, noise } from '../support/bytes.ts';
import { fullMatrixTest, sample } from '../support/matrix.ts';
import { ANOTHER, INVOICE, withPartner } from '../support/partner-setup.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { Program, SHORT_LEASE } from '../support/towline.ts';
import { startWithTrap } from '../support/trap.ts';

/** Larger than one Nextcloud chunk and one S3 part. */
const LARGE = noise(21 * MiB);
const AWKWARD = 'Rechnung #7 für März & Co + 100% (é).pdf';

export function destinationContract(kind) {
  test('delivers complete files with special characters in their names, creates folders, and writes the marker', async () => {
    const { partner, server, ann, deliver } = await withPartner(kind, {
      connection: { marker: '{stem}.ok' },
      body: LARGE,
    });
    const transfer = await deliver('a', { folder: '2027/Q1 #ü', name: AWKWARD });
    expect(transfer).toMatchObject({
      error: null,
      destination: 'partner',
      delivery: 'sent',
      path: `2027/Q1 #ü/${AWKWARD}`,
      sha256: hashOf(LARGE),
      attempts: 1,
    });
    expect(partner.files()).toEqual([transfer.path.replace('.pdf', '.ok'), transfer.path]);
    expect(hashOf(await partner.read(transfer.path))).toBe(hashOf(LARGE));
    await expect.poll(() => [ann.files(), server.staged()]).toEqual([[], []]);
  });

  test('delivers an empty file with the longest allowed name', async () => {
    const { partner, deliver } = await withPartner(kind, { body: Buffer.alloc(0) });
    // s3rver appends a suffix to each name on its own disk, so the name is shorter for S3.
    const name = `${'n'.repeat({ s3: 200, nextcloud: 246 }[kind] ?? 251)}.csv`;
    expect((await deliver(name)).error).toBeNull();
    expect([partner.files(), (await partner.read(name)).length]).toEqual([[name], 0]);
  });

  test('checks for an existing file: identical content counts as done, and different content of the same size follows ifExists', async () => {
    const { partner, ann, line, site, deliver } = await withPartner(kind);
    await partner.put('a.pdf', INVOICE);
    expect(await deliver('a.pdf')).toMatchObject({ status: 'done', delivery: 'already_there' });
    expect(line?.up ?? 0).toBeLessThan(INVOICE.length / 2);

    const clash = await deliver('a.pdf?another');
    expect([endOf(clash), hashOf(await partner.read('a.pdf'))]).toEqual(['failed name_taken', hashOf(INVOICE)]);
    await ann.call('retry', { id: clash.id, body: { ifExists: 'keep_both' } });
    expect([(await ann.ended(clash.id)).path, site.visits.length]).toEqual(['a (1).pdf', 2]);
    expect(await deliver('a.pdf?another', { ifExists: 'keep_both' })).toMatchObject({
      path: 'a (1).pdf',
      delivery: 'already_there',
    });
    await deliver('a.pdf?another', { ifExists: 'replace' });
    expect([partner.files(), hashOf(await partner.read('a.pdf'))]).toEqual([['a (1).pdf', 'a.pdf'], hashOf(ANOTHER)]);
  });

  test('delivers nothing if the source ends early', async () => {
    const { partner, ann } = await withPartner(kind);
    const site = await startSite((visit) => visit.file(INVOICE, { ranges: false, fault: { at: 60_000, kind: 'cut' } }));
    expect([endOf(await ann.download(`${site.url}/a.pdf`, { destination: 'partner' })), partner.files()]).toEqual([
      'failed connection_lost',
      [],
    ]);
  });

  test.for(
    sample([
      ['before it is published', 'after commit of committing', false, 'done'],
      ['between publishing and recording', 'before commit of done', false, 'done'],
      [
        'between publishing and recording, with the file collected meanwhile',
        'before commit of done',
        true,
        'failed outcome_unknown',
      ],
    ]),
  )('recovers from a kill %s', async ([, moment, isCollected, end]) => {
    const start = async (settings) => {
      const server = new Program({ ...settings, ...SHORT_LEASE });
      const ann = await server.addUser('ann', { admin: true });
      await startWithTrap(server, moment);
      return { ann, server };
    };
    const { partner, server, ann, site, queue } = await withPartner(kind, { start });
    // Without a business key, a small file that is missing from a Nextcloud is sent again.
    const { id } = await queue('a.pdf', isCollected && kind === 'nextcloud' ? { businessKey: 'key' } : {});
    expect(await server.process.ended).toBe('SIGKILL');
    expect(partner.files().includes('a.pdf')).toBe(moment === 'before commit of done');
    if (isCollected) await partner.take('a.pdf');

    await server.start();
    expect(endOf(await ann.ended(id))).toBe(end);
    expect([partner.files(), site.visits.length]).toEqual([isCollected ? [] : ['a.pdf'], 1]);
    if (!isCollected) return;
    await ann.call('retryFailed');
    expect([endOf(await ann.ended(id)), partner.files()]).toEqual([end, []]);
    await ann.call('retry', { id, body: { resend: true } });
    expect([endOf(await ann.ended(id)), partner.files(), site.visits.length]).toEqual(['done', ['a.pdf'], 1]);
  });
}

export function sourceContract(kind) {
  test('can be browsed and used as a source', async () => {
    const { partner, ann, id } = await withPartner(kind);
    await partner.put(`out #1/${AWKWARD}`, LARGE);
    await partner.put('out #1/007', Buffer.alloc(0));
    const browse = async (path) =>
      (await ann.call('browseConnection', { id, query: { path } })).items.map(({ name, size }) => [name, size]);
    expect([await browse(''), await browse('out #1')]).toEqual([
      [['out #1', null]],
      [
        ['007', 0],
        [AWKWARD, LARGE.length],
      ],
    ]);

    const fetchFile = async (path) => ann.ended((await ann.call('send', { body: { from: 'partner', path } })).id);
    const ends = [await fetchFile(`out #1/${AWKWARD}`), await fetchFile('out #1/007'), await fetchFile('missing')].map(
      endOf,
    );
    expect([ends, ann.files(), hashOf(ann.read(AWKWARD))]).toEqual([
      ['done', 'done', 'failed source_missing'],
      ['007', AWKWARD],
      hashOf(LARGE),
    ]);
  });

  test('as a source, returns the new version of a file that changes while it is read', async () => {
    const { partner, ann } = await withPartner(kind);
    await ann.call('changeSettings', { body: { bytesPerSecond: 1000 } });
    await partner.put('feed.csv', LARGE);
    const { id } = await ann.call('send', { body: { from: 'partner', path: 'feed.csv' } });
    await ann.when(id, ({ bytes }) => bytes > 0);
    await partner.put('feed.csv', ANOTHER);
    await ann.call('changeSettings', { body: { bytesPerSecond: null } });
    expect((await ann.ended(id)).sha256).toBe(hashOf(ANOTHER));
  });
}

export function networkContract(kind) {
  test('a socket that fails at 90% leaves no partial file, and the retry does not fetch the source again', async () => {
    const { partner, server, ann, line, site, queue } = await withPartner(kind, {
      body: LARGE,
      settings: { TOWLINE_DELIVERY_RETRY_DELAYS: '1h' },
    });
    line.fault({ after: LARGE.length * 0.9 });
    const { id } = await queue('a.bin');
    const { nextAttemptAt } = await ann.when(id, (transfer) => transfer.nextAttemptAt);
    expect(partner.files()).not.toContain('a.bin');
    server.clock.skipTo(nextAttemptAt);
    expect(await ann.ended(id)).toMatchObject({ status: 'done', attempts: 2, error: null });
    expect([hashOf(await partner.read('a.bin')), site.visits.length]).toEqual([hashOf(LARGE), 1]);
    // The remote server may briefly keep the interrupted upload open. Its cleanup is then left to the next sweep.
    await until('the leftovers to go', () => partner.files().join() === 'a.bin' || server.clock.skip(600_000), {
      everyMs: 300,
    });
  });

  fullMatrixTest('a stalled socket times out, and the delivery is retried', async () => {
    const { partner, ann, line, deliver } = await withPartner(kind, {
      body: LARGE,
      settings: { TOWLINE_STALL_TIMEOUT: '1s' },
    });
    line.fault({ after: MiB, kind: 'freeze' });
    const { id, status } = await deliver('a.bin');
    expect([status, (await ann.call('history', { id })).items.find(({ error }) => error).error.code]).toEqual([
      'done',
      'stalled',
    ]);
    expect(hashOf(await partner.read('a.bin'))).toBe(hashOf(LARGE));
  });

  test('a delivery reports its upload progress, and its temporary files are removed after a cancel', async () => {
    const { partner, server, ann, line, queue } = await withPartner(kind, { body: LARGE });
    const frozen = line.fault({ after: 4 * MiB, kind: 'freeze' });
    const { id } = await queue('a.bin');
    await frozen;
    expect(await ann.when(id, ({ sentBytes }) => sentBytes > 0)).toMatchObject({
      status: 'running',
      phase: 'delivering',
      bytes: LARGE.length,
    });
    expect([endOf(await ann.call('cancel', { id })), server.staged()]).toEqual(['cancelled user', []]);
    line.dropAll();
    await until('the leftovers to go', () => server.clock.skip(600_000) ?? partner.files().length === 0, {
      everyMs: 300,
    });
  });

  test('as a source, resumes after an interruption', async () => {
    const { partner, ann, line } = await withPartner(kind);
    await partner.put('a.bin', LARGE);
    line.fault({ way: 'down', after: LARGE.length * 0.9 });
    const { id } = await ann.call('send', { body: { from: 'partner', path: 'a.bin' } });
    expect(await ann.ended(id)).toMatchObject({ sha256: hashOf(LARGE), attempts: 2 });
    expect(line.down).toBeLessThan(LARGE.length * 1.7);
  });

  test('a wrong login is tried once and holds the other deliveries, which run in order after it is fixed', async () => {
    const { partner, ann, line, id, proper, queue } = await withPartner(kind, {
      connection: ({ wrongLogin }) => wrongLogin,
    });
    const transfers = [];
    // Without business keys, downloads to a Nextcloud would not keep their order.
    for (let number = 0; number < 6; number += 1)
      transfers.push(await queue(`${number}.pdf`, { businessKey: `key ${number}` }));
    expect(endOf(await ann.ended(transfers[0].id))).toBe('failed auth_failed');
    // The files are fetched concurrently, so any of them may be the last to start waiting for delivery.
    for (const waiting of transfers.slice(1))
      await ann.when(waiting.id, ({ phase, status }) => phase === 'delivering' && status === 'queued');
    await expect(ann.call('browseConnection', { id, query: {} })).rejects.toThrow('on hold');
    expect([line.connections, await ann.count('queued'), (await ann.call('getConnection', { id })).held.code]).toEqual([
      1,
      5,
      'auth_failed',
    ]);

    await ann.call('changeConnection', { id, body: proper });
    await expect.poll(() => ann.count('done')).toBe(6);
    const endings = await Promise.all(transfers.map(async (transfer) => (await ann.get(transfer.id)).endedAt));
    expect([partner.files().length, endings]).toEqual([6, endings.toSorted()]);
  });

  test('obeys the address policy', async () => {
    const { ann, line, id } = await withPartner(kind, { settings: { TOWLINE_ALLOW_HOSTS: undefined } });
    expect(await ann.call('testConnection', { id, body: {} })).toMatchObject({
      ok: false,
      message: expect.stringContaining('TOWLINE_ALLOW_HOSTS'),
    });
    expect(line.connections).toBe(0);
  });
}

// Each setting of a request must either take effect or be refused.
import { describe, expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { INVOICE, withPartner } from '../support/partner-setup.ts';
import { startRedis } from '../support/redis.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { LATER } from '../support/team.ts';
import { startInProcess } from '../support/towline.ts';

const HEADERS = { headers: { cookie: 'a=b' } };
const FROM = { from: 'partner' };

/** Returns the field named by a 400 reply, or the status of any other reply. */
async function refusedField(user, path, body, method = 'POST') {
  const response = await user.fetch(path, { method, body: body && JSON.stringify(body) });
  return response.status === 400 ? ((await response.json()).errors?.[0].field ?? '') : response.status;
}

async function expectRefusals(user, cases) {
  const fields = [];
  for (const [, ...request] of cases) fields.push(await refusedField(user, ...request));
  expect(fields).toEqual(cases.map(([field]) => field));
}

describe('settings without effect are refused', () => {
  test('in a request, a batch, a send and an upload', async () => {
    const { ann, site } = await withPartner('folder');
    const [url, ftpUrl] = [`${site.url}/a.pdf`, `${site.url.replace('http', 'ftp')}/a.pdf`];
    await expectRefusals(ann, [
      ['businessKey', '/transfers', { url, businessKey: '7' }],
      ['resend', '/transfers', { url, resend: true }],
      ['resend', '/transfers/prepare', { url, destination: 'partner', resend: true }],
      ['name', '/transfers', { url, name: '...' }],
      ['headers', '/transfers', { url: ftpUrl, ...HEADERS }],
      ['offerChoice', '/transfers', { url, offerChoice: true, mirrors: [url] }],
      ['offerChoice', '/transfers', { url, offerChoice: true, allowWebPage: true }],
      ['transfers.1.resend', '/transfers/batch', { transfers: [{ url }, { url, resend: true }] }],
      ['transfers.1.startAt', '/transfers/batch', { transfers: [{ url }, { url, ...LATER }], now: true }],
      ['matchBy', '/transfers/batch', { transfers: [{ url }], matchBy: 'content' }],
      ['moveTo', '/transfers/send', { ...FROM, path: 'in/a.pdf', afterFetch: 'move', moveTo: 'in' }],
      ['moveTo', '/transfers/send', { ...FROM, path: 'a.pdf', afterFetch: 'move', moveTo: '{date:yyyy}' }],
      ['startAt', `/transfers/upload?name=a.txt&startAt=${LATER.startAt}`, 'text'],
    ]);
    expect(await ann.count()).toBe(0);
  });

  test.each(['/groups', '/groups/preview'])('in %s', async (path) => {
    const { ann, site } = await withPartner('folder');
    const neverMatching = [
      '/',
      '../a',
      'a//b',
      `${site.url}/*`,
      '{a/b,c}',
      '[z-a]*',
      '{10..20}.csv',
      '*.a|*.b',
      '12:00*',
      '*.',
    ];
    await expectRefusals(ann, [
      ['headers', path, { ...FROM, ...HEADERS }],
      ['now', path, { ...FROM, now: true, ...LATER }],
      ['only', path, { ...FROM, only: [] }],
      ['moveTo', path, { ...FROM, path: 'in', afterFetch: 'move', moveTo: 'in' }],
      ['include', path, { ...FROM, include: ['{date}.csv'] }],
      ['exclude', path, { ...FROM, exclude: ['*'] }],
      ['exclude', path, { ...FROM, include: ['*.csv'], exclude: ['*.csv'] }],
      ...neverMatching.map((glob) => ['exclude.1', path, { ...FROM, exclude: ['old/', glob] }]),
    ]);
  });

  test('in a retry, an action and a query', async () => {
    const { ann } = await withPartner('folder');
    const { id } = await ann.ended((await ann.call('send', { body: { ...FROM, path: 'missing.pdf' } })).id);
    await expectRefusals(ann, [
      ['allowWebPage', `/transfers/${id}/retry`, { allowWebPage: true }],
      ['resend', `/transfers/${id}/retry`, { resend: true }],
      [409, `/transfers/${id}/retry`, HEADERS],
      [409, `/transfers/${id}/resume`, LATER],
      ['', '/transfers?state=done', undefined, 'GET'],
      ['status', '/transfers?status=done', undefined, 'DELETE'],
      ['', '/transfers/retry-failed', { group: '1' }],
    ]);
    expect(await ann.get(id)).toMatchObject({ status: 'failed', attempts: 1 });
  });

  test('in a connection', async () => {
    const { ann, proper } = await withPartner('folder');
    const account = { name: 'other', host: '127.0.0.1', username: 'ann', password: 'secret' };
    await expectRefusals(ann, [
      ['temporaryName', '/connections', { ...proper, name: 'other', direct: true, temporaryName: '{name}.tmp' }],
      [
        'passphrase',
        '/connections',
        { type: 'sftp', ...account, hostKey: `SHA256:${'a'.repeat(43)}`, passphrase: 'x' },
      ],
      ['certificate', '/connections', { type: 'ftp', ...account, tls: 'off', certificate: 'ab'.repeat(32) }],
      ['password', '/connections', { type: 'webdav', name: 'other', url: 'http://127.0.0.1/', password: 'secret' }],
    ]);
  });
});

test('default values and patterns that can match are accepted', async () => {
  const { ann, site, partner, proper } = await withPartner('folder');
  await partner.put('a.csv', 'text');
  const defaults = { destination: null, folder: '', name: '', resend: false, startAt: null, checksum: '' };
  const link = { url: site.url, headers: {}, mirrors: [], offerChoice: false, allowWebPage: false, ...defaults };
  const include = ['*.{csv,json}', './a.csv', '/old/', '**/[[:digit:]]*', '\\{date\\}', '{1..3}.bin', '.*'];
  await expectRefusals(ann, [
    [201, '/transfers/batch', { transfers: [link], now: false, matchBy: 'position' }],
    [201, '/transfers/send', { ...FROM, path: 'a.csv', afterFetch: 'leave', moveTo: '', ...defaults }],
    [201, '/groups', { ...FROM, headers: {}, include, exclude: [], now: false, startAt: null }],
    [201, '/connections', { ...proper, name: 'drop', direct: true, temporaryName: '.{name}.{id}.tmp' }],
  ]);
});

test('a connection that was stored with an unused setting can still be changed', async () => {
  const { server, ann, id, proper } = await withPartner('folder');
  const stored = { ...proper, direct: true, temporaryName: '{name}.tmp' };
  await server.withDatabase((database) =>
    database.write((sql) =>
      sql
        .updateTable('connections')
        .set({ settings: JSON.stringify(stored) })
        .execute(),
    ),
  );
  expect((await ann.call('changeConnection', { id, body: { ...stored, name: 'renamed' } })).name).toBe('renamed');
  const changed = { ...stored, temporaryName: '{name}.new' };
  expect(await refusedField(ann, `/connections/${id}`, changed, 'PUT')).toBe('temporaryName');
});

test('dates in moveTo are expanded, and a group skips the archive folders of other dates', async () => {
  const { server, ann, partner } = await withPartner('folder');
  server.clock.skipTo('2031-05-06T12:00:00Z');
  const move = { ...FROM, afterFetch: 'move', moveTo: 'archive/{date}' };
  for (const path of ['a.csv', 'b.csv', 'archive/2020-01-01/old.csv']) await partner.put(path, path);
  await ann.call('send', { body: { ...move, path: 'a.csv' } });
  await expect.poll(() => partner.files()).toContain('archive/2031-05-06/a.csv');
  expect(await ann.previewPaths(move)).toEqual(['b.csv']);
  await ann.downloadGroup(move);
  await expect
    .poll(() => partner.files())
    .toEqual(['archive/2020-01-01/old.csv', 'archive/2031-05-06/a.csv', 'archive/2031-05-06/b.csv']);
});

test("a group that replaces a failed transfer adds its headers to the transfer's", async () => {
  const { ann } = await startInProcess();
  const site = await startSite((visit) => (visit.headers.cookie === 'a=b' ? visit.file(INVOICE) : visit.reply(403)));
  const { id } = await ann.download(`${site.url}/part[1-2].pdf`, { headers: { cookie: 'old', 'x-key': 'kept' } });
  expect((await ann.downloadGroup({ transfer: id, ...HEADERS })).status).toBe('done');
  expect(site.visits.at(-1).headers['x-key']).toBe('kept');
});

describe('with a lease', () => {
  const start = async () => startInProcess({ TOWLINE_REDIS_URL: (await startRedis()).url });

  test('a prepared transfer accepts a start time, but cannot be moved to the front of the queue', async () => {
    const [{ ann }, site] = [await start(), await startSite(() => {})];
    const { id } = await ann.call('prepare', { body: { url: site.url } });
    expect(await refusedField(ann, `/transfers/${id}/front`)).toBe(409);
    const later = { status: 'queued', mode: 'background', waitingFor: { reason: 'start_time' } };
    expect(await ann.call('resume', { id, body: LATER })).toMatchObject(later);
    expect(await ann.call('prepare', { body: { url: site.url, ...LATER } })).toMatchObject(later);
  });

  test("files that were moved to the background or paused survive the closing of their group's tab", async () => {
    const [{ ann }, site] = [await start(), await startSite(() => {})];
    const transfers = Array.from({ length: 7 }, (_, number) => ({ url: `${site.url}/${number}.pdf` }));
    const { items, group } = await ann.call('queueBatch', { body: { transfers, now: true } });
    await until('four downloads', () => site.visits.length === 4);
    for (const index of [0, 4]) await ann.call('background', { id: items[index].id });
    await ann.call('pause', { id: items[5].id });
    await ann.call('leave', { body: { ids: [group], tab: 'closed' } });
    expect(await ann.groupWhen(group, ({ files }) => files.cancelled === 4)).toMatchObject({
      mode: 'background',
      status: 'running',
      cancelReason: null,
    });

    await until('the fifth download', () => site.visits.some(({ path }) => path === '/4.pdf'));
    for (const visit of site.visits.filter(({ path }) => /[04]/.test(path))) visit.file(INVOICE);
    for (const index of [0, 4]) expect(endOf(await ann.ended(items[index].id))).toBe('done');
    expect(await ann.call('cancelGroup', { id: group })).toMatchObject({ status: 'cancelled', files: { done: 2 } });
  });
});

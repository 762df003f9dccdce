import { expect, test } from 'vitest';
import { startScheduling } from '../schedules/schedule-setup.ts';
import { endOf } from '../support/account.ts';
import { hashOf } from '../support/bytes.ts';
import { numbered, startIndex } from '../support/indexes.ts';
import { INVOICE, withPartner } from '../support/partner-setup.ts';
import { withTeam } from '../support/team.ts';
import { startInProcess } from '../support/towline.ts';

/** Serves `files`, and refuses the paths that `isProtected` selects unless the request has the new cookie. */
function startProtectedSite(files, isProtected = (path) => !path.endsWith('/')) {
  return startIndex(
    files,
    (visit, path) => isProtected(path) && visit.headers.cookie !== 'id=new' && !visit.reply(403),
  );
}

const NEW_COOKIE = { cookie: 'id=new' };

test('a name that Nextcloud refuses can be replaced, and the file is not downloaded again', async () => {
  const { ann, partner, site, deliver } = await withPartner('nextcloud');
  const failed = await deliver('a.bin', { name: 'report.part', folder: 'in' });
  expect(endOf(failed)).toBe('failed name_refused');
  await ann.call('retry', { id: failed.id, body: { name: 'report.pdf' } });
  expect(await ann.ended(failed.id)).toMatchObject({ status: 'done', name: 'report.pdf', path: 'in/report.pdf' });
  expect([partner.files(), hashOf(await partner.read('in/report.pdf')), site.visits.length]).toEqual([
    ['in/report.pdf'],
    hashOf(INVOICE),
    1,
  ]);
  expect((await ann.call('list', { query: { search: 'report.pdf' } })).total).toBe(1);
});

test.each([
  ['the home', null],
  ['a server folder', 'partner'],
])('a taken name in %s can be replaced, and the new name is checked too', async (_place, destination) => {
  const { ann, partner, deliver } = await withPartner('folder');
  for (const name of ['a.bin', 'b.bin']) await (destination ? partner.put(name, 'old') : ann.write(name, 'old'));
  const { id } = await deliver('a.bin', { destination, ifExists: 'fail' });
  await expect(ann.call('retry', { id, body: { name: '../c.bin' } })).rejects.toMatchObject({ code: 'invalid_input' });
  await ann.call('retry', { id, body: { name: 'b.bin' } });
  expect(endOf(await ann.ended(id))).toBe('failed name_taken');
  await ann.call('retry', { id, body: { name: 'c.bin' } });
  await ann.ended(id);
  expect((destination ? partner : ann).files()).toEqual(['a.bin', 'b.bin', 'c.bin']);
});

test("a group's new cookie reaches all of its files from that site, and no other site", async () => {
  const { ann } = await startInProcess();
  const files = numbered(30, (n) => `f${n}`);
  const [site, other] = [await startProtectedSite(files), await startProtectedSite({ x: 'x' })];
  const transfers = [
    ...Object.keys(files).map((name) => ({ url: `${site.url}/${name}`, headers: { cookie: 'id=old', 'x-key': '1' } })),
    { url: `${other.url}/x` },
  ];
  const { group: id } = await ann.call('queueBatch', { body: { transfers } });
  expect(await ann.groupEnded(id)).toMatchObject({
    loginSite: site.url,
    firstFailure: { name: 'f0', error: { httpStatus: 403 } },
  });

  await expect(ann.call('retryGroup', { id, body: { headers: NEW_COOKIE } })).rejects.toThrow('together');
  await expect(
    ann.call('retryGroup', { id, body: { headers: NEW_COOKIE, site: 'http://127.0.0.1:9' } }),
  ).rejects.toThrow('no unfinished files');
  await ann.call('retryGroup', { id, body: { headers: NEW_COOKIE, site: site.url } });
  expect(await ann.groupEnded(id)).toMatchObject({ files: { done: 30, failed: 1 }, loginSite: other.url });
  expect(site.visits.at(-1).headers).toMatchObject({ cookie: 'id=new', 'x-key': '1' });
  expect(other.visits.map(({ headers }) => headers.cookie)).toEqual([undefined, undefined]);
});

test("a group's new cookie also reaches its listing", async () => {
  const { ann } = await startInProcess();
  const site = await startProtectedSite({ 'd/a': 'a' }, () => true);
  const { id, loginSite } = await ann.downloadGroup({ url: `${site.url}/d/`, headers: { cookie: 'id=old' } });
  await ann.call('retryGroup', { id, body: { headers: NEW_COOKIE, site: loginSite } });
  expect(await ann.groupEnded(id)).toMatchObject({ status: 'done', loginSite: null, firstFailure: null });
  expect(ann.files()).toEqual(['a']);
});

test("a teammate cannot replace the cookie of another member's group", async () => {
  const { ann, bob } = await withTeam({ bob: 'operator' });
  const site = await startProtectedSite({ 'd/a': 'a' });
  const { id } = await bob.downloadGroup({ url: `${site.url}/d/`, destination: 'bank' });
  expect([(await bob.group(id)).loginSite, (await ann.group(id)).loginSite]).toEqual([site.url, null]);
  await expect(ann.call('retryGroup', { id, body: { headers: NEW_COOKIE, site: site.url } })).rejects.toMatchObject({
    code: 'forbidden',
  });
});

test('after a new name, a checksum list still verifies the file by its earlier name', async () => {
  const { ann, deliver } = await withPartner('folder');
  ann.write('a.bin', 'old');
  const checksum = `${hashOf(INVOICE)}  a.bin\n${hashOf('other')}  c.bin`;
  const { id } = await deliver('dl?id=1', { destination: null, name: 'a.bin', ifExists: 'fail', checksum });
  await ann.call('retry', { id, body: { name: 'c.bin', ifExists: 'fail' } });
  expect(await ann.ended(id)).toMatchObject({ status: 'done', path: 'c.bin', verified: true });
});

test('a run whose file succeeds under a new name no longer shows the failure', async () => {
  const [{ ann, add, rest }, site] = [await startScheduling(), await startIndex({ 'a.txt': 'new' })];
  ann.write('a.txt', 'old');
  const schedule = await add({ url: `${site.url}/a.txt`, ifExists: 'fail' });
  expect(await schedule.run()).toBe('failed');
  await ann.call('retry', { id: (await schedule.runs())[0].transfers[0].id, body: { name: 'b.txt' } });
  await rest();
  expect(await schedule.runs()).toMatchObject([{ state: 'done', note: null, transfers: [{ name: 'b.txt' }] }]);
});

test('a request that was sent with the old cookie is repeated with the new cookie', async () => {
  const { ann } = await startInProcess();
  const waiting = [];
  const site = await startIndex(
    { p1: '1', p2: '2' },
    (visit) => visit.headers.cookie !== 'id=new' && waiting.push(visit),
  );
  const { id } = await ann.call('addGroup', { body: { url: `${site.url}/p[1-2]` } });
  await expect.poll(() => waiting.length).toBe(2);
  await ann.call('retryGroup', { id, body: { headers: NEW_COOKIE, site: site.url } });
  for (const visit of waiting) visit.reply(403);
  expect(await ann.groupEnded(id)).toMatchObject({ status: 'done', files: { done: 2 } });
});

test('a refused login is noticed after many other failures', async () => {
  const { ann } = await startInProcess();
  const site = await startIndex({}, (visit, path) => path === 'p30' && !visit.reply(401));
  expect(await ann.downloadGroup({ url: `${site.url}/p[1-30]` })).toMatchObject({
    loginSite: site.url,
    firstFailure: { name: 'p1' },
  });
});

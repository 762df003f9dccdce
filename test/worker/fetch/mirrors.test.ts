import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../../support/bytes.ts';
import { speedUp } from '../../support/fast-clock.ts';
import { sharedServer } from '../../support/shared-server.ts';
import { startSite } from '../../support/site.ts';

const [BODY, STALE] = [noise(3 * MiB), noise(3 * MiB, 'stale')];
const checksum = hashOf(BODY);
/** Mirrors that use these headers all send the same ETag, whatever content they serve. */
const headers = { etag: '"same"' };

const MIRRORS = {
  good: (visit) => visit.file(BODY, { headers }),
  slow: (visit) => visit.file(BODY, { rate: 400 * KiB }),
  stale: (visit) => visit.file(STALE, { headers }),
  'slow and stale': (visit) => visit.file(STALE, { rate: MiB }),
  shorter: (visit) => visit.file(STALE.subarray(MiB), { rate: 800 * KiB }),
  dead: (visit) => visit.reply(404),
  busy: (visit) => visit.reply(503),
  silent: () => {},
  page: (visit) => visit.reply(200, { 'content-type': 'text/html' }, '<html>Sign in</html>'),
  cutting: (visit) => visit.file(STALE, { headers, fault: { at: Math.max(MiB, visit.from), kind: 'cut' } }),
  'without ranges': (visit) => visit.file(BODY, { ranges: false, rate: MiB }),
};

const useServer = sharedServer();

async function downloadFrom(kinds, rest = {}, { fastClock = true } = {}) {
  const { server, ann, staged } = await useServer();
  const sites = await Promise.all(kinds.map((kind) => startSite(MIRRORS[kind])));
  if (fastClock) speedUp(server.clock);
  for (const site of sites) site.clock = server.clock;
  const [url, ...mirrors] = sites.map((site) => `${site.url}/a.iso`);
  const transfer = await ann.download(url, { mirrors, ...rest });
  return { staged, ann, sites, transfer };
}

test.each([
  [['dead', 'busy', 'page', 'good'], undefined],
  [['cutting', 'good'], undefined],
  [['slow', 'stale'], undefined],
  [['dead', 'stale', 'good'], checksum],
  [['silent', 'good'], checksum],
  [['cutting', 'good'], checksum],
  [['slow and stale', 'good', 'good'], checksum],
  [['slow', 'stale', 'good'], checksum],
  [['shorter', 'good'], checksum],
  [['without ranges', 'without ranges'], checksum],
  [['slow', 'dead', 'silent', 'good'], checksum],
])('with the mirrors %j and the checksum %s, the correct bytes are saved', async (kinds, given) => {
  const { staged, ann, transfer } = await downloadFrom(kinds, { checksum: given });
  expect([endOf(transfer), ann.files(), hashOf(ann.read('a.iso'))]).toEqual(['done', ['a.iso'], checksum]);
  expect(staged()).toEqual([]);
});

test('with a checksum, every mirror serves a part and the fastest serves the most', async () => {
  // A fast clock would speed up only the throttled mirrors, and they could then overtake the third.
  const { sites, transfer } = await downloadFrom(['slow', 'slow', 'good'], { checksum }, { fastClock: false });
  const [first, second, fast] = sites.map(({ bytesSent }) => bytesSent);
  expect([transfer.attempts, first > 0, second > 0, fast > Math.max(first, second)]).toEqual([1, true, true, true]);
});

test.each([
  [['dead', 'stale'], 'failed checksum_mismatch', 1],
  [['dead', 'dead'], 'failed http_error', 1],
  [['dead', 'busy'], 'failed http_error', 4],
])('a download from the mirrors %j ends as %s after %i attempts', async (kinds, end, attempts) => {
  const { ann, transfer } = await downloadFrom(kinds, { checksum });
  expect([endOf(transfer), transfer.attempts, ann.files()]).toEqual([end, attempts, []]);
  expect(transfer.error.message).toContain('any of its 2 links');
});

test("the user's headers are not sent to a mirror, which may have its own login", async () => {
  const { ann } = await useServer();
  const [own, mirror] = [await startSite(MIRRORS.dead), await startSite(MIRRORS.good)];
  const transfer = await ann.download(`http://me:pw@${own.host}/a`, {
    headers: { cookie: 'a=1' },
    mirrors: [`http://you:s3cret@${mirror.host}/a`],
  });
  expect([mirror.visits[0].headers.cookie, mirror.visits[0].headers.authorization]).toEqual([
    undefined,
    `Basic ${btoa('you:s3cret')}`,
  ]);
  expect(JSON.stringify(transfer)).not.toContain('s3cret');
});

test.each([checksum, undefined])(
  'a pause keeps the bytes downloaded from mirrors, with the checksum %s',
  async (given) => {
    const { ann } = await useServer();
    const site = await startSite((visit) =>
      visit.file(BODY, { fault: !visit.from && { at: MiB, kind: 'stall' }, rate: visit.from && !site.isOpen && 1 }),
    );
    const dead = await startSite(MIRRORS.dead);
    const { id } = await ann.queue(`${dead.url}/a`, { mirrors: [`${site.url}/a`], checksum: given });
    await ann.when(id, ({ bytes }) => bytes >= MiB);
    await ann.call('pause', { id });
    site.isOpen = true;
    await ann.call('resume', { id, body: {} });
    expect((await ann.ended(id)).sha256).toBe(checksum);
    expect(site.visits.filter(({ from }) => from === 0)).toHaveLength(1);
  },
);

test("a mirror that reports too large a size does not fail the download, and another mirror does not change the file's name", async () => {
  const { server } = await useServer();
  const bob = await server.addUser('bob', { quotaBytes: 4 * MiB });
  const [huge, good] = [await startSite((visit) => visit.file(noise(5 * MiB))), await startSite(MIRRORS.good)];
  const transfer = await bob.download(`${huge.url}/a.iso`, { mirrors: [`${good.url}/blob.bin`], checksum });
  expect([endOf(transfer), bob.files()]).toEqual(['done', ['a.iso']]);
});

test('a mirror that restarts from zero and fails every time is replaced by the next mirror', async () => {
  const { ann } = await useServer();
  const flaky = await startSite((visit) =>
    visit.file(STALE, { headers: { etag: `"${visit.number}"` }, fault: { at: MiB, kind: 'cut' } }),
  );
  const good = await startSite(MIRRORS.good);
  expect((await ann.download(`${flaky.url}/a`, { mirrors: [`${good.url}/a`] })).sha256).toBe(checksum);
});

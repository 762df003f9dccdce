// Tests FTP servers that refuse commands, truncate their listings, or allow few sessions.
import { describe, expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf } from '../../support/bytes.ts';
import { distantCron } from '../../support/clock.ts';
import { sample } from '../../support/matrix.ts';
import { startMockFtp } from '../../support/mock-ftp.ts';
import { withPartner } from '../../support/partner-setup.ts';
import { PARTNERS } from '../../support/partners.ts';
import { startInProcess } from '../../support/towline.ts';

const FILES = { 'a.csv': 'one', 'b.csv': 'three', 'sub/c.csv': 'eleven' };
const PATHS = Object.keys(FILES);

const withMock = (options, world) => withPartner(() => startMockFtp({ files: FILES, ...options }), world);
const refusing = (replies) => (line) => replies[line] ?? replies[line.split(' ')[0]];
const onlyFirstLine = (text) => ({ text: /^.*\r\n/.exec(text)[0], end: '226 Output truncated to 1 matches' });

test('a folder is fetched whichever commands the server refuses', async () => {
  const { ann, partner } = await withMock();
  const cases = [
    ['mlsd', { MLSD: '500 Unknown command' }],
    ['mlsd', { MLSD: '550 Permission denied', 'LIST -a': '501 No options' }],
    ['unix', { 'LIST -a': '450 No such file' }],
    ['padded', { SIZE: '502 Not implemented' }],
    ['padded', { MDTM: '502 Not implemented' }],
    ['unix', { SIZE: '550 Could not get file size' }],
    ['unix', { SIZE: '504 Not for this parameter', MDTM: '550 Failed' }],
  ];
  for (const [index, [style, replies]] of cases.entries()) {
    Object.assign(partner, { style, refuse: refusing(replies) });
    const group = await ann.downloadGroup({ url: `${partner.url}/`, folder: `${index}` });
    expect(group, JSON.stringify(replies)).toMatchObject({ status: 'done', files: { done: 3 } });
    expect(PATHS.map((path) => ann.read(`${index}/${path}`).toString())).toEqual(Object.values(FILES));
  }
});

test("without SIZE, a file is fetched even if its folder's listing is refused or truncated", async () => {
  const { ann, partner } = await withMock({ damage: onlyFirstLine });
  const SIZE = '502 Not implemented';
  for (const replies of [
    { SIZE },
    { SIZE, MDTM: SIZE },
    { SIZE, LIST: '550 Denied' },
    { SIZE, MDTM: SIZE, LIST: SIZE },
  ]) {
    partner.refuse = refusing(replies);
    expect(await ann.download(`${partner.url}/b.csv`)).toMatchObject({ status: 'done', sha256: hashOf('three') });
    expect(endOf(await ann.download(`${partner.url}/none.csv`))).toBe('failed source_missing');
  }
});

test('without SIZE, a truncated listing is not taken as proof that a name is free', async () => {
  const commands = [];
  const refuse = (line) => commands.push(line) && /^(SIZE|MDTM)/.test(line) && '502 Not implemented';
  const { deliver } = await withMock({ refuse, damage: onlyFirstLine });
  expect((await deliver('b.csv')).error.message).toContain('refused to report the size of "b.csv"');
  expect(commands).not.toContain('RNTO /b.csv');
});

test('symlinks and special files are fetched or reported, and a file removed during the listing causes no error', async () => {
  const line = (type, name) => `${type}rwxrwxrwx 1 0 0 3 Mar  3 10:00 ${name}\r\n`;
  const lines = [line('l', 'sub -> /x'), line('l', 'dead -> y'), line('s', 'socket'), line('l', 'b.csv -> z')];
  let listings = 0;
  const damage = () => ({ text: lines.join('') + (++listings === 1 ? line('-', 'removed.csv') : '') });
  const { ann, partner } = await withMock({ damage });
  const group = await ann.downloadGroup({ url: `${partner.url}/` });
  expect([group.status, ann.files()]).toEqual(['done', ['b.csv']]);
  expect(group.leftOut.map(({ path }) => path).sort()).toEqual(['dead', 'socket', 'sub/']);

  lines.push(line('-', 'M?rz.csv'));
  const { problem } = await ann.call('previewGroup', { body: { url: `${partner.url}/` } });
  expect(problem).toContain('"M?rz.csv" could not be listed');
});

test('browsing, schedules and feeds report a truncated listing, and a feed still counts the listed files', async () => {
  const { ann, id, partner, server } = await withMock({ damage: onlyFirstLine });
  const cut = expect.stringContaining('ended the listing early');
  expect(await ann.call('browseConnection', { id, query: {} })).toMatchObject({ total: 1, problem: cut });

  const timing = { cron: distantCron(), timezone: 'UTC', settle: '0s', waitFor: '0s' };
  const schedule = await ann.call('addSchedule', {
    body: { ...timing, name: 'Bank', from: 'partner', fromFolder: '' },
  });
  server.clock.skipTo(schedule.nextRunAt);
  await expect
    .poll(async () => (await ann.call('getSchedule', { id: schedule.id })).lastRun?.note)
    .toContain('listing is incomplete');
  await expect.poll(() => ann.files()).toEqual(['a.csv']);

  const watched = { connection: 'partner', folder: '', pattern: '*.csv', every: '1h', settle: '0s', owner: 'me' };
  const feed = await ann.call('addFeed', { body: { ...watched, name: 'Sales' } });
  await expect
    .poll(() => ann.call('getFeed', { id: feed.id }))
    .toMatchObject({ problem: cut, lastArrivalAt: expect.any(String) });
  partner.damage = null;
  expect(await ann.call('browseConnection', { id, query: {} })).not.toHaveProperty('problem');
});

describe('a server that allows one session', () => {
  const files = Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`part${n % 3}/${n}.bin`, `file ${n}`]));
  files['part1/SHA256SUMS'] = `${hashOf('file 1')}  1.bin\n`;

  test.for(
    sample([
      ['a link', 'greeting', ({ url }) => ({ url: `${url}/` })],
      ['a link', 'PASS', ({ url }) => ({ url: `${url}/` })],
      ['a connection', 'greeting', () => ({ from: 'partner', path: '' })],
    ]),
  )('serves a group from %s without retries (421 at %s)', async ([, fullAt, source]) => {
    const { ann, partner } = await withMock(
      { files, maxSessions: 1, fullAt },
      { settings: { TOWLINE_RETRY_DELAYS: '1h' }, connection: { maxAtOnce: 4 } },
    );
    const group = await ann.downloadGroup(source(partner));
    const { items } = await ann.call('list', { query: { group: group.id } });
    expect([group.status, items.map(({ attempts }) => attempts)]).toEqual(['done', Array(13).fill(1)]);
    expect(items.filter(({ verified }) => verified)).toHaveLength(1);
    expect(partner.refusals).toBeGreaterThan(0);
  });

  test('serves a group over TLS', async () => {
    const { ann, partner } = await withPartner(() => PARTNERS.ftp({ tls: 'implicit', max_per_ip: 1 }), {
      settings: { TOWLINE_RETRY_DELAYS: '1h' },
      connection: { maxAtOnce: 4 },
    });
    for (const [path, content] of Object.entries(FILES)) await partner.put(path, content);
    expect([(await ann.downloadGroup({ from: 'partner', path: '' })).status, ann.files()]).toEqual(['done', PATHS]);
  });

  test('has its folder link recognised as a folder', async () => {
    const { ann, partner } = await withMock({ maxSessions: 1 });
    const { error } = await ann.download(`${partner.url}/`, { offerChoice: true });
    expect(error.message).toBe('This link is a folder with 3 files.');
  });

  test('lets a download that waits for the session be cancelled', async () => {
    const { ann, partner } = await withMock({ maxSessions: 1, beforeFile: () => new Promise(() => {}) });
    const first = await ann.queue(`${partner.url}/a.csv`);
    await expect.poll(() => partner.sessions).toBe(1);
    const second = await ann.queue(`${partner.url}/b.csv`);
    await expect.poll(() => partner.refusals).toBe(1);
    await ann.call('cancel', { id: second.id });
    expect([(await ann.ended(second.id)).status, (await ann.get(first.id)).status]).toEqual(['cancelled', 'running']);
  });

  test('makes downloads use up their retries if another client holds the session', async () => {
    const [{ ann }, ftp] = await Promise.all([startInProcess(), startMockFtp({ files: FILES, maxSessions: 0 })]);
    const ended = await Promise.all(PATHS.map((path) => ann.download(`${ftp.url}/${path}`)));
    expect(ended.map((transfer) => [endOf(transfer), transfer.attempts])).toEqual(
      Array(3).fill(['failed connection_lost', 4]),
    );
  });
});

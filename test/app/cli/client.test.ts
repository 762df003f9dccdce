import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, KiB, noise } from '../../support/bytes.ts';
import { fullMatrixTest } from '../../support/matrix.ts';
import { freePort, launch } from '../../support/processes.ts';
import { startRedis } from '../../support/redis.ts';
import { tempFolder, until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { PROGRAM, startProgram } from '../../support/towline.ts';

const FILE = noise(100 * KiB);

async function setUp(settings) {
  const { server, ann } = await startProgram(settings);
  const site = await startSite((visit) =>
    visit.path.includes('gone')
      ? visit.reply(404)
      : visit.file(FILE, { fault: visit.path.includes('stall') && { at: 9 * KiB, kind: 'stall' } }),
  );
  const env = { ...server.environment, TOWLINE_URL: server.url, TOWLINE_TOKEN: ann.token };
  const towline = (args, options = {}) => server.command(args, { ...options, env: { ...env, ...options.env } });
  return { server, ann, site, towline, env };
}

describe('get', () => {
  test('downloads immediately with the given options, and prints the result of each link', async () => {
    const { ann, site, towline } = await setUp({ TOWLINE_REDIS_URL: (await startRedis()).url });
    const one = await towline([
      'get',
      `${site.url}/a`,
      '-d',
      'x',
      '-o',
      'b.bin',
      '-H',
      'X-Key: 1',
      '--checksum',
      hashOf(FILE),
      '--json',
    ]);
    expect([one.code, JSON.parse(one.stdout).items]).toMatchObject([
      0,
      [{ mode: 'immediate', path: 'x/b.bin', verified: true }],
    ]);
    expect(site.visits[0].headers['x-key']).toBe('1');
    expect(await towline(['get', `${site.url}/c`, `${site.url}/gone`])).toMatchObject({
      code: 1,
      stdout: 'Saved c (102 kB)\n',
      stderr: expect.stringMatching(/^Failed gone: .*404/),
    });
    expect(ann.files()).toEqual(['c', 'x/b.bin']);
  });

  fullMatrixTest('follows the queued transfer when there is no Redis', async () => {
    const { site, towline } = await setUp();
    expect(JSON.parse((await towline(['get', `${site.url}/a`, '--json'])).stdout).items).toMatchObject([
      { mode: 'background', status: 'done' },
    ]);
  });

  test('renews the lease by polling, and cancels on Ctrl-C', async () => {
    const redis = await startRedis();
    const { ann, site, env } = await setUp({ TOWLINE_REDIS_URL: redis.url });
    const getting = launch(process.execPath, [PROGRAM, 'get', `${site.url}/stall`], { env });
    await until('the download', () => site.open === 1);
    const [{ id }] = (await ann.call('list', { query: {} })).items;
    await redis.ageHeartbeats(5000);
    await expect.poll(() => redis.client.pttl(`towline:heartbeat:{towline}${id}`)).toBeGreaterThan(58_000);
    expect(await getting.stop('SIGINT')).toBe(130);
    expect(endOf(await ann.get(id))).toBe('cancelled user');
  });
});

test('add reads links from arguments, a file or standard input, and queues a list completely or not at all', async () => {
  const { ann, site, towline } = await setUp();
  const list = join(tempFolder(), 'links.txt');
  writeFileSync(list, `\ufeff${site.url}/a\r\n  out=one\r\nnonsense\r\n`, 'utf16le');
  expect(await towline(['add', '-i', list])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('links.txt, line 3: This is not a link'),
  });
  expect(await towline(['add'], { input: Buffer.from(`${site.url}/café`, 'latin1') })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Standard input is not encoded in UTF-8'),
  });
  expect(await ann.count()).toBe(0);
  expect((await towline(['add', '-i', list, '--skip-wrong'])).stdout).toMatch(/^[\da-f]{16} {2}queued {2}one\n$/);
  await towline(['add', '-d', 'in'], { input: `${site.url}/two\n` });
  const later = await towline(['add', `${site.url}/three`, '--at', '2999-01-01 22:00', '--json'], {
    env: { TZ: 'Asia/Tokyo' },
  });
  expect(JSON.parse(later.stdout).items[0].nextAttemptAt).toBe('2999-01-01T13:00:00.000Z');
  await expect.poll(() => ann.files()).toEqual(['in/two', 'one']);
});

test('ls lists transfers, cancel cancels one, and retry retries one with a new link', async () => {
  const { ann, site, towline } = await setUp();
  const [failed, running] = [await ann.download(`${site.url}/gone`), await ann.queue(`${site.url}/stall`)];
  expect((await towline(['ls', '-s', 'failed'])).stdout).toMatch(
    new RegExp(`^${failed.id} +failed .* gone +\\(http_error\\)\n$`),
  );
  expect(JSON.parse((await towline(['ls', 'stall', '--json'])).stdout).total).toBe(1);
  expect((await towline(['cancel', running.id, 'mistyped'])).code).toBe(1);
  expect(await towline(['cancel', running.id])).toMatchObject({ code: 0, stdout: `${running.id}  cancelled  stall\n` });
  expect((await towline(['retry', failed.id, '--url', `${site.url}/found`])).code).toBe(0);
  expect((await ann.ended(failed.id)).path).toBe('found');
});

fullMatrixTest('each kind of failure has its own exit code, and no stack trace is printed', async () => {
  const { towline } = await setUp();
  const results = [
    await towline(['--help']),
    await towline(['get', 'nonsense']),
    await towline(['ls', '--colour']),
    await towline(['ls', '--server', `http://127.0.0.1:${await freePort()}`]),
    await towline(['ls'], { env: { TOWLINE_TOKEN: 'wrong' } }),
  ];
  expect(results.map(({ code }) => code)).toEqual([0, 2, 2, 3, 4]);
  expect(results[0].stdout).toContain('Exit codes:');
  for (const { stderr } of results) expect(stderr).not.toMatch(/\n\s+at /);
});

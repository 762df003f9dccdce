import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ApiClient } from '@towline/shared';
import { expect, test } from 'vitest';
import { endOf, PASSWORD } from '../../support/account.ts';
import { noise } from '../../support/bytes.ts';
import { fullMatrixTest } from '../../support/matrix.ts';
import { mustRun } from '../../support/processes.ts';
import { tempFolder, until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { Program, startProgram } from '../../support/towline.ts';

test('accounts and tokens can be created before the server has ever run, and a password can be reset while it runs', async () => {
  const server = new Program();
  const add = (name, input) => server.command(['user', 'add', name, '--password-stdin'], { input });
  expect((await Promise.all([add('ann', `${PASSWORD}\r\n`), add('bob', PASSWORD)])).map(({ code }) => code)).toEqual([
    0, 0,
  ]);
  expect(await add('../x', PASSWORD)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('A user name can have'),
  });
  expect(await add('eve', 'short')).toMatchObject({ code: 2, stderr: expect.stringContaining('at least 10') });
  const { stdout: token } = await server.command(['token', 'create', 'ann']);
  await server.start();
  const api = new ApiClient(server.url, token.replace(/\n$/, ''));
  expect((await api.call('login', { body: { name: 'ann', password: PASSWORD } })).user.admin).toBe(false);
  await server.command(['user', 'passwd', 'ann', '--password-stdin'], { input: 'a brand new one\n' });
  expect((await api.call('login', { body: { name: 'ann', password: 'a brand new one' } })).user.name).toBe('ann');
});

fullMatrixTest(
  'an invalid setting, a port in use or a second server on the same folder stops startup with the reason',
  async () => {
    const { server } = await startProgram();
    const refusal = (env) => server.command(['serve'], { env }).then(({ code, stderr }) => `${code} ${stderr}`);
    expect(await refusal({ TOWLINE_MAX_BACKGROUND: 'many' })).toMatch(
      /^2 TOWLINE_MAX_BACKGROUND is invalid\. Use an integer/,
    );
    expect(await refusal({ TOWLINE_DATA_DIR: tempFolder() })).toMatch(/^2 TOWLINE_PORT is invalid/);
    expect(await refusal({ TOWLINE_DATA_DIR: join(server.dataDir, 'secret.key') })).toMatch(
      /^2 TOWLINE_DATA_DIR is invalid/,
    );
    expect(await refusal({ TOWLINE_PORT: '0' })).toMatch(/^2 Another Towline server is already using/);
  },
);

test('the server logs JSON lines to standard output, and exits cleanly on SIGTERM', async () => {
  const { server, ann } = await startProgram();
  await ann.download((await startSite((visit) => visit.file(noise(9)))).url);
  expect(await server.stop()).toBe(0);
  await server.process.ended;
  expect(
    server.process.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).event)
      .filter((event) => event !== 'audit'),
  ).toEqual(['transfer.attempt', 'transfer.done']);
});

fullMatrixTest('the private Redis is restarted if it dies, and does not outlive a killed server', async () => {
  const temporary = tempFolder();
  const { server, ann } = await startProgram({ TOWLINE_REDIS_URL: undefined, TMPDIR: temporary });
  const redisPid = async () => {
    const lines = (await mustRun('ps', ['-A', '-o', 'pid=,ppid=,args=']))
      .split('\n')
      .map((line) => line.trim().split(/\s+/));
    return Number(
      lines.find(
        ([, parent, command]) => Number(parent) === server.process.child.pid && /redis|valkey/.test(command),
      )?.[0],
    );
  };
  const first = await redisPid();
  process.kill(first, 'SIGKILL');
  const second = await until('another Redis', () => redisPid().then((pid) => pid !== first && pid));
  await until('immediate mode', async () => (await ann.call('capabilities')).immediate);
  await server.stop('SIGKILL');
  await until(
    'Redis to end',
    async () => !(await mustRun('ps', ['-A', '-o', 'pid=,stat='])).match(new RegExp(`^ *${second} +[^Z ]`, 'm')),
  );
});

test('a backup of a running server restores accounts, history and encrypted logins', async () => {
  const { server, ann } = await startProgram();
  const site = await startSite((visit) => (visit.headers.authorization ? visit.file(noise(9)) : visit.reply(401)));
  await server.addUser('bob');
  await ann.download(`${site.url}/refused`);
  const waiting = await ann.queue(`http://me:secret@${site.host}/later`, { startAt: '2999-01-01T00:00:00Z' });
  const backup = join(tempFolder(), 'nightly/1');
  expect((await server.command(['backup', backup])).code).toBe(0);
  expect((await server.command(['backup', backup])).stderr).toContain('is not empty');
  expect(
    (await server.command(['backup', `${backup}b`], { env: { TOWLINE_DATA_DIR: tempFolder() } })).stderr,
  ).toContain('There is no database');
  expect(existsSync(`${backup}b`)).toBe(false);

  const restored = new Program();
  cpSync(backup, restored.dataDir, { recursive: true });
  const annAgain = ann.at(await restored.start());
  await expect
    .poll(() => restored.process.stderr)
    .toContain('restored from a backup, so its unfinished transfers (1) are on hold');
  const env = { TOWLINE_URL: restored.url, TOWLINE_TOKEN: ann.token };
  expect((await restored.command(['restored', 'status'], { env })).stdout).toContain('Transfers on hold: 1.');
  expect((await restored.command(['restored', 'resume'], { env })).stdout).toBe('Resumed: 1.\n');
  for (const name of ['list', 'listUsers']) {
    const [now, before] = await Promise.all([annAgain, ann].map((user) => user.call(name, { query: {} })));
    expect(now.items).toMatchObject(before.items.map(({ revision: _revision, ...item }) => item));
  }
  await annAgain.call('resume', { id: waiting.id, body: {} });
  expect(endOf(await annAgain.ended(waiting.id))).toBe('done');
});

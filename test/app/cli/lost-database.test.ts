import { copyFileSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesBelow, PASSWORD } from '../../support/account.ts';
import { hashOf, noise } from '../../support/bytes.ts';
import { sample } from '../../support/matrix.ts';
import { tempFolder } from '../../support/scope.ts';
import { InProcess, Program, startInProcess } from '../../support/towline.ts';

const UPLOAD = noise(5000);

const CORRUPTIONS = {
  emptied: (path) => truncateSync(path),
  removed: (path) => rmSync(path),
  'cut in half': (path) => truncateSync(path, statSync(path).size / 2),
  'cut within its header': (path) => truncateSync(path, 40),
  overwritten: (path) => writeFileSync(path, noise(50_000)),
  'damaged in the middle': (path) => writeFileSync(path, readFileSync(path).fill(7, 40_960, 61_440)),
};

/** Returns a stopped server that holds the only copy of an upload, and a backup taken before the upload. */
async function withUpload() {
  const { server, ann } = await startInProcess({ TOWLINE_RETRY_DELAYS: '1h' });
  const [program, backup, root] = [new Program(server.settings), tempFolder(), tempFolder()];
  await ann.call('addConnection', { body: { name: 'bank', type: 'folder', root } });
  rmSync(root, { recursive: true });
  await program.command(['backup', backup]);
  await ann.fetch('/transfers/upload?name=a.pdf&destination=bank', { method: 'POST', body: UPLOAD });
  await server.stop();
  const keptAside = () =>
    filesBelow(server.dataDir)
      .filter((path) => /^set-aside-.*\/[\da-f]{16}\./.test(path))
      .map((path) => readFileSync(join(server.dataDir, path)));
  return { server, ann, program, backup, keptAside, database: join(server.dataDir, 'towline.db') };
}

test.for(sample(Object.keys(CORRUPTIONS), 2))(
  'a database that was %s prevents startup, and staged files are not deleted',
  async (accident) => {
    const { server, database } = await withUpload();
    CORRUPTIONS[accident](database);
    // Simulates a data folder written by an earlier version, which has no generation file.
    rmSync(join(server.dataDir, 'generation'));
    for (const _time of [1, 2])
      await expect(server.start()).rejects.toThrow(/towline\.db is (empty|missing|damaged).*backup.*start-over/);
    expect(server.staged()).toHaveLength(1);
  },
);

test('commands refuse to run on a lost database, and start-over sets the staged upload aside', async () => {
  const { server, program, database, keptAside } = await withUpload();
  expect(await program.command(['start-over'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('No database is missing or damaged'),
  });
  truncateSync(database);
  const commands = [
    ['serve'],
    ['user', 'add', 'bob', '--password-stdin'],
    ['token', 'create', 'ann'],
    ['reset-key'],
    ['backup', tempFolder()],
  ];
  for (const command of commands)
    expect(await program.command(command, { input: PASSWORD })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^The database .* is empty.*\n$/),
    });
  expect(statSync(database).size).toBe(0);

  expect((await program.command(['start-over'])).code).toBe(0);
  expect((await server.start()).app.setupUrl).not.toBeNull();
  expect(keptAside()).toEqual([UPLOAD]);
});

test('the server starts from a backup copied into place, and keeps an upload made after the backup', async () => {
  const { server, ann, backup, database, keptAside } = await withUpload();
  copyFileSync(join(backup, 'towline.db'), database);
  await server.start();
  expect([await ann.count(), keptAside()]).toEqual([0, [UPLOAD]]);
});

test('a missing database is detected even if the data folder was used only to create an account', async () => {
  const server = new InProcess();
  await server.addUser('ann');
  rmSync(join(server.dataDir, 'towline.db'));
  await expect(server.start()).rejects.toThrow('is missing');
});

test('the server starts on a new data folder that already contains user files and a secret key', async () => {
  const server = new InProcess();
  mkdirSync(join(server.dataDir, 'files/ann'), { recursive: true });
  writeFileSync(join(server.dataDir, 'files/ann/a.txt'), 'mine');
  writeFileSync(join(server.dataDir, 'secret.key'), hashOf(UPLOAD));
  await server.start();
  expect((await server.addUser('ann')).files()).toEqual(['a.txt']);
});

import { copyFileSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesBelow, PASSWORD } from '../support/account.ts';
import { hashOf, noise } from '../support/bytes.ts';
import { sample } from '../support/matrix.ts';
import { tempFolder } from '../support/scope.ts';
import { InProcess, Program, startInProcess } from '../support/towline.ts';

const UPLOAD = noise(5000);

const ACCIDENTS = {
  emptied: (path) => truncateSync(path),
  removed: (path) => rmSync(path),
  'cut in half': (path) => truncateSync(path, statSync(path).size / 2),
  'cut within its header': (path) => truncateSync(path, 40),
  overwritten: (path) => writeFileSync(path, noise(50_000)),
  'damaged in the middle': (path) => writeFileSync(path, readFileSync(path).fill(7, 40_960, 61_440)),
};

/** A stopped server that holds the only copy of an upload, and a backup from before that. */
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

test.for(sample(Object.keys(ACCIDENTS), 2))(
  'a database that was %s stops the start, and nothing is swept',
  async (accident) => {
    const { server, database } = await withUpload();
    ACCIDENTS[accident](database);
    // As in a folder that an earlier version wrote.
    rmSync(join(server.dataDir, 'generation'));
    for (const _time of [1, 2])
      await expect(server.start()).rejects.toThrow(/towline\.db is (empty|missing|damaged).*backup.*start-over/);
    expect(server.staged()).toHaveLength(1);
  },
);

test('no command papers over it, and start-over keeps the remains', async () => {
  const { server, program, database, keptAside } = await withUpload();
  expect(await program.command(['start-over'])).toMatchObject({ code: 2, stderr: expect.stringContaining('lost no') });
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

test('a backup put in its place starts, and the upload that came since is kept', async () => {
  const { server, ann, backup, database, keptAside } = await withUpload();
  copyFileSync(join(backup, 'towline.db'), database);
  await server.start();
  expect([await ann.count(), keptAside()]).toEqual([0, [UPLOAD]]);
});

test('a folder in which only an account was made counts as used', async () => {
  const server = new InProcess();
  await server.addUser('ann');
  rmSync(join(server.dataDir, 'towline.db'));
  await expect(server.start()).rejects.toThrow('is missing');
});

test('a new folder starts with files and a key in it', async () => {
  const server = new InProcess();
  mkdirSync(join(server.dataDir, 'files/ann'), { recursive: true });
  writeFileSync(join(server.dataDir, 'files/ann/a.txt'), 'mine');
  writeFileSync(join(server.dataDir, 'secret.key'), hashOf(UPLOAD));
  await server.start();
  expect((await server.addUser('ann')).files()).toEqual(['a.txt']);
});

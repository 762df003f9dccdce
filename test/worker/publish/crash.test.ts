import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../../support/bytes.ts';
import { fullMatrixTest, fullOnly, sample } from '../../support/matrix.ts';
import { until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { STAGED_FILE_CORRUPTIONS, stagedPathOf } from '../../support/staged-file-corruptions.ts';
import { ON_POSTGRES, Program, SHORT_LEASE, startProgram } from '../../support/towline.ts';
import { beforeAndAfter, COMMITS, startWithTrap } from '../../support/trap.ts';

const FILE = noise(20 * KiB);
/**
 * A crash leaves the same files on disk with either database, so on PostgreSQL only the link step and the database
 * commits are tested.
 */
const STEPS = beforeAndAfter('link', ...COMMITS, ...(ON_POSTGRES ? [] : ['writev', 'fdatasync', 'fsync', 'unlink']));

/**
 * Runs one download in a server that is killed when it reaches `step` for the `time`th time. Returns false if the
 * server never gets that far.
 */
async function dieAt(step, time, server, submit, environment = {}) {
  const isTrapped = await startWithTrap(server, step, { time, ...environment });
  await submit().catch(() => {});
  await server.stop();
  await server.process.ended;
  return isTrapped();
}

async function setUp() {
  const server = new Program(SHORT_LEASE);
  const [ann, site] = [await server.addUser('ann'), await startSite((visit) => visit.file(FILE))];
  // Uses an idempotency key, like a caller that repeats a request whose reply it never received.
  const download = async (folder) => {
    const { id } = await ann.call('queue', {
      body: { url: `${site.url}/a.bin`, folder },
      headers: { 'idempotency-key': folder },
    });
    return ann.call('start', { id });
  };
  return { server, ann, download };
}

const DISKS = { 'with hard links': {}, 'without hard links': { NO_LINKS: '1' } };
// Without hard links, a file is published by a rename, which happens between these steps.
const CRASHES = [
  ...STEPS.map((step) => [step, 'with hard links']),
  ...(ON_POSTGRES ? [] : beforeAndAfter('link', 'fsync')).map((step) => [step, 'without hard links']),
];

/** These crashes fall between recording the commit and recording its end, so they always run. */
const isInCommit = ([step, disk]) =>
  disk === 'with hard links' && ['after commit of committing', 'after link'].includes(step);

test.for([...CRASHES.filter(isInCommit), ...fullOnly(CRASHES.filter((crash) => !isInCommit(crash)))])(
  'a crash %s leaves exactly one complete copy, on a disk %s',
  async ([step, disk]) => {
    const { server, ann, download } = await setUp();
    let time = 1;
    for (; await dieAt(step, time, server, () => download(`time-${time}`), DISKS[disk]); time += 1) {
      const folder = `time-${time}`;
      const filesHere = () => ann.files().filter((path) => path.startsWith(`${folder}/`));
      for (const path of filesHere()) expect(hashOf(ann.read(path))).toBe(hashOf(FILE));

      await server.start();
      expect(await download(folder)).toMatchObject({ status: 'done', sha256: hashOf(FILE) });
      expect(filesHere()).toEqual([`${folder}/a.bin`]);
      await expect.poll(() => server.staged()).toEqual([]);
      await server.stop();
    }
    expect(time).toBeGreaterThan(1);
  },
);

/** Crashes a download at `step`, and returns the folder that the download was saving to. */
async function crashAt(step, { server, download }) {
  expect(await dieAt(step, 1, server, () => download('crashed'))).toBe(true);
  return 'crashed';
}

fullMatrixTest('a file created under the same name while the server was down is not overwritten', async () => {
  const run = await setUp();
  const folder = await crashAt('before link', run);
  mkdirSync(join(run.ann.home, folder), { recursive: true });
  writeFileSync(join(run.ann.home, folder, 'a.bin'), 'theirs');
  await run.server.start();
  expect((await run.download(folder)).path).toBe(`${folder}/a (1).bin`);
  expect(run.ann.read(`${folder}/a.bin`).toString()).toBe('theirs');
});

fullMatrixTest('a file that was moved away while the server was down is not saved a second time', async () => {
  const run = await setUp();
  const folder = await crashAt('after unlink', run);
  renameSync(join(run.ann.home, folder, 'a.bin'), join(run.ann.home, 'collected.bin'));
  await run.server.start();
  expect(endOf(await run.download(folder))).toBe('failed outcome_unknown');
  expect(run.ann.files()).not.toContain(`${folder}/a.bin`);
});

test.for(sample(['cut short', 'lengthened', 'rewritten']))(
  'a staged file that was %s while the server was down is fetched again',
  async (accident) => {
    const run = await setUp();
    const folder = await crashAt('before link', run);
    STAGED_FILE_CORRUPTIONS[accident](stagedPathOf(run.server));
    await run.server.start();
    expect(endOf(await run.download(folder))).toBe('done');
    expect([run.ann.files(), hashOf(run.ann.read(`${folder}/a.bin`))]).toEqual([[`${folder}/a.bin`], hashOf(FILE)]);
  },
);

fullMatrixTest(
  'a file that was linked and then truncated while the server was down is not reported as done',
  async () => {
    const run = await setUp();
    mkdirSync(join(run.ann.home, 'crashed'), { recursive: true });
    const folder = await crashAt('after link', run);
    STAGED_FILE_CORRUPTIONS['cut short'](stagedPathOf(run.server));
    await run.server.start();
    expect((await run.download(folder)).error.message).toContain('has changed since then');
  },
);

fullMatrixTest('a staged file that is replaced between hashing and linking is fetched again', async () => {
  const { server, ann, download } = await setUp();
  const isTrapped = await startWithTrap(server, 'after commit of committing', { signal: 'SIGSTOP' });
  const ended = download('frozen');
  await until('the freeze', isTrapped);
  STAGED_FILE_CORRUPTIONS.replaced(stagedPathOf(server));
  server.process.child.kill('SIGCONT');
  expect([endOf(await ended), hashOf(ann.read('frozen/a.bin'))]).toEqual(['done', hashOf(FILE)]);
});

fullMatrixTest('after kill -9, a download on several sockets resumes from its synced bytes', async () => {
  const big = noise(12 * MiB);
  const { server, ann } = await startProgram(SHORT_LEASE);
  const site = await startSite((visit) => visit.file(big, { rate: 400 * KiB }));
  const { id } = await ann.queue(`${site.url}/big.bin`);
  await ann.when(id, ({ bytes, connections }) => bytes > 8 * MiB && connections > 1);
  await server.stop('SIGKILL');
  expect(ann.files()).toEqual([]);
  site.bytesSent = 0;
  await server.start();
  expect((await ann.ended(id)).sha256).toBe(hashOf(big));
  expect(hashOf(ann.read('big.bin'))).toBe(hashOf(big));
  expect(site.bytesSent).toBeLessThan(9 * MiB);
  expect(await ann.events(id)).toEqual(['attempt', 'interrupted crash', 'attempt', 'done']);
});

test('a folder that is renamed between the link and the sync gets the file only once', async () => {
  const { server, ann, download } = await setUp();
  const isTrapped = await startWithTrap(server, 'after link', { signal: 'SIGSTOP' });
  ann.write('old/other.txt', 'other');
  const ending = download('old');
  await until('the freeze', isTrapped);
  renameSync(join(ann.home, 'old'), join(ann.home, 'new'));
  server.process.child.kill('SIGCONT');
  expect(await ending).toMatchObject({ status: 'done', attempts: 1 });
  expect(ann.files()).toEqual(['new/a.bin', 'new/other.txt']);
});

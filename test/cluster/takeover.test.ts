import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { endOf, filesBelow } from '../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../support/bytes.ts';
import { SkippingClock } from '../support/clock.ts';
import { fullMatrixTest, sample } from '../support/matrix.ts';
import { ROUNDS_IN_A_LEASE, startNodes, WEB, WORKER } from '../support/nodes.ts';
import { PARTNERS } from '../support/partners.ts';
import { tempFolder, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { Program, SHORT_LEASE } from '../support/towline.ts';
import { beforeAndAfter, startWithTrap } from '../support/trap.ts';

const FILE = noise(2 * MiB);
const SMALL = noise(20 * KiB);
const CHANGED = noise(2 * MiB, 'changed');

/** Starts a web node. Also returns `victim`, a separate process that will be the only worker and is not started yet. */
async function withVictim(settings = SHORT_LEASE) {
  const { nodes, anns } = await startNodes([WEB], settings);
  const [web, ann] = [nodes[0], anns[0]];
  return { web, ann, victim: new Program({ ...web.settings, ...WORKER }), rescue: () => web.sibling(WORKER).start() };
}

/**
 * Starts a download in which the victim has synced part of the file and is waiting for the rest. Later requests to the
 * site are served at full speed.
 */
async function startPartialDownload(settings = { TOWLINE_WORKER_LEASE: '3s' }) {
  const world = await withVictim(settings);
  const slowly = { rate: 600 * KiB, fault: { at: MiB, kind: 'stall' }, headers: { 'accept-ranges': null } };
  const site = await startSite((visit) => visit.file(FILE, visit.number === 1 ? slowly : {}));
  await world.victim.start();
  const { id } = await world.ann.queue(`${site.url}/a.bin`);
  await world.ann.when(id, ({ bytes }) => bytes === MiB);
  return { ...world, site, id };
}

test.for(sample(['SIGKILL', 'SIGSTOP']))('after %s, another node resumes from the synced bytes', async (signal) => {
  const { web, ann, victim, rescue, site, id } = await startPartialDownload();
  await rescue();
  victim.process.child.kill(signal);
  expect(await ann.ended(id)).toMatchObject({ status: 'done', sha256: hashOf(FILE), attempts: 2 });
  expect(site.visits[1].from).toBeGreaterThan(256 * KiB);

  // Send wrong bytes to the old node. Whatever it still writes must not reach the real file.
  site.visits[0].response.end(CHANGED.subarray(MiB));
  await victim.stop();
  expect([ann.files(), hashOf(ann.read('a.bin'))]).toEqual([['a.bin'], hashOf(FILE)]);
  expect(await ann.events(id)).toEqual(['attempt', 'interrupted crash', 'attempt', 'done']);
  await expect.poll(() => web.staged()).toEqual([]);
});

fullMatrixTest(
  'an upload to a frozen node can be repeated on another node, and the first upload is then refused',
  async () => {
    const { web, ann, rescue } = await withVictim();
    const frozen = await new Program(web.settings).start();
    const upload = (node, body) =>
      ann.at(node).fetch('/transfers/upload?name=a.bin', {
        method: 'POST',
        headers: { 'idempotency-key': 'k' },
        body,
        duplex: 'half',
      });
    const body = new PassThrough();
    body.write(SMALL);
    const first = upload(frozen, body);
    await until('it to begin', () => ann.count('running'));
    frozen.process.child.kill('SIGSTOP');
    await rescue();
    await until('it to be given up', () => ann.count('failed'));
    expect((await upload(web, SMALL)).status).toBe(201);

    body.end();
    frozen.process.child.kill('SIGCONT');
    expect([(await first).status, ann.files(), await ann.count()]).toEqual([503, ['a.bin'], 1]);
  },
);

fullMatrixTest("a frozen node's transfer is cancelled without waiting for its lease to expire", async () => {
  const { web, ann, victim, id } = await startPartialDownload({ TOWLINE_WORKER_LEASE: '1h' });
  victim.process.child.kill('SIGSTOP');
  expect(endOf(await ann.call('cancel', { id }))).toBe('cancelled user');
  expect(web.staged()).toEqual([]);
});

fullMatrixTest(
  'a node that starts with its clock an hour ahead takes no work from a live node and starts nothing early',
  async () => {
    const { web, ann, site, id } = await startPartialDownload();
    const later = await ann.queue(`${site.url}/later`, { startAt: new Date(Date.now() + 1_800_000).toISOString() });
    const preload = 'data:text/javascript,const{now}=Date;Date.now=()=>now()+3600000';
    await new Program({ ...web.settings, ...WORKER }).start(['--import', preload]);
    await web.clock.timedRounds('renew', ROUNDS_IN_A_LEASE);
    site.visits[0].response.end(FILE.subarray(MiB));
    expect(await ann.ended(id)).toMatchObject({ status: 'done', attempts: 1 });
    expect([(await ann.get(later.id)).status, site.visits.length]).toEqual(['queued', 1]);
  },
);

fullMatrixTest("leases use the database's clock, regardless of a node's own clock", async () => {
  const { web, ann, site, id } = await startPartialDownload();
  const ahead = await web.sibling(WORKER, { clock: new SkippingClock(Date.now() + 3_600_000) }).start();
  await ahead.clock.timedRounds('renew', ROUNDS_IN_A_LEASE);
  site.visits[0].response.end(FILE.subarray(MiB));
  expect(await ann.ended(id)).toMatchObject({ status: 'done', attempts: 1 });
});

fullMatrixTest(
  'a rolling restart fails no transfer, uses up no attempt and restarts no download from the beginning',
  async () => {
    const { nodes, anns } = await startNodes([{}, {}], { TOWLINE_MAX_BACKGROUND: '3', TOWLINE_MAX_PER_SITE: '6' });
    const site = await startSite((visit) => visit.file(FILE, { rate: 500 * KiB, headers: { 'accept-ranges': null } }));
    const ids = [await anns[0].startNow(`${site.url}/now`)];
    for (const name of 'abcde') ids.push((await anns[0].queue(`${site.url}/${name}`)).id);
    for (const [index, node] of nodes.entries()) {
      for (const id of ids) await anns[index].when(id, ({ bytes }) => bytes > (index + 1) * 200 * KiB);
      await node.stop();
      await node.start();
    }
    for (const id of ids)
      expect(await anns[0].ended(id)).toMatchObject({ status: 'done', attempts: 1, sha256: hashOf(FILE) });
    expect(site.visits.filter(({ from }) => from === 0)).toHaveLength(ids.length);
    expect(nodes.flatMap(({ events }) => events).map(({ reason }) => reason)).toContain('shutdown');
  },
);

describe('a frozen node publishes nothing when it wakes', () => {
  /**
   * Freezes the victim at `step` and lets another node finish the transfer. Then deletes the published files and wakes
   * the victim. Returns the names of the deleted files.
   */
  async function freezeAt(step, { time = 1, folder, prepare = () => ({}) }) {
    const { web, ann, victim, rescue } = await withVictim();
    const [site, request] = [await startSite((visit) => visit.file(SMALL)), await prepare(ann)];
    const isTrapped = await startWithTrap(victim, step, { time, signal: 'SIGSTOP' });
    const { id } = await ann.queue(`${site.url}/a.bin`, request);
    await until('the freeze', isTrapped);
    await rescue();
    const ended = await ann.ended(id);
    expect(ended).toMatchObject({ status: 'done', path: 'a.bin', sha256: hashOf(SMALL) });
    const root = folder?.() ?? ann.home;
    const published = filesBelow(root).filter((name) => name.startsWith('a'));
    for (const name of published) rmSync(join(root, name));

    victim.process.child.kill('SIGCONT');
    await until('it to wake', async () => (await fetch(`${victim.url}healthz`)).ok);
    // A delivery's staged copy is unlinked only after the end of the delivery has been recorded.
    const hadAnAttempt =
      !/before commit of running|after commit of done/.test(step) && !(request?.destination && /unlink/.test(step));
    if (hadAnAttempt) await until('its attempt to end', () => victim.process.stdout.includes('claim.lost'));
    await victim.stop();
    expect([filesBelow(root), await ann.get(id)]).toEqual([[], { ...ended, fileGone: ended.destination === null }]);
    await expect.poll(() => web.staged()).toEqual([]);
    return published;
  }

  test.for(
    sample(
      beforeAndAfter('commit of running', 'writev', 'commit of committing', 'link', 'unlink', 'commit of done'),
      2,
    ),
  )('if it froze %s', async (step) => expect(await freezeAt(step, {})).toEqual(['a.bin']));

  fullMatrixTest('if it froze before link, and wakes just as the next node is about to publish', async () => {
    const { ann, victim } = await withVictim();
    const [next, site] = [victim.sibling(), await startSite((visit) => visit.file(SMALL))];
    const isFrozen = await startWithTrap(victim, 'before link', { signal: 'SIGSTOP' });
    const { id } = await ann.queue(`${site.url}/a.bin`);
    await until('the freeze', isFrozen);
    await until('the next to be about to publish', await startWithTrap(next, 'before link', { signal: 'SIGSTOP' }));
    await victim.stop();
    expect(ann.files()).toEqual([]);
    next.process.child.kill('SIGCONT');
    expect([endOf(await ann.ended(id)), ann.files()]).toEqual(['done', ['a.bin']]);
  });

  test.runIf(process.platform === 'linux').for(
    sample([
      ['before link', 1],
      ['before link', 2],
      ['after link', 2],
    ]),
  )('on another disk, if it froze %s (occurrence %i)', async ([step, time]) => {
    const elsewhere = tempFolder('/dev/shm');
    const prepare = (ann) => symlinkSync(elsewhere, ann.home);
    expect(await freezeAt(step, { time, folder: () => elsewhere, prepare })).toEqual(['a.bin']);
  });

  test.for(
    sample([
      ['after commit of running', 2],
      ...beforeAndAfter('commit of committing', 'link', 'unlink').map((step) => [step, 1]),
    ]),
  )('to a partner, if it froze %s (occurrence %i)', async ([step, time]) => {
    const partner = await PARTNERS.folder();
    async function prepare(ann) {
      await ann.call('addConnection', { body: { name: 'partner', ...partner.settings(), marker: '{name}.done' } });
      return { destination: 'partner' };
    }
    expect(await freezeAt(step, { time, folder: () => partner.root, prepare })).toEqual(['a.bin', 'a.bin.done']);
  });
});

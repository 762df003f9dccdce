import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, KiB, noise } from '../../support/bytes.ts';
import { fullMatrixTest, sample } from '../../support/matrix.ts';
import { PARTNERS } from '../../support/partners.ts';
import { until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { Program, SHORT_LEASE } from '../../support/towline.ts';
import { beforeAndAfter, startWithTrap } from '../../support/trap.ts';

const FILE = noise(20 * KiB);
/**
 * Pairs of a step and the occurrence of that step at which to crash. The second `queued` is recorded when the staged
 * copy is complete, and the second `running` when its delivery starts.
 */
const STEPS = [
  ...beforeAndAfter('commit of queued', 'commit of running').map((step) => [step, 2]),
  ...beforeAndAfter('commit of committing').flatMap((step) => [1, 2].map((time) => [step, time])),
  ...beforeAndAfter('link', 'unlink', 'commit of done').map((step) => [step, 1]),
];

fullMatrixTest(
  'a delivery that crashed before writing its marker is completed, even if its business key has since been sent again',
  async () => {
    const [server, partner] = [new Program(SHORT_LEASE), await PARTNERS.folder()];
    const [ann, site] = [await server.addUser('ann', { admin: true }), await startSite((visit) => visit.file(FILE))];
    await startWithTrap(server, 'after link');
    await ann.call('addConnection', { body: { name: 'partner', ...partner.settings(), marker: '{name}.done' } });
    const { id } = await ann.queue(`${site.url}/a.bin`, { destination: 'partner', businessKey: 'k' });
    await server.process.ended;
    await server.withDatabase((database) =>
      database.write((sql) => sql.updateTable('ledger').set({ transfer_id: 'another' }).execute()),
    );
    await server.start();
    expect([endOf(await ann.ended(id)), partner.files()]).toEqual(['done', ['a.bin', 'a.bin.done']]);
  },
);

test.for(sample(STEPS, 2))(
  'after a crash %s (occurrence %i), one complete file is delivered, followed by its marker',
  async ([step, time]) => {
    const [server, partner] = [new Program(SHORT_LEASE), await PARTNERS.folder()];
    const [ann, site] = [await server.addUser('ann', { admin: true }), await startSite((visit) => visit.file(FILE))];
    const isTrapped = await startWithTrap(server, step, { time });
    await ann.call('addConnection', { body: { name: 'partner', ...partner.settings(), marker: '{name}.done' } });
    const submit = () =>
      ann.call('queue', {
        body: { url: `${site.url}/a.bin`, destination: 'partner' },
        headers: { 'idempotency-key': 'k' },
      });
    await submit().catch(() => {});
    await until('the crash', isTrapped);
    await server.process.ended;
    if (partner.files().includes('a.bin.done')) expect(partner.files()).toContain('a.bin');

    await server.start();
    expect(endOf(await ann.ended((await submit()).id))).toBe('done');
    expect(hashOf(await partner.read('a.bin'))).toBe(hashOf(FILE));
    await expect.poll(() => [partner.files(), server.staged()]).toEqual([['a.bin', 'a.bin.done'], []]);
  },
);

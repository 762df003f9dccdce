import { describe, expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, MiB, noise } from '../../support/bytes.ts';
import { fullOnly } from '../../support/matrix.ts';
import { withPartner } from '../../support/partner-setup.ts';

describe.each([
  ['nextcloud', 10 * MiB],
  ['s3', 16 * MiB],
])('an upload to %s', (kind, partBytes) => {
  const body = noise(3 * partBytes + 5);
  const numbersOf = ({ deps }) => deps.map(({ number }) => number);
  async function pausedInSecondPart() {
    const world = await withPartner(kind, { body });
    const struck = world.line.fault({ after: partBytes + MiB, kind: 'freeze' });
    const { id } = await world.queue('a.bin');
    await struck;
    await world.ann.call('pause', { id });
    return { ...world, id };
  }

  test('resumes from its finished parts, even after more interruptions than it has retries', async () => {
    const { partner, line, deliver } = await withPartner(kind, {
      body,
      settings: { TOWLINE_DELIVERY_RETRY_DELAYS: '20ms' },
    });
    const breaking = () => line.fault({ after: partBytes + MiB });
    breaking().then(breaking);
    expect(await deliver('a.bin')).toMatchObject({ status: 'done', attempts: 3 });
    expect([numbersOf(partner), partner.files(), hashOf(await partner.read('a.bin'))]).toEqual([
      [1, 2, 3, 4],
      ['a.bin'],
      hashOf(body),
    ]);
  });

  test.each(
    fullOnly([
      [
        'keeps its finished parts across a restart',
        ({ server }) => server.stop().then(() => server.start()),
        [1, 2, 3, 4],
      ],
      ['restarts if the server has deleted its parts', ({ partner }) => partner.forgetUploads(), [1, 1, 2, 3, 4]],
    ]),
  )('%s', async (_case, meanwhile, numbers) => {
    const world = await pausedInSecondPart();
    const { ann, partner, id } = world;
    await meanwhile(world);
    await ann.call('resume', { id, body: {} });
    expect([endOf(await ann.ended(id)), numbersOf(partner), hashOf(await partner.read('a.bin'))]).toEqual([
      'done',
      numbers,
      hashOf(body),
    ]);
  });

  test('has its parts removed after it is cancelled', async () => {
    const { server, ann, partner, id } = await pausedInSecondPart();
    expect(partner.files()).toHaveLength(1);
    await ann.call('cancel', { id });
    server.clock.skip(10 * 60_000);
    await expect.poll(() => partner.files()).toEqual([]);
  });
});

test("an upload to S3 restarts if the connection's prefix has changed", async () => {
  const { server, ann, partner, line, queue } = await withPartner('s3', { body: noise(18 * MiB) });
  const struck = line.fault({ after: 17 * MiB, kind: 'freeze' });
  const { id } = await queue('a.bin');
  await struck;
  await ann.call('pause', { id });
  const [connection] = (await ann.call('listConnections')).items;
  const { id: _id, held, problem, storedSecrets, publicKey, lastSuccessAt, team, ...body } = connection;
  await ann.call('changeConnection', { id: connection.id, body: { ...body, root: `${body.root}/new` } });
  await ann.call('resume', { id, body: {} });
  expect(endOf(await ann.ended(id))).toBe('done');
  server.clock.skip(10 * 60_000);
  await expect.poll(() => partner.files()).toEqual(['new/a.bin']);
});

import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { fullMatrixTest } from '../../support/matrix.ts';
import { ANOTHER, withPartner } from '../../support/partner-setup.ts';
import { tempFolder, until } from '../../support/scope.ts';
import { startGateway } from '../../support/sftp-gateway.ts';

const sessionsEnded = ({ sshd }) => sshd.log().split('Disconnected from user').length - 1;

test('consecutive transfers share one session, which closes soon after the last transfer', async () => {
  const { ann, server, partner, line, queue } = await withPartner('sftp');
  const sent = await Promise.all(['a', 'b', 'c'].map((name) => queue(name)));
  const fetched = await ann
    .ended(sent.at(-1).id)
    .then(() => ann.call('send', { body: { from: 'partner', path: 'a' } }));
  for (const { id } of [...sent, fetched]) expect(endOf(await ann.ended(id))).toBe('done');
  expect([line.connections, partner.files(), ann.files()]).toEqual([1, ['a', 'b', 'c'], ['a']]);
  server.clock.skip(3000);
  await expect.poll(() => sessionsEnded(partner)).toBe(1);
});

test('an idle session is not reused after the root or the login changes', async () => {
  const { ann, id, partner, proper, deliver } = await withPartner('sftp');
  const root = tempFolder();
  await deliver('a');
  await ann.call('changeConnection', { id, body: { ...proper, root } });
  expect([endOf(await deliver('b')), partner.files()]).toEqual(['done', ['a']]);
  await ann.call('changeConnection', { id, body: { ...proper, root, ...partner.wrongLogin } });
  expect(endOf(await deliver('c'))).toBe('failed auth_failed');
});

fullMatrixTest(
  'an idle session that was dropped or has stalled does not cost the next delivery an attempt',
  async () => {
    const { server, partner, line, deliver } = await withPartner('sftp');
    await deliver('a');
    line.dropAll();
    server.clock.skip(1000);
    expect(await deliver('b')).toMatchObject({ status: 'done', attempts: 1 });
    line.freezeAll();
    server.clock.skip(1000);
    expect(await deliver('c')).toMatchObject({ status: 'done', attempts: 1 });
    expect([line.connections, partner.files()]).toEqual([3, ['a', 'b', 'c']]);
  },
);

test('a root that is deleted while a session is idle is not recreated', async () => {
  const { ann, partner, deliver, queue } = await withPartner('sftp');
  await deliver('a');
  rmSync(partner.root, { recursive: true });
  const { id } = await queue('b', { folder: 'in' });
  await until('its error', async () => (await ann.get(id)).error);
  expect(partner.files()).toEqual([]);
});

test.for([false, true])(
  'a partner that accepts one file per session receives each file on the first attempt (direct: %s)',
  async (direct) => {
    let lastLogin = 0;
    const before = (verb) => {
      if (verb !== 'open') return undefined;
      const isSecond = lastLogin === world.line.connections;
      lastLogin = world.line.connections;
      return isSecond ? 3 : undefined;
    };
    const world = await withPartner(() => startGateway({ before }), { connection: { direct } });
    const sent = await Promise.all(['a', 'b', 'c', 'd'].map((name) => world.queue(name)));
    for (const { id } of sent) expect(await world.ann.ended(id)).toMatchObject({ status: 'done', attempts: 1 });
    expect([world.partner.files().sort(), world.line.connections]).toEqual([['a', 'b', 'c', 'd'], 4]);
  },
);

test('an idle session is closed before another login to the same account', async () => {
  const { ann, partner, proper, deliver } = await withPartner('sftp');
  await deliver('a');
  expect((await ann.call('testNewConnection', { body: { ...proper, name: 'other' } })).ok).toBe(true);
  expect(
    partner.sshd
      .log()
      .match(/Accepted publickey|Disconnected from user/g)
      .slice(0, 3),
  ).toEqual(['Accepted publickey', 'Disconnected from user', 'Accepted publickey']);
});

test('on a server whose rename overwrites, a file that appears during verification is kept', async () => {
  const before = (verb, { held }) => void (verb === 'hash' && held.set('a', ANOTHER));
  const { partner, deliver } = await withPartner(() => startGateway({ hashes: true, before }));
  expect([endOf(await deliver('a')), partner.held.get('a').equals(ANOTHER)]).toEqual(['failed name_taken', true]);
});

fullMatrixTest(
  'on a server whose rename overwrites, only one of two deliveries with the same name is sent',
  async () => {
    const { ann, site, partner } = await withPartner('rcloneSftp', { connection: { maxAtOnce: 4 } });
    const transfers = Array.from({ length: 60 }, (_, n) => ({
      url: `${site.url}/${n >> 1}${n % 2 ? '?another' : ''}`,
      destination: 'partner',
    }));
    const { group } = await ann.call('queueBatch', { body: { transfers } });
    expect((await ann.groupEnded(group, { seconds: 50 })).files).toMatchObject({ done: 30, failed: 30 });
    expect(partner.files()).toHaveLength(30);
  },
);

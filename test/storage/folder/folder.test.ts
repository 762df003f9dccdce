import { existsSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { withPartner } from '../../support/partner-setup.ts';
import { destinationContract, sourceContract } from '../contract.ts';

for (const contract of [destinationContract, sourceContract]) contract('folder');

test('only an admin may add a server folder, and symlinks cannot lead out of it', async () => {
  const { partner, server, ann, proper } = await withPartner('folder');
  const bob = await server.addUser('bob');
  for (const name of ['addConnection', 'testNewConnection'])
    await expect(bob.call(name, { body: proper })).rejects.toMatchObject({ code: 'forbidden' });
  symlinkSync(server.dataDir, join(partner.root, 'out'));
  symlinkSync(join(server.dataDir, 'secret.key'), join(partner.root, 'key'));
  for (const path of ['out/secret.key', 'key'])
    expect(endOf(await ann.ended((await ann.call('send', { body: { from: 'partner', path } })).id))).toBe(
      'failed source_missing',
    );
});

test('a missing root is not created, and the delivery waits until it is mounted again', async () => {
  const { ann, partner, queue } = await withPartner('folder');
  renameSync(partner.root, `${partner.root}-away`);
  const { id } = await queue('a.pdf');
  await ann.when(id, ({ error }) => error?.code === 'disk_missing');
  expect(existsSync(partner.root)).toBe(false);
  renameSync(`${partner.root}-away`, partner.root);
  expect(endOf(await ann.ended(id))).toBe('done');
});

import { createPublicKey } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { toWire } from '../../../server/src/storage/sftp/ssh-wire.ts';
import { endOf } from '../../support/account.ts';
import { sample } from '../../support/matrix.ts';
import { withPartner } from '../../support/partner-setup.ts';
import { PARTNERS } from '../../support/partners.ts';
import { mustRun, requireProgram } from '../../support/processes.ts';
import { makeSshKey } from '../../support/sshd.ts';

async function putty({ path }, passphrase, parameters) {
  writeFileSync(`${path}.pass`, passphrase);
  const options = ['-P', '--new-passphrase', `${path}.pass`, '--ppk-param', parameters];
  await mustRun(requireProgram('puttygen'), [path, '-o', `${path}.ppk`, ...options]);
  return readFileSync(`${path}.ppk`, 'utf8').replaceAll('\n', '\r\n');
}

test.for(sample(['ed25519', 'ecdsa', 'rsa']))(
  'PuTTY %s keys work in each format version, with or without a passphrase',
  async (type) => {
    const clientKey = await makeSshKey(type);
    const { ann, proper } = await withPartner(() => PARTNERS.sftp({ clientKey }));
    const tryWith = async (privateKey, passphrase) =>
      (await ann.call('testNewConnection', { body: { ...proper, privateKey, passphrase } })).message;
    for (const parameters of ['version=2', 'version=3,passes=2', 'version=3,passes=2,kdf=argon2i,parallelism=2']) {
      expect(await tryWith(await putty(clientKey, '', parameters))).toContain('The login works');
      const locked = await putty(clientKey, 'sésame', parameters);
      expect(await tryWith(locked, 'sésame')).toContain('The login works');
      expect(await tryWith(locked, 'wrong')).toContain('passphrase is wrong');
      expect(await tryWith(locked)).toContain('and its passphrase');
    }
    const greedy = (await putty(clientKey, 'sésame', 'version=3,passes=2')).replace('Passes: 2', 'Passes: 999999');
    expect(await tryWith(greedy, 'sésame')).toContain('too long to check');
    expect(await tryWith(readFileSync(`${clientKey.path}.pub`, 'utf8'))).toContain('This is a public key');
  },
);

test.for(sample([['ed25519'], ['rsa'], ['ec', '-pkeyopt', 'ec_paramgen_curve:P-521']]))(
  'a PKCS#8 key of type %s works with or without a passphrase',
  async (algorithm) => {
    const { partner, ann, proper } = await withPartner('sftp');
    const plain = await mustRun('openssl', ['genpkey', '-algorithm', ...algorithm]);
    const locked = await mustRun('openssl', ['pkcs8', '-topk8', '-passout', 'pass:sesame'], { input: plain });
    const { path } = partner.sshd.clientKey;
    const { x, crv } = createPublicKey(plain).export({ format: 'jwk' });
    writeFileSync(path, plain);
    // ssh-keygen cannot read Ed25519 keys in PKCS#8 format.
    const line =
      crv === 'Ed25519'
        ? `ssh-ed25519 ${toWire('ssh-ed25519', Buffer.from(x, 'base64url')).toString('base64')}`
        : await mustRun('ssh-keygen', ['-y', '-f', path]);
    writeFileSync(`${path}.pub`, line);
    const works = async (privateKey, passphrase) =>
      (await ann.call('testNewConnection', { body: { ...proper, privateKey, passphrase } })).ok;
    expect([
      await works(plain),
      await works(locked, 'sesame'),
      await works(locked, 'wrong'),
      await works(locked),
    ]).toEqual([true, true, false, false]);
  },
);

test.for(sample(['ed25519', 'rsa']))(
  'a generated %s key survives a change of address, and only its user can use it',
  async (type) => {
    const { partner, server, ann, id, proper, deliver } = await withPartner('sftp');
    const { publicKey, sealedKey } = await ann.call('generateKey', { body: { type } });
    writeFileSync(`${partner.sshd.clientKey.path}.pub`, publicKey);
    await ann.call('changeConnection', { id, body: { ...proper, privateKey: sealedKey } });
    const moved = await ann.call('changeConnection', {
      id,
      body: { ...proper, port: partner.port, privateKey: undefined },
    });
    expect([moved.publicKey, endOf(await deliver('a.pdf'))]).toEqual([publicKey, 'done']);
    const bob = await server.addUser('bob');
    await expect(bob.call('addConnection', { body: { ...proper, privateKey: sealedKey } })).rejects.toThrow(
      'not generated for your account',
    );
  },
);

test.for(
  sample([
    'KexAlgorithms diffie-hellman-group14-sha1',
    'KexAlgorithms diffie-hellman-group1-sha1',
    'Ciphers aes256-cbc',
    'Ciphers 3des-cbc',
    'Ciphers aes128-ctr\nMACs hmac-md5',
  ]),
)('a server with only %j needs legacyAlgorithms, and the error names that option', async (line) => {
  const { ann, id, proper, deliver } = await withPartner(() => PARTNERS.sftp({ more: [line] }));
  expect((await deliver('a.pdf')).error).toMatchObject({
    permanent: true,
    message: expect.stringContaining('legacyAlgorithms'),
  });
  await ann.call('changeConnection', { id, body: { ...proper, legacyAlgorithms: true } });
  expect(endOf(await deliver('a.pdf'))).toBe('done');
});

import { once } from 'node:events';
import ssh2 from 'ssh2';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { withPartner } from '../../support/partner-setup.ts';
import { onEnd } from '../../support/scope.ts';
import { makeSshKey, startSshd } from '../../support/sshd.ts';
import { destinationContract, networkContract, sourceContract } from '../contract.ts';

for (const contract of [destinationContract, sourceContract, networkContract]) contract('sftp');

test("the connection test shows the host key to accept, and any of the server's keys can be pinned", async () => {
  const { partner, ann, proper } = await withPartner('sftp');
  const { hostKey, otherHostKey, log } = partner.sshd;
  const tryWith = (pinned) => ann.call('testNewConnection', { body: { ...proper, hostKey: pinned } });
  expect(await tryWith(undefined)).toMatchObject({ ok: false, hostKey: hostKey.fingerprint });
  expect(log()).not.toContain('publickey');
  await expect(
    ann.call('addConnection', { body: { ...proper, name: 'unpinned', hostKey: undefined } }),
  ).rejects.toThrow('host key is required');
  expect((await tryWith(`256 ${otherHostKey.fingerprint} root@partner (ECDSA)`)).ok).toBe(true);
});

test('a changed host key fails permanently, and no credentials are sent', async () => {
  const { partner, line, deliver } = await withPartner('sftp');
  const impostor = await startSshd(partner.sshd.clientKey);
  line.targetPort = impostor.port;
  const transfer = await deliver('a.pdf');
  expect([endOf(transfer), transfer.attempts, partner.files()]).toEqual(['failed host_key_mismatch', 1, []]);
  expect(transfer.error.message).toContain(impostor.hostKey.fingerprint);
  expect(impostor.log()).not.toContain('publickey');
});

test('a key with a passphrase works, and an unreadable key gives a clear error', async () => {
  const { line, ann, proper } = await withPartner('sftp');
  const sshd = await startSshd(await makeSshKey('ed25519', 'open sesame'));
  line.targetPort = sshd.port;
  const tryWith = (passphrase) =>
    ann.call('testNewConnection', {
      body: {
        ...proper,
        hostKey: sshd.hostKey.fingerprint,
        privateKey: sshd.clientKey.text.replaceAll('\n', '\r\n'),
        passphrase,
      },
    });
  expect((await tryWith('open sesame')).ok).toBe(true);
  expect((await tryWith('wrong')).message).toContain('private key cannot be read');
});

// OpenSSH checks passwords only against the machine's accounts, so this test uses the server from ssh2.
test.for(['password', 'keyboard-interactive'])(
  'a wrong password is sent only once with %s authentication, even with concurrent transfers',
  async (method) => {
    const { line, ann, id, proper, queue } = await withPartner('sftp');
    const [hostKey, offered] = [await makeSshKey(), []];
    const server = new ssh2.Server({ hostKeys: [hostKey.text] }, (client) =>
      client
        .on('error', () => {})
        .on('authentication', (attempt) => {
          const refuse = (password) => offered.push(...password) && attempt.reject([method, 'keyboard-interactive']);
          if (attempt.method === 'password') refuse([attempt.password]);
          else if (attempt.method === 'keyboard-interactive') attempt.prompt('Password:', refuse);
          else attempt.reject([method]);
        }),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onEnd(() => server.close());
    line.targetPort = server.address().port;
    await ann.call('changeConnection', {
      id,
      body: { ...proper, privateKey: undefined, password: 'guess', hostKey: hostKey.fingerprint, maxAtOnce: 8 },
    });

    await Promise.all(Array.from({ length: 12 }, (_, number) => queue(`${number}.pdf`)));
    await expect.poll(async () => [await ann.count('failed'), await ann.count('queued')]).toEqual([1, 11]);
    expect(offered).toEqual(['guess']);
  },
);

import ssh2 from 'ssh2';
import { expect, test } from 'vitest';
import { SftpChannel } from './sftp-channel.ts';

test('a socket that is closed before SFTP starts is reported as a lost connection', async () => {
  const opening = SftpChannel.open(new ssh2.Client(), 'partner', 1000, new AbortController().signal);
  await expect(opening).rejects.toMatchObject({ kind: 'transient', code: 'connection_lost' });
});

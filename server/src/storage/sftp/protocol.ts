import { invalidField, type SettingsOf } from '@towline/shared';
import { withTemporaryFiles } from '../remote/file-tree.ts';
import type { Protocol } from '../remote/protocol.ts';

export const sftp: Protocol<SettingsOf<'sftp'>> = {
  hasLoginStep: true,
  async open(settings, { dialer, timeoutMs }, signal) {
    // Loaded on first use, because the module is large and many installations never need it.
    const { SftpTree } = await import('./sftp-tree.ts');
    const tree = await SftpTree.open(settings, dialer, timeoutMs, signal);
    return { ...withTemporaryFiles(tree, settings.temporaryName), listsConcurrently: true };
  },
  check({ hostKey, password, privateKey }, purpose) {
    if (hostKey && !password && !privateKey) throw invalidField('password', 'Enter a password or a private key.');
    if (!hostKey && purpose === 'save')
      throw invalidField('hostKey', 'The host key is required. Select "Test" to see the server\'s fingerprint.');
  },
};

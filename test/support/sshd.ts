import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, launch, mustRun, requireProgram, untilListening } from './processes.ts';
import { tempFolder } from './scope.ts';

export async function makeSshKey(type = 'ed25519', passphrase = '') {
  const path = join(tempFolder(), 'key');
  await mustRun('ssh-keygen', ['-q', '-t', type, '-N', passphrase, '-f', path]);
  const fingerprint = /SHA256:\S+/.exec(await mustRun('ssh-keygen', ['-l', '-f', `${path}.pub`]))[0];
  return { path, fingerprint, text: readFileSync(path, 'utf8') };
}

/**
 * Starts OpenSSH. It serves only SFTP, only to the user who runs the tests, and only with a key generated for this
 * test. `options` are arguments for its SFTP server, and `more` has additional configuration lines.
 */
export async function startSshd(clientKey?, { options = '', more = [] } = {}) {
  const [port, hostKey, otherHostKey] = [await freePort(), await makeSshKey(), await makeSshKey('ecdsa')];
  clientKey ??= await makeSshKey();
  // When run as root, sshd requires this folder, which its system service would normally create.
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
  const config = join(tempFolder(), 'sshd_config');
  const lines = [
    `ListenAddress 127.0.0.1:${port}`,
    ...[hostKey, otherHostKey].map(({ path }) => `HostKey ${path}`),
    `AuthorizedKeysFile ${clientKey.path}.pub`,
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'StrictModes no',
    'PidFile none',
    'LogLevel VERBOSE',
    'DisableForwarding yes',
    'Subsystem sftp internal-sftp',
    `ForceCommand internal-sftp ${options}`,
    ...more,
  ];
  writeFileSync(config, `${lines.join('\n')}\n`);
  const running = launch(requireProgram('sshd'), ['-D', '-e', '-f', config]);
  await untilListening(port, running);
  return { port, hostKey, otherHostKey, clientKey, username: userInfo().username, log: () => running.stderr };
}

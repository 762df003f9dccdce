import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { makeCertificate } from './certificate.ts';
import { freePort, launch, requireProgram, untilListening } from './processes.ts';
import { onEnd, tempFolder } from './scope.ts';

const DATA_PORTS = 12;

/** Without root, vsftpd offers only the anonymous account. That account can still require a password. */
export const FTP_LOGIN = { username: 'ftp', password: 'sésame' };

/**
 * Starts Debian's vsftpd as the user who runs the tests. With TLS it uses its strictest settings: plaintext is refused,
 * data sockets must resume the TLS session, and uploads must end with a clean TLS shutdown. `options` are additional
 * configuration settings.
 */
export async function startVsftpd({ tls = 'explicit', host = '127.0.0.1', certificate, ...options } = {}) {
  const [root, folder, port] = [tempFolder(), tempFolder(), await freePort(1 + DATA_PORTS)];
  if (tls !== 'off') certificate ??= await makeCertificate();
  const [log, passwords, config] = ['log', 'passwords', 'vsftpd.conf'].map((name) => join(folder, name));
  writeFileSync(passwords, `${FTP_LOGIN.password}\n`);
  const yes = (names) => Object.fromEntries(names.split(' ').map((name) => [name, true]));
  const settings = {
    ...yes('listen run_as_launching_user anonymous_enable secure_email_list_enable xferlog_enable log_ftp_protocol'),
    ...yes('write_enable anon_upload_enable anon_mkdir_write_enable anon_other_write_enable'),
    ...{ seccomp_sandbox: false, isolate: false, isolate_network: false, anon_world_readable_only: false },
    ...{ listen_address: host, listen_port: port, pasv_min_port: port + 1, pasv_max_port: port + DATA_PORTS },
    ...{ ftp_username: userInfo().username, anon_root: root, email_password_file: passwords, vsftpd_log_file: log },
    delay_failed_login: 0,
    ...(certificate && {
      ...yes(
        'ssl_enable allow_anon_ssl force_anon_logins_ssl force_anon_data_ssl require_ssl_reuse strict_ssl_read_eof',
      ),
      ...{
        implicit_ssl: tls === 'implicit',
        rsa_cert_file: certificate.certPath,
        rsa_private_key_file: certificate.keyPath,
      },
    }),
    ...options,
  };
  const text = (value) => (value === true ? 'YES' : value === false ? 'NO' : value);
  writeFileSync(
    config,
    Object.entries(settings)
      .map(([name, value]) => `${name}=${text(value)}\n`)
      .join(''),
  );
  const running = launch(requireProgram('vsftpd'), [config], { detached: true });
  // Each session is a separate process, so kill the whole process group.
  onEnd(() => process.kill(-running.child.pid, 'SIGKILL'));
  await untilListening(port, running, host);
  return {
    root,
    port,
    dataPorts: Array.from({ length: DATA_PORTS }, (_, index) => port + 1 + index),
    fingerprint: certificate && new X509Certificate(certificate.cert).fingerprint256,
    log: () => (existsSync(log) ? readFileSync(log, 'utf8') : ''),
  };
}

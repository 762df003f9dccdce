// The inputs that are given to the old program and must survive the upgrade.
import { hashOf } from '../support/bytes.ts';

export const SECRETS = {
  headers: { cookie: 'login=only-for-this-site', 'x-key': 'header-secret' },
  userInfo: 'reader:p%40ss',
  sftp: { password: 'sftp-secret', privateKey: 'not a real key', passphrase: 'key-secret' },
  s3: { secretAccessKey: 's3-secret' },
  webhook: 'webhook secret!',
  ntfy: 'tk_ntfy-secret',
  email: { username: 'mailer', password: 'mail-secret' },
};

/** The offset at which the site interrupts the downloads that stay unfinished. */
export const CUT_AT = 4112;
/** A resumed download fetches the last 4 KiB again, to compare them with the staged bytes. */
export const RESUMED_FROM = CUT_AT - 4096;

/** Returns text, so that it can be stored in a fixture. No line repeats, so misplaced bytes are detected. */
export function contentOf(name) {
  const lines = name.startsWith('half') ? 400 : 1;
  return Buffer.from(Array.from({ length: lines }, (_, line) => `${hashOf(name + line).slice(0, 15)}\n`).join(''));
}

export const nameIn = ({ path }) => decodeURIComponent(path.split('?')[0].split('/').at(-1));

// An FTP server whose listings and error replies the test controls. Real servers cannot be configured to use other
// listing styles.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { posix } from 'node:path';
import { onEnd } from './scope.ts';

const unix =
  ({ mark = '', people = '1 ftp ftp', date = 'Mar  3 10:00' } = {}) =>
  ({ name, size, isFolder }) =>
    `${isFolder ? 'drwxr-xr-x' : '-rw-r--r--'}${mark} ${people} ${String(size).padStart(8)} ${date} ${name}`;
const windows =
  (date) =>
  ({ name, size, isFolder }) =>
    `${date}       ${isFolder ? '<DIR>'.padEnd(14) : String(size).padStart(14)} ${name}`;

/** Each style renders one entry as a line. */
export const FTP_STYLES = {
  unix: unix(),
  padded: unix({ date: 'Mar  3 2019 ' }),
  macOS: unix({ mark: '@', people: '1 Ann Lee Domain Users' }),
  noGroup: unix({ mark: '+', people: '1 ftp' }),
  iso: unix({ mark: '.', date: '2026-03-03 10:00' }),
  french: unix({ date: '3 févr. 10:00' }),
  windows: windows('03-03-26  10:00AM'),
  windows24: windows('03-03-2026  22:00'),
  netware: ({ name, size, isFolder }) => `${isFolder ? 'd' : '-'} [RWCEAFMS] ann   ${size} Mar 03 10:00    ${name}`,
  eplf: ({ name, size, isFolder }) => `+m1772532000,${isFolder ? '/' : `r,s${size}`},\t${name}`,
  mlsd: ({ name, size, isFolder }) =>
    `type=${isFolder ? 'dir' : 'file'};size=${size};UNIX.group=domain users;modify=20260303100000; ${name}`,
};

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/**
 * Starts the server. A test may change these fields of the returned object at any time:
 * - `files` maps paths to contents.
 * - `style` is a key of `FTP_STYLES`.
 * - `refuse(line)` may return the reply to a command.
 * - `damage(text, folder)` may return a different `text` or `end` for a listing.
 * - `maxSessions` is the limit above which a client is refused with 421.
 * - `fullAt` is when the 421 is sent: 'greeting' or 'PASS'.
 */
export async function startMockFtp(options = {}) {
  const ftp = {
    files: {},
    style: 'unix',
    maxSessions: Infinity,
    fullAt: 'greeting',
    sessions: 0,
    refusals: 0,
    ...options,
  };
  const below = (folder) =>
    Object.keys(ftp.files).flatMap((path) => {
      const prefix = folder.replace(/\/?$/, '/');
      return `/${path}`.startsWith(prefix) ? `/${path}`.slice(prefix.length) : [];
    });
  const fileAt = (path) => (Object.hasOwn(ftp.files, path.slice(1)) ? Buffer.from(ftp.files[path.slice(1)]) : null);

  function listingOf(folder, style) {
    const names = new Set(below(folder).map((path) => path.split('/')[0]));
    const lines = [...names].map((name) => {
      const file = fileAt(posix.join(folder, name));
      return `${FTP_STYLES[style]({ name, size: file?.length ?? 4096, isFolder: !file })}\r\n`;
    });
    return { text: lines.join(''), ...ftp.damage?.(lines.join(''), folder) };
  }

  const server = createServer({ noDelay: true }, async (control) => {
    const say = (reply) => void control.write(`${reply}\r\n`);
    let [folder, rest, data] = ['/', '', null];
    control.on('error', () => {});
    onEnd(() => control.destroy());

    function admit(welcome) {
      if (ftp.sessions >= ftp.maxSessions) {
        ftp.refusals += 1;
        return void control.end('421 Too many connections\r\n');
      }
      ftp.sessions += 1;
      // Like a real server, the mock notices the end of a session with a short delay.
      control.once('close', () => setTimeout(() => (ftp.sessions -= 1), 3));
      say(welcome);
    }

    async function send({ text, end = '226 Done' }) {
      say('150 Sending');
      const socket = await data;
      await new Promise((resolve) => socket.end(text, resolve));
      say(end);
    }

    async function answer(line) {
      const [, verb, argument] = /^(\w*) ?(.*)$/s.exec(line);
      const path = posix.resolve(folder, argument);
      const [refusal, file] = [ftp.refuse?.(line), fileAt(path)];
      if (refusal) return say(refusal);
      if (verb === 'USER') return say('331 Password');
      if (verb === 'PASS') return ftp.fullAt === 'PASS' ? admit('230 Welcome') : say('230 Welcome');
      if (verb === 'FEAT') return say(`211-Features\r\n${ftp.style === 'mlsd' ? ' MLST\r\n' : ''}211 End`);
      if (verb === 'PWD') return say('257 "/"');
      if (verb === 'TYPE') return say('200 Binary');
      if (verb === 'QUIT') return control.end();
      if (verb === 'MLSD') return send(listingOf(folder, 'mlsd'));
      if (verb === 'LIST') return send(listingOf(folder, ftp.style === 'mlsd' ? 'unix' : ftp.style));
      if (verb === 'EPSV') {
        const listener = createServer((socket) => socket.on('error', () => {}) && listener.close());
        onEnd(() => listener.close());
        data = once(listener, 'connection').then(([socket]) => socket);
        return say(`229 Passive (|||${await listening(listener)}|)`);
      }
      if (verb === 'CWD' && (path === '/' || below(path).length > 0)) {
        folder = path;
        return say('250 Entered');
      }
      if (!['CWD', 'SIZE', 'MDTM', 'RETR'].includes(verb)) return say('502 Not implemented');
      if (!file || verb === 'CWD') return say('550 No such file');
      if (verb !== 'RETR') return say(`213 ${verb === 'SIZE' ? file.length : '20260303100000'}`);
      await ftp.beforeFile?.();
      return send({ text: file });
    }

    let last = Promise.resolve();
    control.setEncoding('utf8').on('data', (text) => {
      const lines = (rest + text).split('\r\n');
      rest = lines.pop();
      for (const line of lines) last = last.then(() => answer(line));
    });
    if (ftp.fullAt === 'greeting') admit('220 Ready');
    else say('220 Ready');
  });
  const port = await listening(server);
  onEnd(() => server.close());
  const settings = () => ({ type: 'ftp', host: '127.0.0.1', port, tls: 'off', username: 'anonymous' });
  return Object.assign(ftp, { url: `ftp://127.0.0.1:${port}`, settings });
}

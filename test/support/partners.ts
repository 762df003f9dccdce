// Real servers to deliver to. Each provides `settings(port)` for a connection, and `wrongLogin` to override those
// settings with invalid credentials. `files()`, `read`, `put` and `take` inspect and change the server's files,
// bypassing Towline.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { filesBelow } from './account.ts';
import { mockNextcloud, NEXTCLOUD_FILES } from './nextcloud.ts';
import { freePort, launch, requireProgram, untilListening } from './processes.ts';
import { startReverseProxy } from './reverse-proxy.ts';
import { tempFolder } from './scope.ts';
import { makeSshKey, startSshd } from './sshd.ts';
import { FTP_LOGIN, startVsftpd } from './vsftpd.ts';

function onDisk(root) {
  return {
    root,
    files: () => filesBelow(root),
    read: async (path) => readFileSync(join(root, path)),
    take: async (path) => rmSync(join(root, path)),
    async put(path, bytes, modifiedAt = Date.now()) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), bytes);
      utimesSync(join(root, path), modifiedAt / 1000, modifiedAt / 1000);
    },
  };
}

async function folder() {
  const root = tempFolder();
  // Hide the staging folder, which the tests of server folders cover.
  const files = () =>
    onDisk(root)
      .files()
      .filter((path) => !path.startsWith('.towline-staging-'));
  return { ...onDisk(root), files, settings: () => ({ type: 'folder', root }) };
}

async function sftp({ clientKey, ...quirks } = {}) {
  const [root, sshd] = [tempFolder(), await startSshd(clientKey, quirks)];
  const login = { username: sshd.username, privateKey: sshd.clientKey.text, hostKey: sshd.hostKey.fingerprint };
  return {
    ...onDisk(root),
    sshd,
    port: sshd.port,
    settings: (port) => ({ type: 'sftp', host: '127.0.0.1', port, root, ...login }),
    wrongLogin: { privateKey: (await makeSshKey()).text },
  };
}

/** Starts a second kind of SFTP server, which accepts a password and cannot seek in a file that it writes. */
async function rcloneSftp() {
  const [root, port, hostKey] = [tempFolder(), await freePort(), await makeSshKey()];
  const login = ['--user', 'ann', '--pass', 'sésame', '--key', hostKey.path, '--authorized-keys', ''];
  const options = ['--addr', `127.0.0.1:${port}`, '--dir-cache-time', '0s', '--config', '/dev/null'];
  await untilListening(port, launch(requireProgram('rclone'), ['serve', 'sftp', root, ...options, ...login]));
  const settings = {
    type: 'sftp',
    host: '127.0.0.1',
    username: 'ann',
    password: 'sésame',
    hostKey: hostKey.fingerprint,
  };
  return { ...onDisk(root), port, settings: (via) => ({ ...settings, port: via }), wrongLogin: { password: 'wrong' } };
}

/**
 * Starts vsftpd on a separate loopback address, so that a relay can also forward its data ports. Its replies name that
 * address, which Towline ignores.
 */
async function ftp({ tls = 'explicit', ...options } = {}) {
  const vsftpd = await startVsftpd({ tls, host: '127.0.0.2', ...options });
  const { root, port, dataPorts, fingerprint: certificate } = vsftpd;
  return {
    ...onDisk(root),
    vsftpd,
    port,
    behindLine: { host: '127.0.0.2', dataPorts },
    settings: (via) => ({ type: 'ftp', host: '127.0.0.1', port: via, tls, certificate, ...FTP_LOGIN }),
    wrongLogin: { password: 'wrong' },
  };
}

async function webdav(base = '') {
  const [root, port] = [tempFolder(), await freePort()];
  const options = [
    '--addr',
    `127.0.0.1:${port}`,
    '--user',
    'ann',
    '--pass',
    'sésame',
    '--baseurl',
    base,
    '--dir-cache-time',
    '0s',
    '--config',
    '/dev/null',
  ];
  await untilListening(port, launch(requireProgram('rclone'), ['serve', 'webdav', root, ...options]));
  return {
    ...onDisk(root),
    port,
    settings: (via) => ({ type: 'webdav', url: `http://127.0.0.1:${via}${base}`, username: 'ann', password: 'sésame' }),
    wrongLogin: { password: 'wrong' },
  };
}

/**
 * Starts s3rver behind a proxy that adds the features it lacks: aborting an upload, listing parts, checking each part's
 * MD5, and the error for an upload that has ended.
 */
async function s3() {
  const [directory, port] = [tempFolder(), await freePort()];
  const program = createRequire(import.meta.url).resolve('s3rver/bin/s3rver.js');
  const options = [
    '-d',
    directory,
    '-a',
    '127.0.0.1',
    '-p',
    String(port),
    '--silent',
    '--no-vhost-buckets',
    '--allow-mismatched-signatures',
    '--configure-bucket',
    'inbox',
  ];
  await untilListening(port, launch(process.execPath, ['--openssl-legacy-provider', program, ...options]));
  const uploads = new Set();
  const deps = [];
  const front = await startReverseProxy(port, async (visit, body, forward) => {
    const { method, headers } = visit.request;
    const query = new URL(visit.path, 'http://s3').searchParams;
    const id = query.get('uploadId');
    if (query.has('uploads')) return uploads.add(/<UploadId>(.*?)</.exec(await forward())?.[1]);
    if (id && !uploads.has(id)) return visit.reply(404, {}, '<Error><Code>NoSuchUpload</Code></Error>');
    if (id && method === 'PUT' && headers['content-md5'] !== createHash('md5').update(body).digest('base64'))
      return visit.reply(400, {}, '<Error><Code>BadDigest</Code></Error>');
    if (id && method === 'PUT')
      deps.push({
        id,
        number: Number(query.get('partNumber')),
        size: body.length,
        md5: createHash('md5').update(body).digest('hex'),
      });
    if (id && method === 'GET') {
      const own = deps
        .filter((part) => part.id === id)
        .map(
          ({ number, size, md5 }) =>
            `<Part><PartNumber>${number}</PartNumber><ETag>&quot;${md5}&quot;</ETag><Size>${size}</Size></Part>`,
        );
      return visit.reply(200, {}, `<ListPartsResult><UploadId>${id}</UploadId>${own.join('')}</ListPartsResult>`);
    }
    if (id && method !== 'PUT') uploads.delete(id);
    return id && method === 'DELETE' ? visit.reply(204) : forward();
  });
  const object = (path, init) =>
    fetch(`http://127.0.0.1:${port}/inbox/in/${path.split('/').map(encodeURIComponent).join('/')}`, init);
  const keys = () =>
    filesBelow(join(directory, 'inbox/in')).flatMap((name) => /^(.*)\._S3rver_object$/.exec(name)?.[1] ?? []);
  return {
    port: front.port,
    deps,
    forgetUploads: () => uploads.clear(),
    settings: (via) => ({
      type: 's3',
      endpoint: `http://127.0.0.1:${via}`,
      bucket: 'inbox',
      root: 'in',
      accessKeyId: 'S3RVER',
      secretAccessKey: 'S3RVER',
    }),
    wrongLogin: { accessKeyId: 'WRONG' },
    files: () => [...keys().sort(), ...[...uploads].map((id) => `upload ${id}`)],
    read: async (path) => Buffer.from(await (await object(path)).arrayBuffer()),
    put: (path, body) => object(path, { method: 'PUT', body }),
    take: (path) => object(path, { method: 'DELETE' }),
  };
}

/** Puts a partner behind a proxy with additional rules. `answer` is the same as for `startReverseProxy`. */
export async function behindProxy(partner, answer) {
  return { ...partner, port: (await startReverseProxy(partner.port, answer)).port };
}

export const PARTNERS = {
  folder,
  sftp,
  rcloneSftp,
  ftp,
  plainFtp: () => ftp({ tls: 'off' }),
  webdav: () => webdav(),
  nextcloud: async () => mockNextcloud(await webdav(NEXTCLOUD_FILES)),
  s3,
};

// Mocks the observed and documented behaviour of Nextcloud 30. rclone's WebDAV server stores the files.
import { randomUUID } from 'node:crypto';
import { existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { MiB } from './bytes.ts';
import { startReverseProxy } from './reverse-proxy.ts';

export const NEXTCLOUD_FILES = '/remote.php/dav/files/ann';
export const EMAIL = 'ann@example.com';

const basic = (name, password) => `Basic ${Buffer.from(`${name}:${password}`).toString('base64')}`;
const FILES = /^\/remote\.php\/(?:webdav|dav\/files\/ann(?:(?:@|%40)example\.com)?)(\/.*)?$/;
const UPLOADS = /^\/remote\.php\/dav\/uploads\/([^/]+)\/([^/]+)(?:\/(.*))?$/;
const RULES = {
  forbidden_filenames: ['.htaccess'],
  forbidden_filename_basenames: ['secret'],
  forbidden_filename_characters: ['~'],
  forbidden_filename_extensions: ['.part', '.filepart'],
};

const pathOf = (url) => decodeURIComponent(FILES.exec(new URL(url, 'http://cloud').pathname)?.[1] ?? '').slice(1);
const isForbidden = (path) =>
  path
    .split('/')
    .some((name) => /^\.htaccess$|^secret(\.|$)|~|\.(file)?part$/.test(name) || Buffer.byteLength(name) > 250);
const isTooLongToWrite = (path) => Buffer.byteLength(path.split('/').at(-1)) > 227;
const multistatus = (entries) =>
  `<d:multistatus xmlns:d="DAV:">${entries.map(([href, size]) => `<d:response><d:href>${href}</d:href><d:propstat><d:prop>${size === undefined ? '<d:resourcetype><d:collection/></d:resourcetype>' : `<d:getcontentlength>${size}</d:getcontentlength>`}</d:prop><d:status>HTTP/1.1 200 OK</d:status></d:propstat></d:response>`).join('')}</d:multistatus>`;

/**
 * Starts the mock. `idOf(path)` returns a file's id, to which Nextcloud attaches shares and versions. If `onAssembly`
 * is set, the final MOVE is answered with 504, and the file stays locked until the promise from `onAssembly` resolves.
 * A file larger than `freeBytes` is answered with 507. Each PUT first awaits `onPut(fileSize)`.
 * `intercept(visit, forward)` may answer a request itself, and then returns true.
 */
export async function mockNextcloud(files) {
  const [uploads, ids, locked, flows] = [new Map(), new Map(), new Set(), new Map()];
  const cloud = { passwords: ['sésame'], deps: [], assemblies: 0, onAssembly: null, freeBytes: Infinity, onPut: null };
  let lastId = 100;
  const idOf = (path) => ids.get(path) ?? ids.set(path, ++lastId).get(path);
  const isThere = (path) => existsSync(join(files.root, path));
  const json = (visit, body) => visit.reply(200, { 'content-type': 'application/json' }, JSON.stringify(body));

  async function pass(method, path, headers, body) {
    const url = `http://127.0.0.1:${files.port}${NEXTCLOUD_FILES}/${path.split('/').map(encodeURIComponent).join('/')}`;
    const kept = Object.entries(headers).filter(([name]) => /^(depth|overwrite|range|destination)$/.test(name));
    const reply = await fetch(url, {
      method,
      headers: { ...Object.fromEntries(kept), authorization: basic('ann', 'sésame') },
      body: body?.length > 0 ? body : undefined,
      redirect: 'manual',
    });
    const date = Number(headers['x-oc-mtime']);
    if (date && reply.ok) utimesSync(join(files.root, path), date, date);
    return reply;
  }

  function answerLogin(visit, body) {
    const { url } = visit.site;
    if (visit.path === '/index.php/login/v2') {
      const token = randomUUID();
      flows.set(token, 'begun');
      return json(visit, {
        login: `${url}/index.php/login/v2/flow/${token}`,
        poll: { token, endpoint: 'http://inner.invalid/login/v2/poll' },
      });
    }
    const token = /flow\/(.*)/.exec(visit.path)?.[1] ?? new URLSearchParams(String(body)).get('token');
    if (visit.path.includes('/flow/')) {
      if (visit.request.method === 'POST') flows.set(token, 'granted');
      return visit.reply(
        200,
        { 'content-type': 'text/html' },
        '<title>Nextcloud</title><form method="post"><button>Grant access</button></form>',
      );
    }
    if (flows.get(token) !== 'granted') return visit.reply(404, {}, '[]');
    flows.delete(token);
    cloud.passwords.push(randomUUID());
    return json(visit, { server: 'http://inner.invalid', loginName: EMAIL, appPassword: cloud.passwords.at(-1) });
  }

  async function assemble(visit, id) {
    const { headers } = visit;
    const [path, chunks] = [pathOf(headers.destination), uploads.get(id)];
    const whole = Buffer.concat(chunks.filter(Boolean));
    if (chunks.slice(0, -1).some(({ length }) => length < 5e6) || whole.length !== Number(headers['oc-total-length']))
      return visit.reply(400);
    if (isTooLongToWrite(path)) return visit.reply(500);
    if (locked.has(path)) return visit.reply(423);
    if (headers.overwrite === 'F' && isThere(path)) return visit.reply(412);
    cloud.assemblies += 1;
    locked.add(path);
    const slowly = cloud.onAssembly?.();
    if (slowly) await Promise.all([visit.reply(504), slowly]);
    const { status } = await pass('PUT', path, headers, whole);
    locked.delete(path);
    uploads.delete(id);
    if (!slowly) visit.reply(status);
  }

  function answerUploads(visit, body, [, user, id, chunk]) {
    const { method } = visit.request;
    if (user !== 'ann') return visit.reply(409);
    if (method === 'DELETE') return visit.reply(uploads.delete(id) ? 204 : 404);
    if (method === 'MKCOL') return visit.reply(uploads.has(id) ? 405 : uploads.set(id, []) && 201);
    const chunks = uploads.get(id);
    if (!chunks) return visit.reply(404);
    if (method === 'PROPFIND')
      return visit.reply(
        207,
        {},
        multistatus([
          [`/${id}/`],
          ...chunks.flatMap(({ length }, n) => [[`/${id}/${String(n + 1).padStart(5, '0')}`, length]]),
        ]),
      );
    if (!visit.headers.destination) return visit.reply(400);
    if (method === 'MOVE' && chunk === '.file') return assemble(visit, id);
    if (!(Number(chunk) >= 1 && Number(chunk) <= 10_000)) return visit.reply(400);
    chunks[Number(chunk) - 1] = body;
    cloud.deps.push({ number: Number(chunk) });
    return visit.reply(201);
  }

  async function answerFiles(visit, body) {
    const [{ method }, path, headers] = [visit.request, pathOf(visit.path), { ...visit.headers }];
    const target = headers.destination && pathOf(headers.destination);
    if (method === 'PROPFIND' && path.endsWith('.part')) return visit.reply(207, {}, multistatus([[visit.path, 0]]));
    if (isForbidden(path) || isForbidden(target ?? '')) return visit.reply(500);
    if (locked.has(path)) return visit.reply(423);
    if (body.length > 11 * MiB) return visit.reply(413);
    if (method === 'PUT' && isTooLongToWrite(path)) return visit.reply(500);
    if (method === 'PUT' && headers['if-none-match'] && isThere(path)) return visit.reply(412);
    if (target)
      headers.destination = `http://127.0.0.1:${files.port}${NEXTCLOUD_FILES}/${target.split('/').map(encodeURIComponent).join('/')}`;
    const reply = await pass(method, path, headers, method === 'PROPFIND' ? null : body);
    if (reply.ok && target) ids.set(target, idOf(path));
    if (reply.ok && ['MOVE', 'DELETE'].includes(method)) ids.delete(path);
    const bytes = Buffer.from(await reply.arrayBuffer());
    const idHeader = method === 'PUT' && reply.ok && { 'oc-fileid': `${String(idOf(path)).padStart(8, '0')}oc1a2b3c` };
    if (reply.status !== 207)
      return visit.reply(reply.status, { ...Object.fromEntries(reply.headers), ...idHeader }, bytes);
    return visit.reply(
      207,
      {},
      String(bytes).replace('<D:prop>', `$&<oc:fileid xmlns:oc="http://owncloud.org/ns">${idOf(path)}</oc:fileid>`),
    );
  }

  const front = await startReverseProxy(files.port, async (visit, body, forward) => {
    const [{ pathname }, { authorization }] = [new URL(visit.path, 'http://cloud'), visit.headers];
    if (await cloud.intercept?.(visit, forward)) return;
    if (pathname.startsWith('/index.php/login/v2')) return answerLogin(visit, body);
    if (!/^\/(remote\.php|ocs)\//.test(pathname)) return visit.reply(405);
    if (!cloud.passwords.some((password) => ['ann', EMAIL].some((name) => authorization === basic(name, password))))
      return visit.reply(401, { 'www-authenticate': 'Basic realm="Nextcloud"' });
    if (pathname.startsWith('/ocs/') && visit.headers['ocs-apirequest'] !== 'true') return visit.reply(412);
    if (pathname === '/ocs/v1.php/cloud/user') return json(visit, { ocs: { data: { id: 'ann' } } });
    if (pathname === '/ocs/v1.php/cloud/capabilities')
      return json(visit, { ocs: { data: { capabilities: { files: RULES } } } });
    if (visit.request.method === 'PUT') {
      const fileSize = Number(visit.headers['oc-total-length'] ?? body.length);
      if (fileSize > cloud.freeBytes) return visit.reply(507);
      await cloud.onPut?.(fileSize);
    }
    if (UPLOADS.test(pathname)) return answerUploads(visit, body, UPLOADS.exec(pathname));
    if (FILES.test(pathname)) return answerFiles(visit, body);
    return visit.request.method === 'PROPFIND' ? visit.reply(207, {}, multistatus([[pathname]])) : visit.reply(403);
  });
  return Object.assign(cloud, files, {
    port: front.port,
    url: front.url,
    visits: front.visits,
    idOf,
    forgetUploads: () => uploads.clear(),
    files: () => [...files.files(), ...[...uploads.keys()].map((id) => `chunks of ${id}`)],
  });
}

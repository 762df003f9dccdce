// Serves folders with directory indexes, either from real servers or from a site whose faults the test controls.
import { chmodSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from './bytes.ts';
import { startNginx } from './nginx.ts';
import { freePort, launch, requireProgram, untilListening } from './processes.ts';
import { tempFolder } from './scope.ts';
import { startSite } from './site.ts';

export const FILE_DATE = new Date('2024-02-29T12:00:00Z');

export function writeTree(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
    utimesSync(join(root, path), FILE_DATE, FILE_DATE);
  }
}

function startApache(root, port, options) {
  const folder = tempFolder();
  // With `-X`, the prefork module serves one socket at a time, so an idle socket would block the others for seconds.
  const modules = ['mpm_event', 'authz_core', 'dir', 'autoindex'].map(
    (name) => `LoadModule ${name}_module /usr/lib/apache2/modules/mod_${name}.so`,
  );
  const config = [
    ...modules,
    ...[`ServerRoot ${folder}`, 'ServerName localhost', `Listen 127.0.0.1:${port}`, `PidFile ${folder}/pid`],
    ...[`ErrorLog ${folder}/log`, 'User #65534', 'Group #65534', `DocumentRoot ${root}`, 'Options Indexes'],
    `IndexOptions ${options} Charset=UTF-8`,
  ];
  writeFileSync(join(folder, 'conf'), config.join('\n'));
  return launch(requireProgram('apache2'), ['-X', '-f', join(folder, 'conf')]);
}

/** Each function starts a server that serves `root` on `port`. */
const SERVERS = {
  nginx: (root, port) => startNginx(port, `server { listen 127.0.0.1:${port}; root ${root}; autoindex on; }`),
  'Apache with a table': (root, port) => startApache(root, port, 'FancyIndexing HTMLTable IconsAreLinks'),
  'Apache with lines': (root, port) => startApache(root, port, 'FancyIndexing'),
  Python: (root, port) =>
    launch(requireProgram('python3'), ['-m', 'http.server', '--bind', '127.0.0.1', '--directory', root, String(port)]),
};
export const INDEX_SERVERS = Object.keys(SERVERS);

export async function serveTree(server, files) {
  const [root, port] = [tempFolder(), await freePort()];
  chmodSync(root, 0o755);
  writeTree(root, files);
  await untilListening(port, await SERVERS[server](root, port));
  return { root, url: `http://127.0.0.1:${port}` };
}

export const anchors = (...hrefs) => hrefs.map((href) => `<a href="${href}">${href}</a>`).join('\n');
export const sendPage = (visit, body) =>
  visit.reply(200, { 'content-type': 'text/html' }, `<html><body>${body}</body></html>`);
export const numbered = (count, name) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [name(n), `file ${n}`]));

/**
 * Serves `site.files` by path, with directory indexes and 304 replies. `site.instead` may answer a request itself, and
 * must then return a truthy value. `site.sent` lists the files whose bodies were sent.
 */
export async function startIndex(files, instead = () => false) {
  const site = await startSite((visit) => {
    const path = decodeURIComponent(visit.path.slice(1));
    if (visit.request.method === 'HEAD' && path in site.files) return visit.reply(200);
    if (site.instead(visit, path)) return;
    if (path === '' || path.endsWith('/')) {
      const below = Object.keys(site.files).filter((one) => one.startsWith(path));
      const names = new Set(below.map((one) => encodeURI(one.slice(path.length).replace(/\/.*/, '/'))));
      return sendPage(visit, anchors('../', ...names));
    }
    if (!(path in site.files)) return visit.reply(404);
    const body = Buffer.from(site.files[path]);
    if (visit.headers['if-none-match'] === `"${hashOf(body).slice(0, 12)}"`) return visit.reply(304);
    site.sent.push(path);
    visit.file(body);
  });
  return Object.assign(site, { files, instead, sent: [] });
}

/** Episodes are `{ guid, title, day, url }`, newest first. */
export function rssOf(episodes) {
  const items = episodes.map(
    ({ guid, title, day, url }) => `<item><title><![CDATA[${title}]]></title><itunes:title>no</itunes:title>
      <guid>${guid}</guid><pubDate>${new Date(day).toUTCString()}</pubDate>
      <enclosure url="${url}" type="audio/mpeg" length="0"/></item>`,
  );
  return `<?xml version="1.0"?><rss version="2.0"><channel><title>Harbour Talk</title>${items.join('')}</channel></rss>`;
}

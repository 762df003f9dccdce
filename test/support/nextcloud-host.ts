// A stand-in for a Nextcloud that has the Towline app. The built app's own PHP runs on the system's PHP, against the
// small framework in nextcloud-host/. The files are those of the WebDAV mock, which has them only for the user `ann`.
import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ApiClient, NEXTCLOUD_APP_ARCHIVE } from '@towline/shared';
import { build } from 'esbuild';
import { extract } from 'tar';
import { button, openPage } from './browser.ts';
import { NEXTCLOUD_FILES } from './nextcloud.ts';
import { PARTNERS } from './partners.ts';
import { freePort, launch, requireProgram, untilListening } from './processes.ts';
import { tempFolder } from './scope.ts';
import { InProcess } from './towline.ts';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const pageScripts = new Map();

/** Bundles the page with the version of @nextcloud/files that this Nextcloud has. */
function pageScriptFor(major) {
  const library = major < 33 ? '@nextcloud/files-3' : '@nextcloud/files';
  if (!pageScripts.has(library)) {
    const contents = readFileSync(pathOf('nextcloud-host/files-page.js'), 'utf8').replace(
      "'@nextcloud/files'",
      `'${library}'`,
    );
    const stdin = { contents, resolveDir: pathOf('../../web') };
    const options = { stdin, bundle: true, write: false, format: 'iife', external: ['stream'], logLevel: 'error' };
    // The library imports Node's `stream` without needing it.
    const banner = { js: 'const require = () => ({});' };
    pageScripts.set(
      library,
      build({ ...options, banner }).then(({ outputFiles }) => outputFiles[0].text),
    );
  }
  return pageScripts.get(library);
}

/**
 * `host.change(edit)` edits the state that the PHP reads. `host.readOnly` lists the folders without write permission.
 * `host.isDown` makes the app's routes answer 503.
 */
export async function startNextcloudHost(major = 30) {
  const [folder, port, host] = [tempFolder(), await freePort(), await PARTNERS.nextcloud()];
  const stateFile = join(folder, 'state.json');
  await extract({ file: pathOf(`../../dist/web/${NEXTCLOUD_APP_ARCHIVE}`), cwd: folder });
  const users = { admin: { enabled: true }, ann: { enabled: true }, bob: { enabled: true } };
  const groups = { staff: ['ann', 'bob'] };
  writeFileSync(stateFile, JSON.stringify({ version: `${major}.0.4.1`, clockOffset: 0, users, groups }));
  const php = launch(requireProgram('php'), ['-S', `127.0.0.1:${port}`, pathOf('nextcloud-host/router.php')], {
    env: { ...process.env, HOST_FOLDER: folder },
  });
  await untilListening(port, php);

  const state = () => JSON.parse(readFileSync(stateFile, 'utf8'));
  Object.defineProperty(host, 'passwords', { get: () => ['sésame', ...Object.keys(state().tokens ?? {})] });

  /** Answers the PROPFIND that the page sends with its session. */
  function describeEntry(visit, pathname) {
    const path = decodeURIComponent(pathname.slice(NEXTCLOUD_FILES.length)).replace(/^\/+|\/+$/g, '');
    const entry = statSync(join(host.root, path), { throwIfNoEntry: false });
    if (!entry) return visit.reply(404);
    const properties = `<d:resourcetype>${entry.isDirectory() ? '<d:collection/>' : ''}</d:resourcetype>
      <d:getlastmodified>${entry.mtime.toUTCString()}</d:getlastmodified><oc:fileid>${host.idOf(path)}</oc:fileid>
      <oc:permissions>${host.readOnly.includes(path) ? 'SG' : 'RGDNVCK'}</oc:permissions>
      <d:quota-available-bytes>${Number.isFinite(host.freeBytes) ? host.freeBytes : -3}</d:quota-available-bytes>`;
    const document = `<d:multistatus xmlns:d="DAV:" xmlns:oc="http://owncloud.org/ns"><d:response><d:href>${pathname}</d:href>
      <d:propstat><d:prop>${properties}</d:prop><d:status>HTTP/1.1 200 OK</d:status></d:propstat></d:response></d:multistatus>`;
    visit.reply(207, { 'content-type': 'application/xml' }, document);
  }

  async function intercept(visit, forward) {
    const { pathname } = new URL(visit.path, host.url);
    const send = (type, content) => visit.reply(200, { 'content-type': type }, content);
    if (pathname === '/host.js') send('text/javascript', await pageScriptFor(major));
    else if (pathname === '/host.css') send('text/css', readFileSync(pathOf('nextcloud-host/host.css')));
    else if (pathname === '/status.php')
      send('application/json', JSON.stringify({ versionstring: state().version, maintenance: false }));
    else if (pathname.startsWith('/apps/towline/js/'))
      send('text/javascript', readFileSync(join(folder, pathname.slice(6))));
    else if (/^\/index\.php\/(apps|settings|login$)/.test(pathname))
      await (host.isDown ? visit.reply(503) : forward({ port }));
    else if (visit.headers.requesttoken && pathname.startsWith(NEXTCLOUD_FILES)) describeEntry(visit, pathname);
    else return false;
    return true;
  }

  function change(edit) {
    const edited = state();
    edit(edited);
    writeFileSync(`${stateFile}.new`, JSON.stringify(edited));
    renameSync(`${stateFile}.new`, stateFile);
  }

  /** Sends a request to one of the app's routes, from the session of `uid`. */
  function request(uid, route, { headers, ...options } = {}) {
    return fetch(`${host.url}/index.php/apps/towline/${route}`, {
      method: 'POST',
      redirect: 'manual',
      headers: { cookie: `uid=${uid}`, requesttoken: 'request-token', ...headers },
      ...options,
    });
  }

  return Object.assign(host, { readOnly: [], isDown: false, intercept, state, change, request });
}

/** Starts a Nextcloud and a Towline on another site, and connects the two. `root` is Towline's admin. */
export async function startWithNextcloud({ major = 30, group = '', settings = {} } = {}) {
  const [cloud, server] = [await startNextcloudHost(major), new InProcess({ TOWLINE_HOST: '127.0.0.2', ...settings })];
  const root = await server.addUser('root', { admin: true });
  await server.start();
  const enterCode = (secret) =>
    cloud.request('admin', 'settings', { body: new URLSearchParams({ code: `${server.url}#${secret}` }) });
  await enterCode((await root.call('setNextcloud', { body: { address: cloud.url, group } })).secret);

  async function ticketFor(uid, consent = false) {
    return (await (await cloud.request(uid, 'ticket', { body: JSON.stringify({ consent }) })).json()).ticket;
  }

  async function exchange(ticket, { origin = cloud.url, node = server } = {}) {
    return (await new ApiClient(node.url).call('createNextcloudToken', { body: { ticket }, headers: { origin } }))
      .access;
  }

  /** Consents as the Nextcloud user. Returns the dialog's client, and the user's `Account` with a full API token. */
  async function join(uid) {
    const { token, destination } = await exchange(await ticketFor(uid, true));
    const dialog = new ApiClient(server.url, token);
    const user = (await root.call('listUsers')).items.findLast(({ nextcloudUser }) => nextcloudUser?.id === uid);
    return { dialog, destination, account: await server.signIn(user) };
  }

  /** Moves the clocks of Towline and Nextcloud together. */
  function skip(ms) {
    cloud.change((state) => Object.assign(state, { clockOffset: state.clockOffset + ms / 1000 }));
    server.clock.skip(ms);
  }

  return { cloud, server, root, enterCode, ticketFor, exchange, join, skip };
}

export async function openFiles(cloud, query = {}, options = {}) {
  const opened = await openPage(options);
  await opened.context.addCookies([{ name: 'uid', value: 'ann', url: cloud.url }]);
  await opened.page.goto(`${cloud.url}/index.php/apps/files/?${new URLSearchParams(query)}`);
  return opened;
}

export async function openUploadByLink(page) {
  await button(page, 'New').click();
  await button(page, 'Upload by link').click();
  return page.getByRole('dialog', { name: 'Upload by link' });
}

import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf } from '../../support/bytes.ts';
import { digestGuard } from '../../support/digest.ts';
import { PARTNERS } from '../../support/partners.ts';
import { startReverseProxy } from '../../support/reverse-proxy.ts';
import { startSite } from '../../support/site.ts';
import { SMALL, sourceCases, visitedTimes } from '../../support/site-cases.ts';
import { startInProcess } from '../../support/towline.ts';

const LOGIN = { username: 'ann', password: 'pass-word' };

function behind(guard, answer = (visit) => visit.file(SMALL)) {
  return (visit) => {
    const challenge = guard.check(visit.request);
    return challenge ? visit.reply(401, challenge) : answer(visit);
  };
}

const digest = (options, login = 'ann:pass-word') => ({
  link: (site) => `http://${login}@${site.host}/file.bin?a='b'`,
  site: behind(digestGuard(options)),
});

sourceCases({
  Digest: { endToEnd: true, ...digest(), check: visitedTimes(2) },
  'answers Digest without qop': digest({ qop: null }),
  'answers Digest with several qop options': digest({ qop: 'auth-int, auth', algorithm: 'MD5-sess' }),
  'answers Digest with SHA-256 and a non-ASCII login': digest(
    { algorithm: 'SHA-256', user: 'jürgen', password: 'p:ß' },
    'j%C3%BCrgen:p%3A%C3%9F',
  ),
  'answers Digest with SHA-512-256': digest({ algorithm: 'SHA-512-256' }),
  'answers Digest with a single-use nonce': {
    ...digest(),
    site: behind(digestGuard({ usesPerNonce: 1 }), (visit) =>
      visit.path === '/b/file.bin' ? visit.file(SMALL) : visit.redirect('/b/file.bin'),
    ),
  },
  'tries a wrong Digest password only once': {
    ...digest({}, 'ann:wrong'),
    fails: 'http_error',
    check: visitedTimes(2),
  },
});

/** Starts a data host that redirects to a login host, which redirects back after authentication. */
async function startPortal() {
  const data = await startSite((visit) => {
    if (visit.headers.cookie === 'in=1') return visit.file(SMALL);
    return visit.path === '/back'
      ? visit.redirect('/a.nc', { 'set-cookie': 'in=1' })
      : visit.redirect(`${login.url}/authorize`);
  });
  const login = await startSite((visit) =>
    visit.headers.authorization === `Basic ${btoa('ann:pass-word')}`
      ? visit.redirect(`${data.url}/back`)
      : visit.reply(401, { 'www-authenticate': 'Basic realm="x"' }),
  );
  return { data, login, link: `${data.url}/a.nc` };
}

test("a saved login answers its own site's challenge, works only for its owner, and can be changed and removed", async () => {
  const [{ server, ann }, { data, login, link }] = [await startInProcess(), await startPortal()];
  const bob = await server.addUser('bob');
  const saved = await ann.call('addLogin', { body: { ...LOGIN, password: 'old', site: `${login.host}/profile` } });
  expect(saved).toEqual({ id: saved.id, site: login.url, username: 'ann' });
  const refused = await ann.download(link);
  expect([refused.error.message, login.visits.map(({ headers }) => Boolean(headers.authorization))]).toEqual([
    expect.stringContaining('rejected the login that is saved'),
    [false, true],
  ]);

  await ann.call('changeLogin', { id: saved.id, body: { ...LOGIN, site: login.url } });
  await ann.call('changeLogin', { id: saved.id, body: { username: 'ann', site: login.url } });
  expect([endOf(await ann.download(link)), endOf(await bob.download(link))]).toEqual(['done', 'failed http_error']);
  expect(data.visits.filter(({ headers }) => headers.authorization)).toEqual([]);
  for (const name of ['getLogin', 'removeLogin'])
    await expect(bob.call(name, { id: saved.id })).rejects.toMatchObject({ code: 'not_found' });

  await ann.call('removeLogin', { id: saved.id });
  expect((await ann.download(link)).error.message).toContain(`Save a login for ${login.url} in Towline under Settings`);
});

test('a rejected login in a link is named as the cause, and a saved login then fixes the download', async () => {
  const [{ ann }, { login }] = [await startInProcess(), await startPortal()];
  const { id, error } = await ann.download(`http://ann:wrong@${login.host}/authorize`);
  expect(error).toMatchObject({
    message: expect.stringContaining('rejected the login in the link'),
    loginSite: login.url,
  });
  await ann.call('addLogin', { body: { ...LOGIN, site: login.url } });
  await ann.call('retry', { id, body: {} });
  expect(endOf(await ann.ended(id))).toBe('done');
});

test('a saved login is unique per site, is stored encrypted, and needs the password again to change its site', async () => {
  const { server, ann } = await startInProcess();
  const { id, site } = await ann.call('addLogin', { body: { ...LOGIN, site: ' Files.Example.com ' } });
  expect(site).toBe('https://files.example.com');
  await expect(ann.call('addLogin', { body: { ...LOGIN, site: `${site}:443/a` } })).rejects.toMatchObject({
    code: 'name_taken',
  });
  await expect(
    ann.call('changeLogin', { id, body: { username: 'ann', site: 'http://files.example.com' } }),
  ).rejects.toThrow('Enter the password again');
  const rows = await server.withDatabase((database) => database.read.selectFrom('logins').selectAll().execute());
  expect(JSON.stringify(rows)).not.toContain(LOGIN.password);
});

test('a saved login answers Digest without sending its password, and ignores a Bearer challenge', async () => {
  const { ann } = await startInProcess();
  const sites = [
    await startSite(behind(digestGuard())),
    await startSite((visit) => visit.reply(401, { 'www-authenticate': 'Bearer realm="api"' })),
  ];
  for (const site of sites) await ann.call('addLogin', { body: { ...LOGIN, site: site.url } });
  const ends = await Promise.all(sites.map((site) => ann.download(`${site.url}/a.bin`).then(endOf)));
  const schemes = sites.map(({ visits }) => visits.map(({ headers }) => headers.authorization?.split(' ')[0]));
  expect([ends, schemes]).toEqual([
    ['done', 'failed http_error'],
    [[undefined, 'Digest'], [undefined]],
  ]);
});

test.for([
  ['Basic realm="x"', true],
  ['Digest realm="x", nonce="1", qop="auth"', true],
  [undefined, true],
  ['Bearer realm="api"', false],
  ['Negotiate', false],
])('after the challenge %s, a download and a listing ask for a saved login: %s', async ([challenge, asks]) => {
  const { ann } = await startInProcess();
  const site = await startSite((visit) => visit.reply(401, challenge ? { 'www-authenticate': challenge } : {}));
  const failures = [await ann.download(`${site.url}/a.bin`), await ann.downloadGroup({ url: `${site.url}/d/` })];
  for (const { error } of failures) {
    expect(error.loginSite).toBe(asks ? site.url : undefined);
    expect(error.message).toContain(asks ? 'Save a login' : 'does not accept a user name and password');
  }
});

test('a WebDAV server that requires Digest receives deliveries, and a wrong password is tried once', async () => {
  const [{ ann }, partner, guard] = [await startInProcess(), await PARTNERS.webdav(), digestGuard()];
  const { username, password } = partner.settings(partner.port);
  const schemes = new Set();
  const front = await startReverseProxy(partner.port, (visit, _body, forward) => {
    schemes.add(visit.request.headers.authorization?.split(' ')[0]);
    return behind(guard, () =>
      forward({ headers: { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` } }),
    )(visit);
  });
  const settings = { ...partner.settings(front.port), ...LOGIN };
  await ann.call('addConnection', { body: { ...settings, name: 'right' } });
  await ann.call('addConnection', { body: { ...settings, name: 'wrong', password: 'no' } });
  ann.write('a.bin', SMALL);
  const send = async (destination) =>
    endOf(await ann.ended((await ann.call('send', { body: { path: 'a.bin', destination } })).id));
  expect([await send('right'), await send('wrong'), guard.refusals]).toEqual(['done', 'failed auth_failed', 1]);
  expect(hashOf(await partner.read('a.bin'))).toBe(hashOf(SMALL));
  expect([...schemes]).toEqual([undefined, 'Digest']);
});

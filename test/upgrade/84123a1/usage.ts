// Drives the old program through its commands and its API. Ann and Bob leave nothing running, so their API replies can
// be recorded. Cat's transfers are in progress when the program is killed.
import { join } from 'node:path';
import { PASSWORD } from '../../support/account.ts';
import { startHook } from '../../support/inbox.ts';
import { PARTNERS } from '../../support/partners.ts';
import { startRelay } from '../../support/relay.ts';
import { startReverseProxy } from '../../support/reverse-proxy.ts';
import { until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { recordAnswers } from '../answers.ts';
import { CUT_AT, contentOf, nameIn, SECRETS } from '../inputs.ts';
import { addAccount, manifestOf } from '../old-program.ts';
import { leaveHistory, leaveInProgress, leaveWaiting } from './usage-transfers.ts';
import { leaveFeeds, leaveSchedules } from './usage-watching.ts';

function answerAsSite(visit) {
  const name = nameIn(visit);
  if (name.startsWith('absent')) return visit.reply(404);
  const fault = visit.from === 0 ? { at: CUT_AT, kind: 'cut' } : { at: CUT_AT, kind: 'stall' };
  return visit.file(contentOf(name), { fault: name.startsWith('half') ? fault : null });
}

async function startExternalServers() {
  const partner = await PARTNERS.webdav();
  return {
    partner,
    offline: Object.assign(await startRelay(partner.port), { isDown: true }),
    stuck: await startReverseProxy(
      partner.port,
      (visit, _body, forward) => visit.request.method === 'MOVE' || forward(),
    ),
    site: await startSite(answerAsSite),
    hook: await startHook(),
  };
}

async function signIn(server, name) {
  const reply = await fetch(`${server.url}api/session`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', origin: new URL(server.url).origin },
    body: JSON.stringify({ name, password: PASSWORD }),
  });
  return reply.headers.get('set-cookie').split(';')[0];
}

async function administer({ ann, bob }) {
  await ann.send('PATCH', `/users/${(await bob.get('/session')).user.id}`, { quotaBytes: 5000 });
  await ann.send('PATCH', '/settings', {
    bytesPerSecond: 50_000_000,
    speedPeriods: [{ from: '22:00', to: '06:00', bytesPerSecond: null }],
    summaryAt: '07:15',
    timeZone: 'Europe/Berlin',
    historyDays: 400,
    allowHosts: ['nas.test:8080'],
  });
}

async function addConnections({ ann, bob, cat, partner, offline, stuck }) {
  const webdav = partner.settings(partner.port);
  const hostKey = `SHA256:${'A'.repeat(43)}`;
  for (const connection of [
    { name: 'partner', ...webdav },
    { name: 'former', ...webdav },
    { name: 'locked', ...webdav, ...partner.wrongLogin },
    { name: 'offline', ...partner.settings(offline.port), marker: '{name}.done', temporaryName: '{id}.new' },
    // The next three connections are never contacted.
    {
      name: 'bank',
      type: 'sftp',
      host: 'sftp.test',
      port: 2222,
      username: 'ann',
      hostKey,
      root: 'in',
      ...SECRETS.sftp,
    },
    { name: 'bucket', type: 's3', endpoint: 'https://s3.test', bucket: 'inbox', accessKeyId: 'KEY', ...SECRETS.s3 },
    { name: 'share', type: 'folder', root: '/srv/share', maxAtOnce: 3 },
  ])
    await ann.post('/connections', connection);
  await bob.post('/connections', { name: 'partner', ...webdav });
  await cat.post('/connections', { name: 'stuck', ...partner.settings(stuck.port) });
}

async function addChannels({ ann, hook }) {
  for (const channel of [
    { name: 'hook', type: 'webhook', url: hook.url, secret: SECRETS.webhook },
    { name: 'slack', type: 'slack', url: `${hook.url}/slack`, events: ['feed.escalated'] },
    { name: 'ntfy', type: 'ntfy', url: `${hook.url}/ntfy`, token: SECRETS.ntfy, events: ['connection.held'] },
    // This channel is never contacted.
    {
      name: 'mail',
      type: 'email',
      host: 'mail.test',
      from: 'towline@example.com',
      to: 'a@example.com, b@example.com',
      ...SECRETS.email,
      events: [],
    },
  ])
    await ann.post('/channels', channel);
}

export async function useAndKill(server, checkout) {
  const surroundings = await startExternalServers();
  const accounts = {
    ann: await addAccount(server, 'ann', '--admin'),
    bob: await addAccount(server, 'bob'),
    cat: await addAccount(server, 'cat'),
  };
  const trap = { TRAP_AT: 'after commit of committing', TRAP_TIME: '1', TRAP_SIGNAL: 'SIGKILL' };
  // The trap must load the same copy of SQLite's driver as the program.
  await server.start(['--require', join(checkout, 'test/support/trap.cjs')], trap);
  const world = { server, ...surroundings, ...accounts };
  const { ann, bob, cat, hook, site } = world;

  const cookie = await signIn(server, 'ann');
  for (const step of [administer, addConnections, addChannels, leaveHistory, leaveWaiting, leaveSchedules, leaveFeeds])
    await step(world);
  await until('the last alert', () => hook.posts.some(({ body }) => body.includes('"feed.escalated"')));
  await leaveInProgress(world);
  const answers = { ann: await recordAnswers(ann), bob: await recordAnswers(bob) };

  server.process.child.kill('SIGUSR2');
  await until('the trap to be set', () => server.process.stderr.includes('armed'));
  // The process may be killed before it replies.
  await cat.post('/transfers', { url: `${site.url}/committed.txt` }).catch(() => {});
  await until('the kill', () => server.process.stderr.includes('trapped'));
  await server.process.ended;

  const manifest = { ...manifestOf(surroundings, accounts), cookie, ...answers };
  return { folders: { partner: surroundings.partner.root }, manifest };
}

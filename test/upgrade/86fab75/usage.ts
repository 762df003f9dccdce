// Drives the old program through its commands and its API. Ann is the admin and manages the team "ops". Bob is an
// operator in that team, and has a quota. Cat is removed, and Dan is her successor. Zoe, Yan and Max use single
// sign-on.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../support/scope.ts';
import { recordAnswers } from '../answers.ts';
import { addAccount, manifestOf } from '../old-program.ts';
import { startEnvironment } from './environment.ts';
import { signOn } from './sign-on.ts';
import { leaveGroups, leaveHistory, leaveUnfinished } from './usage-transfers.ts';
import { leaveFeeds, leaveHandOver, leaveSchedules } from './usage-watching.ts';

async function addTeam({ server, ann, bob }) {
  const { id } = await ann.post('/teams', { name: 'operations', groups: { manager: 'leads' }, joins: true });
  await ann.send('PATCH', `/teams/${id}`, { name: 'ops' });
  await ann.send('PUT', `/teams/${id}/members/bob`, { role: 'operator' });
  await ann.send('PATCH', `/users/${(await bob.get('/session')).user.id}`, { quotaBytes: 50_000 });
  for (const subject of ['zoe', 'yan', 'max']) await signOn(server, subject);
  // Yan has one manually assigned role, and a higher role from a group.
  await ann.send('PUT', `/teams/${id}/members/yan`, { role: 'viewer' });
  await signOn(server, 'yan');
}

async function addConnections({ ann, partner, offline, disks }) {
  const webdav = partner.settings(partner.port);
  const { id } = await ann.post('/connections', { name: 'supplier', ...webdav });
  await ann.send('PUT', `/connections/${id}`, { name: 'partner', ...webdav });
  await ann.post('/connections', { name: 'bank', team: 'ops', ...partner.settings(offline.port) });
  for (const [name, team] of [['media'], ['share', 'ops'], ['inbox'], ['usb']]) {
    mkdirSync(join(disks.root, name));
    await ann.post('/connections', { name, team, type: 'folder', root: join(disks.root, name) });
  }
  await ann.send('PUT', '/account/location', { destination: 'media', folder: 'films' });
}

async function addChannels({ ann, bob, cat, annHook, bobHook, catHook, teamHook }) {
  await ann.post('/channels', { name: 'hook', type: 'webhook', url: annHook.url });
  await ann.post('/channels', {
    name: 'pager',
    team: 'ops',
    type: 'webhook',
    url: teamHook.url,
    events: ['feed.missing'],
  });
  await bob.post('/channels', { name: 'summary', type: 'webhook', url: bobHook.url, events: ['summary.daily'] });
  await cat.post('/channels', { name: 'phone', type: 'webhook', url: catHook.url });
}

async function groupPaths(api) {
  const ids = new Set((await api.get('/transfers?limit=200')).items.flatMap(({ group }) => group ?? []));
  return [...ids].map((id) => `/groups/${id}`);
}

export async function useAndKill(server) {
  const { servers, disks, folders, variables, settings } = await startEnvironment({ isUpgraded: false });
  Object.assign(server.settings, settings, { TOWLINE_DELIVERY_RETRY_DELAYS: '1h' });
  const accounts = {
    ann: await addAccount(server, 'ann', '--admin'),
    bob: await addAccount(server, 'bob'),
    dan: await addAccount(server, 'dan'),
  };
  const world = { server, disks, ...servers, ...accounts, cat: await addAccount(server, 'cat') };
  await server.start();

  const steps = [addTeam, addConnections, addChannels, leaveHistory, leaveSchedules, leaveHandOver, leaveFeeds];
  for (const step of [...steps, leaveGroups, leaveUnfinished]) await step(world);
  const { ann, bob, dan } = accounts;
  await until('the alerts to be sent', async () => (await ann.get('/channels')).items.every(({ waiting }) => !waiting));
  const forAnn = [
    '/teams',
    '/audit?limit=200',
    '/account/location',
    '/files?location=media',
    ...(await groupPaths(ann)),
  ];
  const answers = {
    ann: await recordAnswers(ann, forAnn),
    bob: await recordAnswers(bob, ['/teams']),
    dan: await recordAnswers(dan),
  };
  await server.stop('SIGKILL');
  return { folders, variables, manifest: { ...manifestOf(servers, accounts), ...answers } };
}

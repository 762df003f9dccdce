// Calls every route in the endpoint table as each kind of caller. A new route fails these tests until it has an entry
// in RULES.
import { endpoints } from '@towline/shared';
import { expect, test } from 'vitest';
import { Account, PASSWORD } from '../support/account.ts';
import { FEED, LATER, withTeam } from '../support/team.ts';

/** Appears in the name of everything that the team owns, so that a leak can be detected in a reply. */
const LEAK_MARKER = 'xyzzy';
const ROLES = ['viewer', 'operator', 'manager'];
const LIMITED_TOKEN_ENDPOINTS = [
  ...['queue', 'queueBatch', 'prepare', 'start', 'progress', 'get', 'list', 'history', 'getGroup'],
  ...['session', 'openApi', 'capabilities', 'getDefaultLocation', 'finishSso'],
  ...['finishNextcloudSso', 'createNextcloudToken'],
];

let count = 0;
const uniqueName = () => `${LEAK_MARKER}${++count}`;

/**
 * Returns factories for the objects that the requests in RULES need. Each call creates a new object, because the
 * previous caller may have removed the last one.
 */
function createFactories({ server, ann, bank, site, proper, send, schedule, teamId }) {
  const body = {
    connection: () => ({ ...proper, name: uniqueName(), team: 'ops' }),
    foreign: () => ({ name: uniqueName(), type: 'webdav', url: site.url, username: 'a', password: 'b' }),
    channel: () => ({ name: uniqueName(), type: 'webhook', url: site.url, team: 'ops' }),
    feed: () => ({ ...FEED, name: uniqueName(), team: 'ops' }),
    schedule: () => ({ ...schedule, name: uniqueName(), team: 'ops' }),
    link: () => ({ url: `${site.url}/${uniqueName()}`, destination: 'ops/bank', ...LATER }),
    login: () => ({ site: `http://${uniqueName()}.test`, username: 'a', password: 'b' }),
  };
  const add = (name, given) => async () => ({ id: (await ann.call(name, { body: given() })).id });
  return {
    body,
    teamId,
    site,
    connection: add('addConnection', body.connection),
    channel: add('addChannel', body.channel),
    feed: add('addFeed', body.feed),
    schedule: add('addSchedule', body.schedule),
    login: add('addLogin', body.login),
    token: add('createToken', () => ({ label: uniqueName() })),
    team: add('addTeam', () => ({ name: `other${++count}` })),
    user: () => server.addUser(`user${++count}`),
    waiting: () => send(ann, uniqueName(), LATER),
    async done() {
      const { id } = await send(ann, uniqueName());
      await ann.call('moveToFront', { id });
      return ann.ended(id);
    },
    group: async () => ({
      id: (await ann.call('queueBatch', { body: { transfers: [body.link(), body.link()] } })).group,
    }),
    async file() {
      const path = uniqueName();
      await bank.put(path, 'a');
      return path;
    },
    async trashed() {
      const body = { entries: [{ path: await this.file() }] };
      return { id: (await ann.call('deleteFiles', { query: IN_BANK, body })).trashIds[0] };
    },
  };
}

const IN_BANK = { location: 'bank' };
const withIdOf = (kind, body) => async (make) => ({
  id: (await make[kind]()).id,
  body: typeof body === 'function' ? body(make) : body,
});
const withBody = (kind) => (make) => ({ body: make.body[kind]() });

/**
 * The access rule of each endpoint. A role is the minimum team role required. Callers outside the team get 404. With
 * `named` they get 400, as they would for a name that does not exist.
 * `own` routes are open to every user, and must not touch team data that the user has no right to. `private` routes are
 * called with the id of another user's object.
 */
const RULES = {
  session: ['public'],
  login: ['public', () => ({ body: { name: 'ann', password: PASSWORD } })],
  loginByLink: ['closed', () => ({ body: { token: 'x' } })],
  beginSso: ['closed', () => ({ body: { page: 'http://elsewhere.test/' } })],
  finishSso: ['closed'],
  finishNextcloudSso: ['public'],
  createNextcloudToken: ['closed', () => ({ body: { ticket: 'x' } })],
  setup: ['closed', () => ({ body: { token: 'x', name: 'x', password: PASSWORD } })],
  logout: ['own'],
  openApi: ['own'],
  capabilities: ['own'],

  queue: ['operator named', withBody('link')],
  prepare: ['operator named', withBody('link')],
  queueBatch: ['operator named', (make) => ({ body: { transfers: [make.body.link()] } })],
  send: ['operator named', async (make) => ({ body: { from: 'bank', path: await make.file(), ...LATER } })],
  upload: ['operator named', () => ({ query: { name: uniqueName(), destination: 'bank' }, content: new Blob(['a']) })],
  progress: ['own', async (make) => ({ query: { ids: (await make.waiting()).id } })],
  leave: ['own', async (make) => ({ body: { ids: [(await make.waiting()).id], tab: 'closed' } })],
  dropKept: ['own', async (make) => ({ body: { ids: [(await make.waiting()).id] } })],
  overview: ['own'],
  listKept: ['own'],
  list: ['own'],
  get: ['viewer', withIdOf('waiting')],
  history: ['viewer', withIdOf('waiting')],
  start: ['operator', withIdOf('done')],
  cancel: ['operator', withIdOf('waiting')],
  background: ['operator', withIdOf('waiting')],
  retry: ['operator', withIdOf('waiting', {})],
  again: ['operator', withIdOf('done')],
  pause: ['operator', withIdOf('waiting')],
  resume: ['operator', withIdOf('waiting', LATER)],
  moveToFront: ['operator', withIdOf('waiting')],
  dismiss: ['operator', withIdOf('done')],
  forget: ['manager', withIdOf('done')],
  retryFailed: ['own'],
  clearFinished: ['own'],
  cancelWaiting: ['own'],
  clearHistory: ['own'],

  addGroup: ['operator named', (make) => ({ body: { ...make.body.link(), url: `${make.site.url}/[1-2]` } })],
  previewGroup: ['operator named', async (make) => ({ body: { from: 'bank', include: [await make.file()] } })],
  getGroup: ['viewer', withIdOf('group')],
  listGroupFiles: ['viewer', withIdOf('group')],
  retryGroup: ['operator', withIdOf('group', {})],
  acceptGroup: ['operator', withIdOf('group')],
  cancelGroup: ['operator', withIdOf('group')],
  pauseGroup: ['operator', withIdOf('group')],
  resumeGroup: ['operator', withIdOf('group')],
  backgroundGroup: ['operator', withIdOf('group')],
  dismissGroup: ['operator', withIdOf('group')],

  listFolder: ['operator named', () => ({ query: IN_BANK })],
  folderSizes: ['operator named', () => ({ query: IN_BANK, body: { paths: [''] } })],
  space: ['operator named', () => ({ query: IN_BANK })],
  fileContent: ['operator named', async (make) => ({ query: { ...IN_BANK, path: await make.file() } })],
  makeFolder: ['operator named', () => ({ query: IN_BANK, body: { path: '', name: uniqueName() } })],
  deleteFile: ['manager named', async (make) => ({ query: { ...IN_BANK, path: await make.file() } })],
  deleteFiles: [
    'manager named',
    async (make) => ({ query: IN_BANK, body: { entries: [{ path: await make.file() }] } }),
  ],
  moveFiles: [
    'manager named',
    async (make) => ({ query: IN_BANK, body: { entries: [{ path: await make.file() }], to: 'x' } }),
  ],
  renameFile: [
    'manager named',
    async (make) => ({ query: IN_BANK, body: { path: await make.file(), name: uniqueName() } }),
  ],
  acceptScheduleChange: ['manager', withIdOf('schedule')],
  acceptFolder: ['manager named', () => ({ query: IN_BANK })],
  listTrash: ['operator named', () => ({ query: IN_BANK })],
  restoreFromTrash: ['manager', withIdOf('trashed')],
  deleteFromTrash: ['manager', withIdOf('trashed')],
  emptyTrash: ['manager named', () => ({ body: IN_BANK })],
  checkSavedFile: ['operator', withIdOf('done')],
  savedFile: ['operator', withIdOf('done')],

  changePassword: ['own', () => ({ body: { current: PASSWORD, password: PASSWORD } })],
  getDefaultLocation: ['own'],
  changeDefaultLocation: ['operator named', () => ({ body: { destination: 'bank', folder: '' } })],
  restore: ['own'],
  listSessions: ['own'],
  signOutElsewhere: ['own'],
  listTokens: ['own'],
  createToken: ['own', () => ({ body: { label: 'x' } })],
  revokeToken: ['private', withIdOf('token')],
  listLogins: ['own'],
  addLogin: ['own', () => ({ body: { site: `http://${++count}.test`, username: 'a', password: 'b' } })],
  getLogin: ['private', withIdOf('login')],
  changeLogin: ['private', withIdOf('login', (make) => make.body.login())],
  removeLogin: ['private', withIdOf('login')],

  listUsers: ['admin'],
  addUser: ['admin', () => ({ body: { name: `user${++count}`, password: PASSWORD } })],
  changeUser: ['admin', withIdOf('user', { quotaBytes: 1 })],
  unlinkSso: ['admin', withIdOf('user')],
  unlinkNextcloud: ['admin', withIdOf('user')],
  getNextcloud: ['admin'],
  setNextcloud: ['admin', (make) => ({ body: { address: make.site.url } })],
  testNextcloud: ['admin', (make) => ({ body: { page: make.site.url } })],
  removeNextcloud: ['admin'],
  userDependents: ['admin', withIdOf('user')],
  removeUser: ['admin', withIdOf('user')],
  resumeRestored: ['admin'],
  cancelRestored: ['admin'],
  settings: ['admin'],
  oldestHistory: ['admin'],
  changeSettings: ['admin', () => ({ body: {} })],
  acceptClock: ['admin'],
  metrics: ['admin'],

  listTeams: ['own'],
  addTeam: ['admin', () => ({ body: { name: `other${++count}` } })],
  getTeam: ['viewer or admin', ({ teamId }) => ({ id: teamId })],
  changeTeam: ['admin', withIdOf('team', {})],
  removeTeam: ['admin', withIdOf('team')],
  listNonMembers: ['manager or admin', ({ teamId }) => ({ id: teamId })],
  setMember: [
    'manager or admin',
    async (make) => ({ id: make.teamId, userName: (await make.user()).name, body: { role: 'viewer' } }),
  ],
  removeMember: ['manager or admin', async (make) => ({ id: make.teamId, userName: (await make.user()).name })],
  listAudit: ['manager or admin, else 403', ({ teamId }) => ({ query: { team: teamId } })],

  listConnections: ['own'],
  addConnection: ['manager', (make) => ({ body: { ...make.body.foreign(), team: 'ops' } })],
  testNewConnection: ['own', (make) => ({ body: { ...make.body.foreign(), name: 'x' } })],
  generateKey: ['own', () => ({ body: {} })],
  beginNextcloudSignIn: [
    'manager',
    async (make) => ({ body: { address: make.site.url, connection: (await make.connection()).id } }),
    400,
  ],
  finishNextcloudSignIn: ['own', () => ({ body: { ticket: 'x' } })],
  getConnection: ['viewer', withIdOf('connection')],
  changeConnection: ['manager', withIdOf('connection', (make) => make.body.connection())],
  removeConnection: ['manager', withIdOf('connection')],
  testConnection: ['operator', withIdOf('connection', {})],
  browseConnection: ['operator', withIdOf('connection')],
  makeConnectionFolder: ['operator', withIdOf('connection', { path: 'x' })],

  listSchedules: ['own'],
  addSchedule: ['manager', withBody('schedule')],
  previewSchedule: ['own', () => ({ body: { name: 'x', cron: '0 6 * * *', timezone: 'UTC', url: 'http://a.test/' } })],
  getSchedule: ['viewer', withIdOf('schedule')],
  changeSchedule: ['manager', withIdOf('schedule', (make) => make.body.schedule())],
  removeSchedule: ['manager', withIdOf('schedule')],
  pauseSchedule: ['operator', withIdOf('schedule')],
  resumeSchedule: ['operator', withIdOf('schedule')],
  listRuns: ['viewer', withIdOf('schedule')],
  backfill: ['operator', withIdOf('schedule', { from: '2020-01-01', to: '2020-01-01', dryRun: true })],

  listFeeds: ['own'],
  addFeed: ['manager', withBody('feed')],
  exportFeeds: ['viewer', () => ({ query: { team: 'ops' } })],
  importFeeds: [
    'manager',
    () => ({
      query: { team: 'ops', timezone: 'UTC' },
      content: new Blob([`feed,folder,pattern,due_by\n${uniqueName()},bank:in,*,06:00\n`]),
    }),
  ],
  getFeed: ['viewer', withIdOf('feed')],
  changeFeed: ['manager', withIdOf('feed', (make) => make.body.feed())],
  removeFeed: ['manager', withIdOf('feed')],
  pauseFeed: ['operator', withIdOf('feed', () => ({ until: new Date(Date.now() + 9e6).toISOString() }))],
  resumeFeed: ['operator', withIdOf('feed')],
  acknowledgeFeed: ['operator', withIdOf('feed', {})],
  listFeedSchedules: ['viewer', withIdOf('feed')],
  listArrivals: ['viewer', withIdOf('feed')],

  listChannels: ['own'],
  addChannel: ['manager', withBody('channel')],
  getChannel: ['viewer', withIdOf('channel')],
  changeChannel: ['manager', withIdOf('channel', () => ({ name: uniqueName() }))],
  removeChannel: ['manager', withIdOf('channel')],
  testChannel: ['operator', withIdOf('channel')],
  listAlerts: ['own'],
  markAlertsSeen: ['own'],
  status: ['own'],
};

function expectedOutcome(name, rule, caller) {
  if (caller === 'limited' && !LIMITED_TOKEN_ENDPOINTS.includes(name)) return 403;
  if (rule === 'closed') return 'closed';
  if (rule === 'public') return 'allowed';
  if (caller === 'nobody') return 401;
  if (rule === 'own' || (caller === 'admin' && rule.includes('admin'))) return 'allowed';
  if (rule === 'admin') return 403;
  if (rule === 'private') return 404;
  // Of the team's transfers, a limited token sees only those that its own user sent.
  if (caller === 'limited') return rule.includes('named') ? 'allowed' : 404;
  if (ROLES.includes(caller)) return ROLES.indexOf(caller) >= ROLES.indexOf(rule.split(' ')[0]) ? 'allowed' : 403;
  return rule.includes('named') ? 400 : rule.includes('403') ? 403 : 404;
}

test('every route has an access rule', () => {
  expect(Object.keys(RULES).sort()).toEqual(Object.keys(endpoints).sort());
});

test('every route allows or refuses each kind of caller according to its access rule', {
  timeout: 240_000,
}, async () => {
  const world = await withTeam({ viewer: 'viewer', operator: 'operator', manager: 'manager', outsider: null });
  const { server, ann, operator } = world;
  const [make, admin] = [createFactories(world), await server.addUser('root', { admin: true })];
  await operator.call('changeDefaultLocation', { body: { destination: 'bank', folder: '' } });
  const { token } = await operator.call('createToken', { body: { label: 'extension', scope: 'downloads' } });
  const { viewer, manager, outsider } = world;
  const callers = { nobody: new Account(server, outsider, undefined), outsider, admin, viewer, operator, manager };
  callers.limited = new Account(server, operator, token);
  const watched = [await make.waiting(), await make.done()];

  const [answers, expected] = [[], []];
  for (const [name, [rule, request = () => ({}), whenAllowed]] of Object.entries(RULES))
    for (const [kind, user] of Object.entries(callers)) {
      const input = await request(make);
      const caller = name === 'logout' && !['nobody', 'limited'].includes(kind) ? await server.signIn(user) : user;
      const { method } = endpoints[name];
      const reply = await fetch(caller.api.url(name, input), {
        method,
        headers: {
          ...(caller.token && { authorization: `Bearer ${caller.token}` }),
          ...(input.body && { 'content-type': 'application/json' }),
        },
        body: input.body ? JSON.stringify(input.body) : input.content,
      });
      const [{ status }, text, wanted] = [reply, await reply.text(), expectedOutcome(name, rule, kind)];
      const isAllowed = reply.ok || status === 409 || status === whenAllowed;
      const answer =
        wanted === 'closed' && status >= 400 && status < 500
          ? 'closed'
          : wanted === 'allowed' && isAllowed
            ? 'allowed'
            : status;
      const isStranger = ['nobody', 'outsider'].includes(kind) || (kind === 'admin' && !rule.includes('admin'));
      answers.push(`${name} as ${kind}: ${answer}${isStranger && text.includes(LEAK_MARKER) ? ', with a leak' : ''}`);
      expected.push(`${name} as ${kind}: ${wanted}`);
    }
  expect(answers.filter((answer, index) => answer !== expected[index])).toEqual([]);
  expect(await Promise.all(watched.map(async ({ id }) => (await ann.get(id)).status))).toEqual(['queued', 'done']);
});

// Every route of the table of endpoints, as each kind of caller. A new route fails here until it has a rule.
import { endpoints } from '@towline/shared';
import { expect, test } from 'vitest';
import { Account, PASSWORD } from '../support/account.ts';
import { FEED, LATER, withTeam } from '../support/team.ts';

/** In the name of everything that is the team's, so that a leak shows. */
const MARK = 'xyzzy';
const ROLES = ['viewer', 'operator', 'manager'];
const FOR_LIMITED_TOKENS = [
  ...['queue', 'queueBatch', 'prepare', 'start', 'progress', 'get', 'list', 'history', 'getGroup'],
  ...['session', 'openApi', 'capabilities', 'getDefaultLocation', 'finishSso'],
];

let count = 0;
const fresh = () => `${MARK}${++count}`;

/** What the rules' requests are made of. Each call makes a thing anew, since the last caller may have removed it. */
function thingsOf({ server, ann, bank, site, proper, send, schedule, teamId }) {
  const body = {
    connection: () => ({ ...proper, name: fresh(), team: 'ops' }),
    foreign: () => ({ name: fresh(), type: 'webdav', url: site.url, username: 'a', password: 'b' }),
    channel: () => ({ name: fresh(), type: 'webhook', url: site.url, team: 'ops' }),
    feed: () => ({ ...FEED, name: fresh(), team: 'ops' }),
    schedule: () => ({ ...schedule, name: fresh(), team: 'ops' }),
    link: () => ({ url: `${site.url}/${fresh()}`, destination: 'ops/bank', ...LATER }),
    login: () => ({ site: `http://${fresh()}.test`, username: 'a', password: 'b' }),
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
    token: add('createToken', () => ({ label: fresh() })),
    team: add('addTeam', () => ({ name: `other${++count}` })),
    user: () => server.addUser(`user${++count}`),
    waiting: () => send(ann, fresh(), LATER),
    async done() {
      const { id } = await send(ann, fresh());
      await ann.call('moveToFront', { id });
      return ann.ended(id);
    },
    group: async () => ({
      id: (await ann.call('queueBatch', { body: { transfers: [body.link(), body.link()] } })).group,
    }),
    async file() {
      const path = fresh();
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
const of = (kind, body) => async (make) => ({
  id: (await make[kind]()).id,
  body: typeof body === 'function' ? body(make) : body,
});
const withBody = (kind) => (make) => ({ body: make.body[kind]() });

/**
 * A role is the least that is needed, and anyone else gets 404, or with `named` 400, as for a name that does not exist.
 * `own` is for any user, and touches nothing of a team's that they may not. `private` is asked for with another user's id.
 */
const RULES = {
  session: ['public'],
  login: ['public', () => ({ body: { name: 'ann', password: PASSWORD } })],
  loginByLink: ['closed', () => ({ body: { token: 'x' } })],
  beginSso: ['closed', () => ({ body: { page: 'http://elsewhere.test/' } })],
  finishSso: ['closed'],
  setup: ['closed', () => ({ body: { token: 'x', name: 'x', password: PASSWORD } })],
  logout: ['own'],
  openApi: ['own'],
  capabilities: ['own'],

  queue: ['operator named', withBody('link')],
  prepare: ['operator named', withBody('link')],
  queueBatch: ['operator named', (make) => ({ body: { transfers: [make.body.link()] } })],
  send: ['operator named', async (make) => ({ body: { from: 'bank', path: await make.file(), ...LATER } })],
  upload: ['operator named', () => ({ query: { name: fresh(), destination: 'bank' }, content: new Blob(['a']) })],
  progress: ['own', async (make) => ({ query: { ids: (await make.waiting()).id } })],
  leave: ['own', async (make) => ({ body: { ids: [(await make.waiting()).id], tab: 'closed' } })],
  dropKept: ['own', async (make) => ({ body: { ids: [(await make.waiting()).id] } })],
  overview: ['own'],
  listKept: ['own'],
  list: ['own'],
  get: ['viewer', of('waiting')],
  history: ['viewer', of('waiting')],
  start: ['operator', of('done')],
  cancel: ['operator', of('waiting')],
  background: ['operator', of('waiting')],
  retry: ['operator', of('waiting', {})],
  again: ['operator', of('done')],
  pause: ['operator', of('waiting')],
  resume: ['operator', of('waiting', LATER)],
  moveToFront: ['operator', of('waiting')],
  dismiss: ['operator', of('done')],
  forget: ['manager', of('done')],
  retryFailed: ['own'],
  clearFinished: ['own'],
  cancelWaiting: ['own'],
  clearHistory: ['own'],

  addGroup: ['operator named', (make) => ({ body: { ...make.body.link(), url: `${make.site.url}/[1-2]` } })],
  previewGroup: ['operator named', async (make) => ({ body: { from: 'bank', include: [await make.file()] } })],
  getGroup: ['viewer', of('group')],
  listGroupFiles: ['viewer', of('group')],
  retryGroup: ['operator', of('group', {})],
  acceptGroup: ['operator', of('group')],
  cancelGroup: ['operator', of('group')],
  pauseGroup: ['operator', of('group')],
  resumeGroup: ['operator', of('group')],
  backgroundGroup: ['operator', of('group')],
  dismissGroup: ['operator', of('group')],

  listFolder: ['operator named', () => ({ query: IN_BANK })],
  space: ['operator named', () => ({ query: IN_BANK })],
  fileContent: ['operator named', async (make) => ({ query: { ...IN_BANK, path: await make.file() } })],
  makeFolder: ['operator named', () => ({ query: IN_BANK, body: { path: '', name: fresh() } })],
  deleteFile: ['manager named', async (make) => ({ query: { ...IN_BANK, path: await make.file() } })],
  deleteFiles: [
    'manager named',
    async (make) => ({ query: IN_BANK, body: { entries: [{ path: await make.file() }] } }),
  ],
  moveFiles: [
    'manager named',
    async (make) => ({ query: IN_BANK, body: { entries: [{ path: await make.file() }], to: 'x' } }),
  ],
  renameFile: ['manager named', async (make) => ({ query: IN_BANK, body: { path: await make.file(), name: fresh() } })],
  acceptScheduleChange: ['manager', of('schedule')],
  acceptFolder: ['manager named', () => ({ query: IN_BANK })],
  listTrash: ['operator named', () => ({ query: IN_BANK })],
  restoreFromTrash: ['manager', of('trashed')],
  deleteFromTrash: ['manager', of('trashed')],
  emptyTrash: ['manager named', () => ({ body: IN_BANK })],
  checkSavedFile: ['operator', of('done')],
  savedFile: ['operator', of('done')],

  changePassword: ['own', () => ({ body: { current: PASSWORD, password: PASSWORD } })],
  getDefaultLocation: ['own'],
  changeDefaultLocation: ['operator named', () => ({ body: { destination: 'bank', folder: '' } })],
  restore: ['own'],
  listSessions: ['own'],
  signOutElsewhere: ['own'],
  listTokens: ['own'],
  createToken: ['own', () => ({ body: { label: 'x' } })],
  revokeToken: ['private', of('token')],
  listLogins: ['own'],
  addLogin: ['own', () => ({ body: { site: `http://${++count}.test`, username: 'a', password: 'b' } })],
  getLogin: ['private', of('login')],
  changeLogin: ['private', of('login', (make) => make.body.login())],
  removeLogin: ['private', of('login')],

  listUsers: ['admin'],
  addUser: ['admin', () => ({ body: { name: `user${++count}`, password: PASSWORD } })],
  changeUser: ['admin', of('user', { quotaBytes: 1 })],
  unlinkSso: ['admin', of('user')],
  userDependents: ['admin', of('user')],
  removeUser: ['admin', of('user')],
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
  changeTeam: ['admin', of('team', {})],
  removeTeam: ['admin', of('team')],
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
  getConnection: ['viewer', of('connection')],
  changeConnection: ['manager', of('connection', (make) => make.body.connection())],
  removeConnection: ['manager', of('connection')],
  testConnection: ['operator', of('connection', {})],
  browseConnection: ['operator', of('connection')],
  makeConnectionFolder: ['operator', of('connection', { path: 'x' })],

  listSchedules: ['own'],
  addSchedule: ['manager', withBody('schedule')],
  previewSchedule: ['own', () => ({ body: { name: 'x', cron: '0 6 * * *', timezone: 'UTC', url: 'http://a.test/' } })],
  getSchedule: ['viewer', of('schedule')],
  changeSchedule: ['manager', of('schedule', (make) => make.body.schedule())],
  removeSchedule: ['manager', of('schedule')],
  pauseSchedule: ['operator', of('schedule')],
  resumeSchedule: ['operator', of('schedule')],
  listRuns: ['viewer', of('schedule')],
  backfill: ['operator', of('schedule', { from: '2020-01-01', to: '2020-01-01', dryRun: true })],

  listFeeds: ['own'],
  addFeed: ['manager', withBody('feed')],
  exportFeeds: ['viewer', () => ({ query: { team: 'ops' } })],
  importFeeds: [
    'manager',
    () => ({
      query: { team: 'ops', timezone: 'UTC' },
      content: new Blob([`feed,folder,pattern,due_by\n${fresh()},bank:in,*,06:00\n`]),
    }),
  ],
  getFeed: ['viewer', of('feed')],
  changeFeed: ['manager', of('feed', (make) => make.body.feed())],
  removeFeed: ['manager', of('feed')],
  pauseFeed: ['operator', of('feed', () => ({ until: new Date(Date.now() + 9e6).toISOString() }))],
  resumeFeed: ['operator', of('feed')],
  acknowledgeFeed: ['operator', of('feed', {})],
  listArrivals: ['viewer', of('feed')],

  listChannels: ['own'],
  addChannel: ['manager', withBody('channel')],
  getChannel: ['viewer', of('channel')],
  changeChannel: ['manager', of('channel', () => ({ name: fresh() }))],
  removeChannel: ['manager', of('channel')],
  testChannel: ['operator', of('channel')],
  listAlerts: ['own'],
  markAlertsSeen: ['own'],
  status: ['own'],
};

function expectedFor(name, rule, caller) {
  if (caller === 'limited' && !FOR_LIMITED_TOKENS.includes(name)) return 403;
  if (rule === 'closed') return 'closed';
  if (rule === 'public') return 'allowed';
  if (caller === 'nobody') return 401;
  if (rule === 'own' || (caller === 'admin' && rule.includes('admin'))) return 'allowed';
  if (rule === 'admin') return 403;
  if (rule === 'private') return 404;
  // Of the team's transfers, it sees only those that its user has sent.
  if (caller === 'limited') return rule.includes('named') ? 'allowed' : 404;
  if (ROLES.includes(caller)) return ROLES.indexOf(caller) >= ROLES.indexOf(rule.split(' ')[0]) ? 'allowed' : 403;
  return rule.includes('named') ? 400 : rule.includes('403') ? 403 : 404;
}

test('every route has a rule', () => {
  expect(Object.keys(RULES).sort()).toEqual(Object.keys(endpoints).sort());
});

test('every route answers each kind of caller as its rule says', { timeout: 240_000 }, async () => {
  const world = await withTeam({ viewer: 'viewer', operator: 'operator', manager: 'manager', outsider: null });
  const { server, ann, operator } = world;
  const [make, admin] = [thingsOf(world), await server.addUser('root', { admin: true })];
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
      const [{ status }, text, wanted] = [reply, await reply.text(), expectedFor(name, rule, kind)];
      const isAllowed = reply.ok || status === 409 || status === whenAllowed;
      const answer =
        wanted === 'closed' && status >= 400 && status < 500
          ? 'closed'
          : wanted === 'allowed' && isAllowed
            ? 'allowed'
            : status;
      const isStranger = ['nobody', 'outsider'].includes(kind) || (kind === 'admin' && !rule.includes('admin'));
      answers.push(`${name} as ${kind}: ${answer}${isStranger && text.includes(MARK) ? ', with a leak' : ''}`);
      expected.push(`${name} as ${kind}: ${wanted}`);
    }
  expect(answers.filter((answer, index) => answer !== expected[index])).toEqual([]);
  expect(await Promise.all(watched.map(async ({ id }) => (await ann.get(id)).status))).toEqual(['queued', 'done']);
});

import { expect, test } from 'vitest';
import { PASSWORD } from '../support/account.ts';
import { FEED, withTeam } from '../support/team.ts';

const auditLinesOf = async (user, query) =>
  (await user.call('listAudit', { query })).items
    .map(({ actor, kind, action, subject }) => `${actor} ${kind}.${action} ${subject}`.trim())
    .reverse();

test('actions are recorded in the audit trail and the log with actor, time and origin, and without secrets', async () => {
  const { server, ann, bob, bankId, proper, site, deliver, schedule } = await withTeam(
    { bob: 'manager' },
    { kind: 'webdav' },
  );
  const since = (await ann.call('listAudit')).items[0].id;
  const secrets = ['hunter2', 'k3y', 'c00kie', PASSWORD];
  for (const [name, password] of [
    ['bob', 'hunter2'],
    ['hunter2', 'x'],
    ['bob', PASSWORD],
  ])
    await fetch(`${server.url}api/session`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ name, password }),
    });
  const token = await bob.call('createToken', { body: { label: 'script' } });
  await bob.call('revokeToken', token);
  const { id: catId } = await ann.call('addUser', { body: { name: 'cat', password: PASSWORD } });
  await ann.call('changeUser', { id: catId, body: { admin: true, password: 'hunter2 hunter2' } });
  await ann.call('removeUser', { id: catId });
  await deliver(bob, 'a', { businessKey: '7' });
  await deliver(bob, 'b', { businessKey: '7', resend: true });
  const channel = await bob.call('addChannel', {
    body: { name: 'hook', type: 'webhook', url: `${site.url}/k3y`, team: 'ops' },
  });
  await bob.call('changeChannel', { id: channel.id, body: { url: `${site.url}/k3y2`, secret: 'hunter2' } });
  const nightly = await bob.call('addSchedule', { body: { ...schedule, url: `${site.url}/a?k3y`, team: 'ops' } });
  await bob.call('changeSchedule', {
    id: nightly.id,
    body: { ...schedule, url: `${site.url}/b?k3y`, headers: { Cookie: 'c00kie' } },
  });
  await bob.call('pauseSchedule', nightly);
  await bob.call('removeSchedule', nightly);
  const feed = await bob.call('addFeed', { body: { ...FEED, team: 'ops' } });
  for (const _time of [1, 2]) await bob.call('changeFeed', { id: feed.id, body: { ...FEED, grace: '1h' } });
  await expect(bob.call('removeConnection', { id: bankId })).rejects.toThrow('is used');
  await bob.call('removeFeed', feed);
  await bob.call('removeChannel', channel);
  await bob.call('changeConnection', { id: bankId, body: { ...proper, name: 'dav', password: 'hunter2' } });
  await bob.call('removeConnection', { id: bankId });

  const entries = (await ann.call('listAudit')).items.filter(({ id }) => Number(id) > since).reverse();
  expect(
    entries.map(({ actor, kind, action, subject, detail }) => `${actor} ${kind}.${action} ${subject}: ${detail}`),
  ).toEqual([
    'null session.refused bob: Wrong password.',
    'null session.refused : No such account.',
    'bob session.signed_in bob: ',
    'bob token.added bob: script (all)',
    'bob token.removed bob: script',
    'ann user.added cat: ',
    'ann user.changed cat: admin: false to true, password',
    'ann user.removed cat: ',
    expect.stringMatching(/^bob ledger.overridden bank: b, transfer \w+, key 7$/),
    `bob channel.added hook: webhook ${site.host}`,
    'bob channel.changed hook: url, secret',
    `bob schedule.added nightly: ${site.url}`,
    'bob schedule.changed nightly: url, headers',
    'bob schedule.paused nightly: ',
    'bob schedule.removed nightly: ',
    'bob feed.added rates: ',
    'bob feed.changed rates: grace: "0s" to "1h"',
    'bob feed.removed rates: ',
    'bob channel.removed hook: ',
    'bob connection.changed dav: name: "bank" to "dav", password',
    'bob connection.removed dav: ',
  ]);
  expect([entries[0], entries.at(-1)]).toMatchObject([
    { via: 'browser', address: '127.0.0.1', team: null },
    { via: 'token', address: '127.0.0.1', team: 'ops' },
  ]);
  const logged = () => server.events.filter(({ event, id }) => event === 'audit' && Number(id) > since);
  await expect.poll(logged).toMatchObject(entries);
  expect([...secrets, token.token].filter((secret) => JSON.stringify([entries, logged()]).includes(secret))).toEqual(
    [],
  );
});

test("a manager reads only their teams' audit entries, and the audit trail supports paging and filters", async () => {
  const { ann, bob, proper, setRole } = await withTeam({ bob: 'manager' });
  await ann.call('addConnection', { body: { ...proper, name: 'private' } });
  expect(await auditLinesOf(bob)).toEqual([
    'ann team.added ops',
    'ann team.member_added ops',
    'ann team.member_added ops',
    'ann connection.added bank',
  ]);
  const { next } = await bob.call('listAudit', { query: { limit: 3 } });
  expect(await auditLinesOf(bob, { cursor: next })).toEqual(['ann team.added ops']);
  expect(await auditLinesOf(ann, { kind: 'connection', actor: 'ANN', subject: 'Private' })).toEqual([
    'ann connection.added private',
  ]);
  expect([
    await auditLinesOf(ann, { before: '2020-01-01T00:00:00Z' }),
    await auditLinesOf(ann, { since: '2999-01-01T00:00:00Z' }),
  ]).toEqual([[], []]);
  await setRole('bob', 'operator');
  await expect(auditLinesOf(bob)).rejects.toThrow('Only admins and team managers');
});

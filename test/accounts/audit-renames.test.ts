import { expect, test } from 'vitest';
import { linkAuditEntries } from '../../server/src/db/migrations/015-audit-subjects.ts';
import { FEED, withTeam } from '../support/team.ts';

const auditActionsOf = async (user, subject, query) =>
  (await user.call('listAudit', { query: { subject, ...query } })).items
    .map(({ action, subject }) => `${action} ${subject}`)
    .reverse();

/**
 * Clears the subject ids of audit entries, because earlier releases stored only names. Then links the entries again, as
 * the upgrade does.
 */
function relink(server) {
  return server.withDatabase((database) =>
    database.write(async (sql) => {
      await sql.updateTable('audit').set({ subject_id: null }).where('kind', '!=', 'team').execute();
      for (const kind of ['connection', 'channel', 'feed', 'schedule']) await linkAuditEntries(sql, kind);
    }),
  );
}

test.each(['new', 'upgraded'])(
  '%s audit entries are found under every name that their subject has had',
  async (age) => {
    const { server, ann, teamId, bankId, proper, site, schedule, deliver } = await withTeam();
    const channel = await ann.call('addChannel', { body: { name: 'hook', type: 'webhook', url: site.url } });
    const feed = await ann.call('addFeed', { body: FEED });
    const nightly = await ann.call('addSchedule', { body: schedule });
    await deliver(ann, 'a', { businessKey: '7', resend: true });
    await ann.call('changeFeed', { id: feed.id, body: { ...FEED, name: 'the "prices"' } });
    await ann.call('removeFeed', feed);
    await ann.call('addFeed', { body: { ...FEED, name: 'the "prices"' } });
    await ann.call('changeSchedule', { id: nightly.id, body: { ...schedule, name: 'daily' } });
    await ann.call('changeConnection', { id: bankId, body: { ...proper, name: 'partner' } });
    await ann.call('changeTeam', { id: teamId, body: { name: 'pay' } });
    await ann.call('changeChannel', {
      id: channel.id,
      body: { name: 'pager', team: 'pay' },
      query: { leaveUnheard: 'true' },
    });
    if (age === 'upgraded') await relink(server);
    await ann.call('changeChannel', { id: channel.id, body: { name: 'bell' } });

    for (const name of ['hook', 'pager', 'Bell'])
      expect(await auditActionsOf(ann, name)).toEqual(['added hook', 'moved pager', 'changed pager', 'changed bell']);
    expect(await auditActionsOf(ann, 'rates')).toEqual(['added rates', 'changed the "prices"', 'removed the "prices"']);
    expect(await auditActionsOf(ann, 'daily')).toEqual(['added nightly', 'changed daily']);
    expect(await auditActionsOf(ann, 'partner')).toEqual(['added bank', 'overridden bank', 'changed partner']);
    expect(await auditActionsOf(ann, 'pay', { team: 'PAY' })).toEqual(['added ops', 'member_added ops', 'changed pay']);
  },
);

test.each(['new', 'upgraded'])(
  '%s audit entries follow a channel to its new owner, and are not mixed with those of another channel of the same name',
  async (age) => {
    const { server, ann, bob, site } = await withTeam({ bob: 'viewer' });
    const add = (user) => user.call('addChannel', { body: { name: 'hook', type: 'webhook', url: site.url } });
    await add(bob);
    const own = await add(ann);
    await ann.call('removeUser', { id: bob.id, query: { handToUser: 'ann' } });
    await ann.call('changeChannel', { id: own.id, body: { name: 'pager' } });
    if (age === 'upgraded') await relink(server);
    expect([await auditActionsOf(ann, 'hook (bob)'), await auditActionsOf(ann, 'pager')]).toEqual([
      ['added hook', 'moved hook (bob)'],
      ['added hook', 'changed pager'],
    ]);
  },
);

test('a manager cannot find audit entries by a name that a channel had before it moved to the team', async () => {
  const { ann, bob, site } = await withTeam({ bob: 'manager' });
  const { id } = await ann.call('addChannel', { body: { name: 'private', type: 'webhook', url: site.url } });
  await ann.call('changeChannel', { id, body: { name: 'pager' } });
  await ann.call('changeChannel', { id, body: { team: 'ops' } });
  expect([await auditActionsOf(bob, 'private'), await auditActionsOf(bob, 'pager')]).toEqual([[], ['moved pager']]);
});

import { expect, test } from 'vitest';
import { withPartner } from '../support/partner-setup.ts';
import { startRedis } from '../support/redis.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { openSocket } from '../support/socket.ts';
import { LATER, withTeam } from '../support/team.ts';
import { startInProcess } from '../support/towline.ts';

const silentSite = () => startSite(() => {});
const reasonOf = async (user, { id }) => (await user.get(id)).waitingFor?.reason;

test('a transfer reports that it waits to be started, for its start time, for a retry or to be resumed', async () => {
  const { ann } = await startInProcess({ TOWLINE_RETRY_DELAYS: '1h', TOWLINE_REDIS_URL: (await startRedis()).url });
  const site = await startSite((visit) => visit.reply(503));
  const prepared = await ann.call('prepare', { body: { url: site.url } });
  const [later, paused, failing] = [
    await ann.queue(site.url, LATER),
    await ann.queue(site.url, LATER),
    await ann.queue(site.url),
  ];
  await ann.call('pause', { id: paused.id });
  await ann.when(failing.id, ({ nextAttemptAt }) => nextAttemptAt);
  const reasons = await Promise.all([prepared, later, paused, failing].map((transfer) => reasonOf(ann, transfer)));
  expect(reasons).toEqual(['start', 'start_time', 'resume', 'retry']);
  expect((await ann.call('cancel', { id: later.id })).waitingFor).toBe(null);
});

test('a download reports that it waits for the site limit or the node limit', async () => {
  const { ann } = await startInProcess({ TOWLINE_MAX_BACKGROUND: '2', TOWLINE_MAX_PER_SITE: '1' });
  const sites = [await silentSite(), await silentSite(), await silentSite()];
  for (const index of [0, 0, 1, 2]) await ann.queue(sites[index].url);
  await until('two downloads', () => sites[1].visits.length === 1);
  const { items } = await ann.call('list', { query: { status: 'queued' } });
  expect(items.map(({ waitingFor }) => waitingFor.reason)).toEqual(['node_limit', 'site_limit']);
});

test('files of an immediate group wait for the group, and an idle group reports the wait reason of its next file', async () => {
  const { ann } = await startInProcess({ TOWLINE_REDIS_URL: (await startRedis()).url });
  const site = await silentSite();
  const { items, group } = await ann.call('queueBatch', {
    body: { transfers: Array(5).fill({ url: site.url }), now: true },
  });
  await until('four downloads', () => site.visits.length === 4);
  expect([await reasonOf(ann, items[4]), (await ann.group(group)).waitingFor]).toEqual(['group', null]);
  const later = await ann.call('queueBatch', { body: { transfers: Array(2).fill({ url: site.url, ...LATER }) } });
  expect((await ann.group(later.group)).waitingFor.reason).toBe('start_time');
});

test('every endpoint that returns a delivery names the connection that is on hold', async () => {
  const { server, ann, queue } = await withPartner('webdav', { connection: ({ wrongLogin }) => wrongLogin });
  await ann.ended((await queue('first.pdf')).id);
  const { received } = await openSocket(server, { authorization: `Bearer ${ann.token}` });
  const { id } = await ann.when((await queue('second.pdf')).id, ({ phase }) => phase === 'delivering');
  const waitingFor = { reason: 'connection_held', connection: 'partner', transfer: null };
  const replies = [
    await ann.call('list', { query: {} }),
    await ann.call('overview'),
    await ann.call('progress', { query: { ids: id } }),
  ];
  for (const { items } of replies) expect(items.find((item) => item.id === id).waitingFor).toEqual(waitingFor);
  await expect.poll(() => received.at(-1)?.waitingFor).toEqual(waitingFor);
});

test("the wait reason does not name a colleague's delivery that the token may not see", async () => {
  const { server, ann, bob, send } = await withTeam({ bob: 'operator' }, { kind: 'webdav' });
  const first = await send(ann, 'slow.pdf');
  const { id } = await send(bob, 'second.pdf');
  await bob.when(id, ({ waitingFor }) => waitingFor?.transfer?.id === first.id);
  const { token } = await bob.call('createToken', { body: { label: 'phone', scope: 'downloads' } });
  const limited = Object.assign(bob.at(server), { token });
  expect((await limited.get(id)).waitingFor).toEqual({
    reason: 'earlier_delivery',
    connection: 'bank',
    transfer: null,
  });
});

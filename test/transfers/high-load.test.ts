import { expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../support/bytes.ts';
import { startRedis } from '../support/redis.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

test('with hundreds of slow downloads whose sockets pause between reads, every file arrives intact and a socket can be reused', async () => {
  const { ann } = await startInProcess({ TOWLINE_MAX_BACKGROUND: '300', TOWLINE_MAX_PER_SITE: '300' });
  const [small, large, held] = [noise(24 * KiB), noise(8 * MiB), []];
  const site = await startSite((visit) => {
    if (visit.path === '/large') return visit.file(large);
    if (visit.path.startsWith('/held')) return held.push(visit);
    return visit.file(small, { rate: 12 * KiB, chunked: visit.path.endsWith('0') });
  });
  const queueAll = (count, stem) =>
    ann.call('queueBatch', {
      body: { transfers: Array.from({ length: count }, (_, n) => ({ url: `${site.url}/${stem}${n}` })) },
    });
  await queueAll(260, 'held');
  await expect.poll(() => held.length).toBe(260);
  const { group } = await queueAll(60, 'slow');
  expect(await ann.groupEnded(group, { seconds: 40 })).toMatchObject({ status: 'done' });
  expect(await ann.download(`${site.url}/large`)).toMatchObject({ attempts: 1, sha256: hashOf(large) });
  const { items } = await ann.call('listGroupFiles', { id: group });
  expect(new Set(items.map(({ attempts, sha256 }) => `${attempts} ${sha256}`))).toEqual(
    new Set([`1 ${hashOf(small)}`]),
  );
});

test('a poll served from memory shows changes immediately, shows other users nothing, and refuses a revoked token', async () => {
  const { server, ann } = await startInProcess({ TOWLINE_REDIS_URL: (await startRedis()).url });
  const site = await startSite((visit) => visit.file(noise(MiB), { fault: { at: 2000, kind: 'stall' } }));
  const [id, bob] = [await ann.startNow(`${site.url}/a`), await server.addUser('bob')];
  await ann.when(id, ({ bytes }) => bytes > 0);
  const { id: tokenId, token } = await ann.call('createToken', { body: { label: 'tab' } });
  const poll = (user, headers) => user.fetch(`/transfers/progress?ids=${id}`, { headers });
  const items = async (...call) => (await (await poll(...call)).json()).items;
  const tab = { authorization: `Bearer ${token}` };
  const replies = await Promise.all([items(ann, tab), items(bob), items(ann), items(ann, tab), items(bob)]);
  expect(replies.map((some) => some[0]?.mode)).toEqual(['immediate', undefined, 'immediate', 'immediate', undefined]);
  expect((await poll(ann)).headers.get('cache-control')).toBe('no-store');

  await ann.call('revokeToken', { id: tokenId });
  expect((await poll(ann, tab)).status).toBe(401);
  await ann.call('background', { id });
  expect((await items(ann))[0].mode).toBe('background');
  await ann.call('cancel', { id });
  expect(endOf((await items(ann))[0])).toBe('cancelled user');
});

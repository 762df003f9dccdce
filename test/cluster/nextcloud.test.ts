import { ApiClient } from '@towline/shared';
import { expect, test } from 'vitest';
import { startWithNextcloud } from '../support/nextcloud-host.ts';

test('two nodes accept a ticket once, create one account, and share tokens and settings', async () => {
  const { server, root, ticketFor, exchange } = await startWithNextcloud();
  const nodes = [server, await server.sibling().start()];
  const tickets = [await ticketFor('ann', true), await ticketFor('ann', true)];
  const attempts = tickets.flatMap((ticket) => nodes.map((node) => exchange(ticket, { node }).catch(() => null)));
  const tokens = (await Promise.all(attempts)).flatMap((access) => access?.token ?? []);
  expect(tokens).toHaveLength(2);
  expect((await root.call('listUsers')).items.map(({ name }) => name)).toEqual(['ann', 'root']);

  const clients = nodes.map(({ url }) => new ApiClient(url, tokens[0]));
  for (const client of clients) expect((await client.call('overview')).items).toEqual([]);
  await root.call('removeNextcloud');
  for (const client of clients) await expect(client.call('overview')).rejects.toMatchObject({ code: 'unauthorized' });
});

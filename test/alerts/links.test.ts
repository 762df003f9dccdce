import { expect, test } from 'vitest';
import { at, DAILY, startAt } from '../scenarios/setup.ts';
import { startHook, startMailServer } from '../support/inbox.ts';
import { startSite } from '../support/site.ts';

const PUBLIC = { TOWLINE_PUBLIC_URL: 'https://example.com/towline' };
const PAGE = 'https://example.com/towline/#/';

const addFeed = (ann, name) =>
  ann.call('addFeed', { body: { name, folder: 'in', pattern: '*.csv', owner: 'Finance', ...DAILY } });

test("an alarm links to its expected file's page on every type of channel", async () => {
  const { ann, channel, skipTo, rest } = await startAt(at(1, '00:30'), PUBLIC);
  const [webhook, slack, ntfy] = [await channel('hook'), await startHook(), await startHook()];
  const inbox = await startMailServer();
  await ann.call('addChannel', { body: { name: 'slack', type: 'slack', url: slack.url } });
  await ann.call('addChannel', { body: { name: 'ntfy', type: 'ntfy', url: ntfy.url } });
  await ann.call('addChannel', { body: { name: 'mail', ...inbox.channel, events: ['feed.missing'] } });
  const { id } = await addFeed(ann, 'sales');
  await skipTo(at(1, '07:00'));
  await rest();

  const link = `${PAGE}expected-files/${id}`;
  expect(webhook.messages()).toMatchObject([{ type: 'feed.missing', url: link }]);
  expect(slack.messages()[0].text.split('\n').at(-1)).toBe(link);
  expect(ntfy.posts[0].headers.click).toBe(link);
  expect(inbox.mails[0].text.trim().split('\n').at(-1)).toBe(link);
});

test('a failed schedule links to its page, and other messages link to the list of alerts', async () => {
  const { ann, channel, skipTo, rest } = await startAt(at(1, '00:30'), PUBLIC);
  const hook = await channel('hook');
  const site = await startSite((visit) => visit.reply(400));
  await ann.call('testChannel', { id: hook.id });
  await ann.download(`${site.url}/single.csv`);
  await rest();
  const { id } = await ann.call('addSchedule', { body: { name: 'nightly', url: `${site.url}/a.csv`, ...DAILY } });
  for (const name of ['a', 'b', 'c', 'd']) await addFeed(ann, name);
  await skipTo(at(1, '06:10'));
  await rest();

  expect(
    hook
      .messages()
      .map(({ title, url }) => `${title.replace(/(?<=missing: ).*/, 'NAMES')} ${url}`)
      .sort(),
  ).toEqual([
    `4 expected files missing: NAMES ${PAGE}status/alerts`,
    `Towline test message ${PAGE}status/alerts`,
    `Transfer failed: a.csv ${PAGE}schedules/${id}`,
    `Transfer failed: single.csv ${PAGE}status/alerts`,
  ]);
});

test.for([
  [undefined, undefined],
  ['towline.example.com', 'https://towline.example.com/#/status/alerts'],
  ['http://nas.lan:8420/', 'http://nas.lan:8420/#/status/alerts'],
  ['https://ann:hush@example.com/towline/?a=1#/files', `${PAGE}status/alerts`],
  ['https://example.com', `${PAGE}status/alerts`, '/towline'],
])('with the public address %s, the link is %s', async ([address, link, basePath]) => {
  const { ann, channel } = await startAt(at(1, '00:30'), { TOWLINE_PUBLIC_URL: address, TOWLINE_BASE_PATH: basePath });
  const hook = await channel('hook');
  await ann.call('testChannel', { id: hook.id });
  expect(hook.messages().map(({ url }) => url)).toEqual([link]);
});

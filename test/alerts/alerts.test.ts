import { createHmac } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { sql } from 'kysely';
import { Webhook } from 'standardwebhooks';
import { describe, expect, test } from 'vitest';
import { readConfig } from '../../server/src/app/config.ts';
import { openDataFolder } from '../../server/src/app/installation/data-folder.ts';
import { openDatabase } from '../../server/src/app/installation/database.ts';
import { HOUR, MINUTE, startAt } from '../scenarios/setup.ts';
import { noise } from '../support/bytes.ts';
import { makeCertificate } from '../support/certificate.ts';
import { startHook, startMailServer } from '../support/inbox.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { startRedis } from '../support/redis.ts';
import { onEnd, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess, startProgram } from '../support/towline.ts';

async function startWithChannel(channel = {}, settings = {}) {
  const [world, hook] = [await startAt('2027-01-01T12:00:00Z', settings), await startHook()];
  const { id } = await world.ann.call('addChannel', {
    body: { name: 'ops', type: 'webhook', url: hook.url, ...channel },
  });
  const site = await startSite((visit) =>
    visit.path.startsWith('/ok')
      ? visit.file(noise(9))
      : visit.path !== '/silent' && visit.reply(visit.path === '/busy' ? 503 : 404),
  );
  return { ...world, hook, site, id };
}

test("a final failure raises an alert, but a retry, a cancel, a success and an immediate download's failure do not", async () => {
  const { ann, hook, site, alerts } = await startWithChannel({}, { TOWLINE_REDIS_URL: (await startRedis()).url });
  await ann.ended(await ann.startNow(`${site.url}/seen-by-its-user`));
  await ann.call('cancel', { id: (await ann.queue(`${site.url}/silent`)).id });
  await ann.download(`${site.url}/ok`);
  await ann.download(`${site.url}/busy`);
  await expect.poll(() => hook.messages()).toMatchObject([{ type: 'transfer.failed', title: 'Transfer failed: busy' }]);
  expect(await alerts()).toHaveLength(1);
});

test('a burst of failures is sent as one message, and finished downloads are reported only on request', async () => {
  const { server, ann, hook, site, id } = await startWithChannel();
  await ann.call('changeChannel', { id, body: { events: ['transfer.failed', 'transfer.done'] } });
  hook.isDown = true;
  await Promise.all(
    ['ok', ...Array.from({ length: 30 }, (_, number) => `gone${number}?token=hush`)].map((path) =>
      ann.download(`${site.url}/${path}`),
    ),
  );
  // A retry that is still in progress would contain only the failures from before it started.
  await until(
    'the retries to be spent',
    () => server.events.filter(({ event }) => event === 'alert.failed').length === 4,
  );
  hook.isDown = false;
  await ann.call('testChannel', { id });
  await expect
    .poll(() =>
      hook
        .messages()
        .map(({ type, count }) => `${type} ${count}`)
        .sort(),
    )
    .toEqual(['test 1', 'transfer.done 1', 'transfer.failed 30']);
  expect(hook.messages('transfer.failed')[0].title).toMatch(/^30 transfers failed: gone/);
  expect(JSON.stringify([hook.posts, await ann.call('listChannels')])).not.toMatch(/hush|s3cret/);
});

test('a channel that is down is shown as failing, and receives its alert after a restart', async () => {
  const { server, ann, clock, hook, site, id } = await startWithChannel();
  hook.isDown = true;
  await ann.download(`${site.url}/gone`);
  await until(
    'the retries to be spent',
    () => server.events.filter(({ event }) => event === 'alert.failed').length === 4,
  );
  expect((await ann.call('getChannel', { id })).failing).toContain('503');
  await server.stop();
  hook.isDown = false;
  clock.skip(2 * HOUR);
  await server.start();
  await expect.poll(async () => [hook.posts.length, (await ann.call('getChannel', { id })).failing]).toEqual([1, null]);
});

describe('a test message', () => {
  test('to a webhook is signed', async () => {
    const { ann, hook, id } = await startWithChannel({ secret: 'shared' });
    await ann.call('testChannel', { id });
    const [{ headers, body }] = hook.posts;
    const signature = createHmac('sha256', 'shared')
      .update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`)
      .digest('base64');
    expect(headers['webhook-signature']).toBe(`v1,${signature}`);
  });

  test.for([`whsec_${btoa('k'.repeat(32))}`, btoa('k'.repeat(32)), `${btoa('k'.repeat(24))}\n`, '0123abcd'.repeat(8)])(
    'with the secret %j is verified by the Standard Webhooks library',
    async (secret) => {
      const [{ ann }, hook] = [await startInProcess(), await startHook()];
      const { id } = await ann.call('addChannel', { body: { name: 'ops', type: 'webhook', url: hook.url, secret } });
      await ann.call('testChannel', { id });
      const [{ headers, body }] = hook.posts;
      expect(new Webhook(secret).verify(body, headers).type).toBe('test');
      expect(headers['webhook-signature']).toMatch(/^v1,\S+$/);
    },
  );

  test('with its secret encoded after whsec_ passes a receiver that uses the secret as typed', async () => {
    const [{ ann }, hook, typed] = [await startInProcess(), await startHook(), '0123abcd'.repeat(8)];
    const secret = `whsec_${btoa(typed)}`;
    const { id } = await ann.call('addChannel', { body: { name: 'ops', type: 'webhook', url: hook.url, secret } });
    await ann.call('testChannel', { id });
    const [{ headers, body }] = hook.posts;
    expect(new Webhook(typed, { format: 'raw' }).verify(body, headers).type).toBe('test');
  });

  test('to Slack and ntfy escapes names so that they stay plain text', async () => {
    const { ann, hook } = await startWithChannel();
    for (const channel of [
      { type: 'slack', name: '<!channel> & co' },
      { type: 'ntfy', name: 'phone', token: 'tk_1' },
    ]) {
      await ann.call('testChannel', { id: (await ann.call('addChannel', { body: { url: hook.url, ...channel } })).id });
    }
    expect(JSON.parse(hook.posts[0].body).text).toContain('&lt;!channel&gt; &amp; co');
    expect(hook.posts[1]).toMatchObject({
      body: 'The channel "phone" works.',
      headers: { authorization: 'Bearer tk_1', title: `=?UTF-8?B?${btoa('Towline test message')}?=` },
    });
  });

  fullMatrixTest(
    'by mail sends a password only over verified TLS, and accepts any certificate if there is no password',
    async () => {
      const [trusted, misnamed, unknown] = await Promise.all(
        [undefined, 'DNS:other.test', undefined].map((names) => makeCertificate(names)),
      );
      appendFileSync(trusted.certPath, misnamed.cert);
      const { ann } = await startProgram({ NODE_EXTRA_CA_CERTS: trusted.certPath });
      const login = { username: 'me', password: 'pw' };
      const cases = [
        [trusted, login, 'was sent', [{ ...login, secure: true }], [true]],
        [unknown, login, 'with a trusted certificate', [], []],
        [misnamed, login, 'with a trusted certificate', [], []],
        [null, login, 'only over TLS', [], []],
        [unknown, {}, 'was sent', [], [true]],
        [null, {}, 'was sent', [], [false]],
      ];
      for (const [index, [certificate, given, words, logins, encrypted]] of cases.entries()) {
        const inbox = await startMailServer(certificate);
        const { id } = await ann.call('addChannel', { body: { name: `mail ${index}`, ...inbox.channel, ...given } });
        expect((await ann.call('testChannel', { id })).message).toContain(words);
        expect(inbox).toMatchObject({
          logins,
          encrypted,
          mails: encrypted.map(() => ({ subject: 'Towline test message' })),
        });
      }
    },
  );

  test('obeys the address policy', async () => {
    const { ann, hook, id } = await startWithChannel({}, { TOWLINE_ALLOW_HOSTS: undefined });
    const mail = await startMailServer();
    for (const channelId of [id, (await ann.call('addChannel', { body: { name: 'mail', ...mail.channel } })).id]) {
      expect(await ann.call('testChannel', { id: channelId })).toMatchObject({
        ok: false,
        message: expect.stringContaining('not a public address'),
      });
    }
    expect([hook.posts, mail.mails]).toEqual([[], []]);
  });
});

test('a stalled queue alerts once, and the daily summary reports the stall and the later outcome of a failure', async () => {
  const { ann, clock, hook, site, alerts } = await startWithChannel(
    { events: ['summary.daily'] },
    { TOWLINE_MAX_BACKGROUND: '1', TOWLINE_STALL_TIMEOUT: '1d' },
  );
  await until(
    'the first look of the summary',
    async () =>
      clock.skip(11_000) ?? (await ann.call('status', { query: {} })).loops.every(({ lastRoundAt }) => lastRoundAt),
  );
  const { id } = await ann.download(`${site.url}/gone`);
  await ann.call('retry', { id, body: { url: `${site.url}/ok` } });
  await ann.ended(id);
  for (const path of ['silent', 'ok-but-stuck']) await ann.queue(`${site.url}/${path}`);
  const summary = () => hook.messages().find(({ type }) => type === 'summary.daily');
  await until('the summary', () => clock.skip(20 * MINUTE) ?? summary(), { everyMs: 30 });
  expect((await alerts('queue.stalled')).map(({ title }) => title)).toEqual(['Transfers to My files have stalled']);
  expect(summary()).toMatchObject({
    title: 'Towline: 1 file, 1 failed, queue stopped',
    body: expect.stringMatching(/My files: 1 file.*now done.*404.*oldest waiting transfer is ok-but-stuck/s),
  });
});

test.for([
  ['checker', 'feeds'],
  ['worker', 'users'],
])(
  'when the %s stops completing its rounds, /healthz fails and the pings to the monitor stop',
  async ([loop, table]) => {
    const monitor = await startSite((visit) => visit.reply(200));
    const { server, clock } = await startAt('2027-01-01T12:00:00Z', { TOWLINE_PING_URL: monitor.url });
    const health = async () => (await fetch(`${server.url}healthz`)).json();
    const config = readConfig(server.settings);
    const database = await openDatabase(config, openDataFolder(config));
    onEnd(() => database.close());
    const rename = (from, to) => database.write((db) => sql.raw(`alter table ${from} rename to ${to}`).execute(db));
    await until('two pings', () => clock.skip(10_000) ?? monitor.visits.length >= 2);

    await rename(table, 'hidden');
    await until('the health check to fail', async () => clock.skip(10_000) ?? (await health()).stopped.includes(loop));
    const pings = monitor.visits.length;
    for (let step = 0; step < 30; step += 1) await health(clock.skip(10_000));
    expect([monitor.visits.length, (await fetch(`${server.url}healthz`)).status]).toEqual([pings, 503]);
    await rename('hidden', table);
    await until('the pings to return', () => clock.skip(10_000) ?? monitor.visits.length > pings);
  },
);

test('metrics escape user text in label values', async () => {
  const { ann } = await startWithChannel();
  await ann.call('addFeed', { body: { name: 'a "b" \\c', pattern: '*', every: '1h', owner: 'me' } });
  expect(await (await ann.api.send('metrics')).text()).toContain(
    'towline_feed_missing{user="ann",name="a \\"b\\" \\\\c"} 0',
  );
});

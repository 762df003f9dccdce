import { expect, test } from 'vitest';
import { startWithNextcloud } from '../support/nextcloud-host.ts';
import { run } from '../support/processes.ts';
import { startSite } from '../support/site.ts';
import { cleanEnvironment, PROGRAM } from '../support/towline.ts';

test('any address from the browser names the Nextcloud, and only another Nextcloud gets a new secret', async () => {
  const { root, cloud } = await startWithNextcloud();
  const set = async (address) => (await root.call('setNextcloud', { body: { address, group: ' staff ' } })).secret;
  for (const path of ['/', '/index.php/apps/files/files/12?dir=/a', '/apps/dashboard/', '/login'])
    expect(await set(` ${cloud.url}${path} `)).toBeNull();
  expect(await root.call('getNextcloud')).toEqual({ settings: { url: cloud.url, group: 'staff' } });
  expect(await set('cloud.example.com/nextcloud/index.php/apps/files')).toMatch(/^[\w-]{43}$/);
  expect((await root.call('getNextcloud')).settings.url).toBe('https://cloud.example.com/nextcloud');
  await expect(set('ftp://127.0.0.1')).rejects.toThrow('must begin with http');
  await root.call('removeNextcloud');
});

test('the test of the set-up names each problem', async () => {
  const { root, cloud, server } = await startWithNextcloud();
  const messages = async (page = server.url) =>
    (await root.call('testNextcloud', { body: { page } })).checks.map(({ ok, message }) => `${ok} ${message}`);
  const failures = (...texts) => texts.map((text) => expect.stringMatching(`^false .*${text}`));
  expect(await messages()).toEqual(['true Towline reached the app in Nextcloud 30. The set-up works.']);

  cloud.change((state) => Object.assign(state, { version: '35.0.0', appVersion: '0.0.1', clockOffset: 300 }));
  await root.call('setNextcloud', { body: { address: cloud.url, group: 'Staf' } });
  expect(await messages('https://towline.example.com/')).toEqual(
    failures('Nextcloud 35', 'version 0.0.1', 'you opened Towline at', 'clocks', 'no group with the id "Staf"'),
  );
  await root.call('setNextcloud', { body: { address: cloud.url, newSecret: true } });
  expect(await messages()).toEqual(failures('does not have the current set-up code'));

  const replies = {
    'enable the Towline app': (visit) => visit.reply(404),
    'redirects to https://elsewhere.test/': (visit) => visit.redirect('https://elsewhere.test/'),
  };
  for (const [advice, answer] of Object.entries(replies)) {
    await root.call('setNextcloud', { body: { address: (await startSite(answer)).url } });
    expect(await messages()).toEqual(failures(advice));
  }
  await root.call('setNextcloud', { body: { address: 'http://127.0.0.3:1' } });
  expect((await root.call('testNextcloud', { body: { page: server.url } })).checks).toMatchObject([
    { ok: false, blockedHost: '127.0.0.3:1' },
  ]);
});

test('towline check-nextcloud checks the deliveries and the app, and leaves nothing behind', async () => {
  const { root, cloud } = await startWithNextcloud();
  async function check(password, address = `${cloud.url}/index.php/apps/files/`) {
    const args = [PROGRAM, 'check-nextcloud', address, 'ann', '--password-stdin'];
    const { code, stdout } = await run(process.execPath, args, { input: `${password}\n`, env: cleanEnvironment() });
    return [code, stdout.match(/^ok/gm)?.length ?? 0, /^FAILED.*\n.*/m.exec(stdout)?.[0].replace(/\s+/g, ' ')];
  }
  const filesBefore = cloud.files();
  expect(await check('sésame')).toEqual([0, 12, undefined]);
  expect([cloud.files(), cloud.state().tokens]).toEqual([filesBefore, undefined]);
  expect((await root.call('listUsers')).items).toHaveLength(1);

  expect(await check('wrong')).toEqual([1, 1, expect.stringContaining('rejected the login')]);
  const otherSite = await startSite((visit) => visit.reply(404));
  expect(await check('sésame', otherSite.url)).toEqual([
    1,
    0,
    expect.stringContaining('did not respond like Nextcloud'),
  ]);
  await root.call('setNextcloud', { body: { address: cloud.url, newSecret: true } });
  expect(await check('sésame')).toEqual([1, 11, expect.stringContaining('current set-up code')]);
});

import { expect, test } from 'vitest';
import { INVOICE, withPartner } from '../support/partner-setup.ts';
import { startProgram } from '../support/towline.ts';

test('the default location applies to the command line but not the API, follows a rename, and prevents removing its connection', async () => {
  const { server, ann, partner, site, id, proper } = await withPartner('folder', { start: startProgram });
  const get = (...args) => server.command(['get', ...args], { env: { TOWLINE_TOKEN: ann.token } });
  await expect(ann.call('changeDefaultLocation', { body: { destination: 'nas', folder: '' } })).rejects.toThrow(
    'no connection named',
  );
  await ann.call('changeDefaultLocation', { body: { destination: 'partner', folder: 'in' } });
  await ann.call('changeConnection', { id, body: { ...proper, name: 'nas' } });
  await partner.put('in/x/a', 'taken');
  for (const args of [
    ['-d', 'x'],
    ['--to', 'nas'],
    ['--to', ''],
  ])
    expect((await get(`${site.url}/a`, ...args)).code).toBe(0);
  expect((await get(`${site.url}/a`, '-d', '/etc')).stderr).toContain('Enter a relative path');
  await ann.download(`${site.url}/b`);
  await expect
    .poll(() => [partner.files(), ann.files()])
    .toEqual([
      ['a', 'in/x/a', 'in/x/a (1)'],
      ['a', 'b'],
    ]);
  expect(await partner.read('in/x/a (1)')).toEqual(INVOICE);

  await expect(ann.call('removeConnection', { id })).rejects.toThrow('your default location');
  expect(await (await server.addUser('bob')).call('getDefaultLocation')).toEqual({ destination: null, folder: '' });
});

import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SecretBox } from '../../../server/src/db/secret-box.ts';
import { endOf } from '../../support/account.ts';
import { hashOf, noise } from '../../support/bytes.ts';
import { tempFolder } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { InProcess, Program, startInProcess } from '../../support/towline.ts';

const OTHER_KEY = 'another key, of more than thirty-two characters';
const LATER = { startAt: '2999-01-01T00:00:00Z' };

const keyOf = (server) => join(server.dataDir, 'secret.key');
const clearKeyCheck = (server) =>
  server.withDatabase(({ read }) => read.updateTable('installation').set({ key_check: null }).execute());
const resetKey = (server) => new Program(server.settings).command(['reset-key']);

/** Returns a stopped server with one transfer that has a login, and one connection that has no secrets. */
async function withLogin() {
  const { server, ann } = await startInProcess();
  const site = await startSite((visit) => (visit.headers.authorization ? visit.file(noise(9)) : visit.reply(401)));
  const link = `http://me:secret@${site.host}/a.bin`;
  const { id } = await ann.queue(link, LATER);
  await ann.call('addConnection', { body: { name: 'disk', type: 'folder', root: tempFolder() } });
  await server.stop();
  const run = () => ann.call('resume', { id, body: {} }).then(() => ann.ended(id));
  return { server, ann, site, link, id, run };
}

describe.for(['recorded', 'not recorded'])('with a key that is %s', (record) => {
  test('the server refuses to start without that key, and works again once the key is back', async () => {
    const { server, run } = await withLogin();
    if (record === 'not recorded') await clearKeyCheck(server);
    const [key, otherFile] = [readFileSync(keyOf(server)), join(tempFolder(), 'key')];
    const isRefused = (finding, settings) =>
      expect(server.sibling(settings).start()).rejects.toThrow(
        new RegExp(`${finding}.*Restore the correct key.*reset-key`),
      );

    writeFileSync(otherFile, OTHER_KEY);
    await isRefused('TOWLINE_SECRET_KEY does not belong to this installation', { TOWLINE_SECRET_KEY: OTHER_KEY });
    await isRefused('key does not belong to this installation', { TOWLINE_SECRET_KEY_FILE: otherFile });
    for (const [text, finding] of [
      ['\n', 'is empty'],
      [key.subarray(0, 9), 'is too short'],
      [OTHER_KEY, 'does not belong to this'],
    ]) {
      writeFileSync(keyOf(server), text);
      await isRefused(finding);
      expect(readFileSync(keyOf(server), 'utf8')).toBe(String(text));
    }
    rmSync(keyOf(server));
    await isRefused('is missing');
    expect(existsSync(keyOf(server))).toBe(false);

    server.settings.TOWLINE_SECRET_KEY = String(key);
    await server.start();
    expect(endOf(await run())).toBe('done');
  });
});

test('after reset-key, a transfer does not run until its login is entered again', async () => {
  const { server, ann, site, link, id, run } = await withLogin();
  rmSync(keyOf(server));
  for (const _time of [1, 2]) {
    const { code, stdout } = await resetKey(server);
    expect([code, stdout.trim().split('\n').slice(1)]).toEqual([
      0,
      [expect.stringContaining(`ann's transfer "a.bin"`)],
    ]);
  }
  await server.start();
  expect(await resetKey(server)).toMatchObject({ code: 2, stderr: expect.stringContaining('Stop') });
  expect((await run()).error.message).toContain('cannot be read');
  for (const body of [{ checksum: hashOf(noise(9)) }, { url: `${site.url}/a.bin` }])
    await expect(ann.call('retry', { id, body })).rejects.toThrow('cannot be read');
  expect(site.visits).toEqual([]);

  await ann.call('retry', { id, body: { url: link } });
  expect(endOf(await ann.ended(id))).toBe('done');
  expect(endOf(await ann.download(link, { destination: 'disk' }))).toBe('done');
});

test('the original key works again if it is put back after reset-key', async () => {
  const { server, run } = await withLogin();
  const key = readFileSync(keyOf(server));
  rmSync(keyOf(server));
  await resetKey(server);
  writeFileSync(keyOf(server), key);
  await server.start();
  expect(endOf(await run())).toBe('done');
});

test.for(['missing', 'empty'])('with no stored secret, a key file that is %s is replaced', async (flaw) => {
  const { server, ann } = await startInProcess();
  await ann.call('addConnection', { body: { name: 'disk', type: 'folder', root: tempFolder() } });
  await server.stop();
  if (flaw === 'missing') rmSync(keyOf(server));
  else writeFileSync(keyOf(server), '');
  await server.start();
  expect(readFileSync(keyOf(server), 'utf8')).toMatch(/^[\da-f]{64}\n$/);
  const site = await startSite((visit) => visit.file(noise(9)));
  expect(endOf(await ann.download(site.url, { destination: 'disk' }))).toBe('done');
});

test('secrets that an earlier version encrypted with a short key can still be decrypted', async () => {
  const { server, id, run } = await withLogin();
  const secrets = new SecretBox('hunter2').seal({ userInfo: 'me:secret' }, id);
  await server.withDatabase(({ read }) => read.updateTable('transfers').set({ secrets }).execute());
  await clearKeyCheck(server);
  writeFileSync(keyOf(server), 'hunter2');
  await server.start();
  expect([endOf(await run()), server.events.some(({ event }) => event === 'key.weak')]).toEqual(['done', true]);
});

test('a new installation replaces an empty key file with a generated key', async () => {
  const server = new InProcess();
  writeFileSync(keyOf(server), '');
  await server.start();
  expect(readFileSync(keyOf(server), 'utf8')).toHaveLength(65);
});

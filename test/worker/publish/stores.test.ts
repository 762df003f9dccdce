// The rules for a taken path, which every store gets from the committer.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { endOf, filesBelow } from '../../support/account.ts';
import { tempFolder } from '../../support/scope.ts';
import { sharedServer } from '../../support/shared-server.ts';
import { startSite } from '../../support/site.ts';

const start = sharedServer();

describe.for([
  ['a home', null],
  ['a server folder', {}],
  ['a drop folder', { direct: true }],
])('in %s', ([, settings]) => {
  async function setUp() {
    const { ann } = await start();
    const root = settings ? tempFolder() : ann.home;
    mkdirSync(root, { recursive: true });
    if (settings) await ann.call('addConnection', { body: { name: 'share', type: 'folder', root, ...settings } });
    const site = await startSite((visit) => visit.file(Buffer.from(visit.path.slice(1))));
    async function save(text, ifExists) {
      const request = { name: 'a.txt', ifExists, ...(settings && { destination: 'share' }) };
      return ann.ended((await ann.queue(`${site.url}/${text}`, request)).id);
    }
    const contents = () =>
      filesBelow(root)
        .filter((path) => !path.startsWith('.'))
        .map((path) => `${path}: ${readFileSync(join(root, path))}`);
    return { root, save, contents };
  }

  test('the same content is done, and other content fails, is numbered or is replaced', async () => {
    const { root, save, contents } = await setUp();
    writeFileSync(join(root, 'a.txt'), 'old');
    expect(await save('old', 'fail')).toMatchObject({ status: 'done', delivery: 'already_there' });
    expect([endOf(await save('new', 'fail')), contents()]).toEqual(['failed name_taken', ['a.txt: old']]);
    expect((await save('new', 'keep_both')).path).toBe('a (1).txt');
    await save('now', 'replace');
    expect(contents()).toEqual(['a (1).txt: new', 'a.txt: now']);
  });

  test('transfers that race for one name each get a name of their own', async () => {
    const { save, contents } = await setUp();
    const saved = await Promise.all(
      [...'uvwxyz'].map(async (text) => `${(await save(text, 'keep_both')).path}: ${text}`),
    );
    expect(contents()).toEqual(saved.sort());
  });

  test('a folder under the name counts as a taken name', async () => {
    const { root, save, contents } = await setUp();
    mkdirSync(join(root, 'a.txt'));
    writeFileSync(join(root, 'a.txt/inner'), 'old');
    expect(endOf(await save('new', settings ? 'fail' : 'replace'))).toBe('failed name_taken');
    expect((await save('new', 'keep_both')).path).toBe('a (1).txt');
    expect(contents()).toEqual(['a (1).txt: new', 'a.txt/inner: old']);
  });
});

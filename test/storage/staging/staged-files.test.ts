import {
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { endOf, filesBelow } from '../../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../../support/bytes.ts';
import { tempFolder, until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { STAGED_FILE_CORRUPTIONS, stagedPathOf } from '../../support/staged-file-corruptions.ts';
import { startInProcess } from '../../support/towline.ts';

const FILE = noise(200 * KiB);

async function expectIntact(ann, id, read = () => ann.read('a.bin'), file = FILE) {
  expect(await ann.ended(id)).toMatchObject({ status: 'done', sha256: hashOf(file) });
  expect(hashOf(read())).toBe(hashOf(file));
}

/**
 * Starts a download and waits until its first half is on disk. The site sends the second half when `goOn` is called.
 */
async function startHalfDownload(file = FILE, request = {}) {
  const { server, ann } = await startInProcess();
  const half = file.length / 2;
  const site = await startSite((visit) =>
    visit.file(file, { fault: visit.number === 1 && { at: half, kind: 'stall' } }),
  );
  const { id } = await ann.queue(`${site.url}/a.bin`, request);
  await until('half of it', () => server.staged().length > 0 && statSync(stagedPathOf(server)).size === half);
  await ann.when(id, ({ bytes }) => bytes === half);
  return { server, ann, id, goOn: () => site.visits[0].response.end(file.subarray(half)) };
}

/**
 * Starts a delivery that has fetched its file and waits for the partner's folder to exist. `goOn` creates the folder.
 */
async function startWaitingDelivery(submit) {
  const { server, ann } = await startInProcess({ TOWLINE_RETRY_DELAYS: '20ms', TOWLINE_DELIVERY_RETRY_DELAYS: '1h*5' });
  const root = join(tempFolder(), 'in');
  await ann.call('addConnection', { body: { name: 'bank', type: 'folder', root } });
  const { id } = await submit(ann);
  await ann.when(id, ({ phase, error }) => phase === 'delivering' && error);
  const goOn = async () => {
    mkdirSync(root);
    await until('its end', async () => (await ann.call('resume', { id, body: {} })).endedAt);
  };
  return { server, ann, id, root, goOn, read: () => readFileSync(join(root, 'a.bin')) };
}

const upload = async (ann) => {
  const options = { method: 'POST', body: FILE, headers: { 'idempotency-key': 'k' } };
  return (await ann.fetch('/transfers/upload?name=a.bin&destination=bank', options)).json();
};

describe.for(Object.keys(STAGED_FILE_CORRUPTIONS))('a staged file that is %s', (accident) => {
  test('while it downloads is fetched again', async () => {
    const { server, ann, id, goOn } = await startHalfDownload();
    STAGED_FILE_CORRUPTIONS[accident](stagedPathOf(server));
    goOn();
    await expectIntact(ann, id);
  });

  test('between attempts is fetched again', async () => {
    const { server, ann, id } = await startHalfDownload();
    await ann.call('pause', { id });
    STAGED_FILE_CORRUPTIONS[accident](stagedPathOf(server));
    await ann.call('resume', { id, body: {} });
    await expectIntact(ann, id);
  });

  test('while it waits for its delivery is fetched again', async () => {
    const site = await startSite((visit) => visit.file(FILE));
    const { server, ann, id, root, goOn, read } = await startWaitingDelivery((ann) =>
      ann.queue(`${site.url}/a.bin`, { destination: 'bank' }),
    );
    STAGED_FILE_CORRUPTIONS[accident](stagedPathOf(server));
    await goOn();
    await expectIntact(ann, id, read);
    await expect.poll(() => filesBelow(root)).toEqual(['a.bin']);
  });
});

test.for(['cut short', 'rewritten', 'removed'])(
  'an upload whose staged file is %s fails with an alert, and can be uploaded again',
  async (accident) => {
    const { server, ann, id, root, goOn, read } = await startWaitingDelivery(upload);
    STAGED_FILE_CORRUPTIONS[accident](stagedPathOf(server));
    await goOn();
    expect([endOf(await ann.get(id)), filesBelow(root)]).toEqual(['failed staged_copy_lost', []]);
    expect((await ann.call('listAlerts')).items).toMatchObject([{ type: 'transfer.failed' }]);
    await expectIntact(ann, (await upload(ann)).id, read);
  },
);

test('an upload is delivered if only the modification time of its staged file changed', async () => {
  const { server, ann, id, goOn, read } = await startWaitingDelivery(upload);
  utimesSync(stagedPathOf(server), 0, 0);
  await goOn();
  await expectIntact(ann, id, read);
});

test('truncation of bytes that are already hashed is detected, and is not blamed on the site', async () => {
  const big = noise(10 * MiB);
  const { server, ann, id, goOn } = await startHalfDownload(big, { checksum: hashOf(big) });
  writeFileSync(stagedPathOf(server), '');
  goOn();
  await expectIntact(ann, id, undefined, big);
});

test('truncation is detected even if the file has zeros at the write position', async () => {
  const image = Buffer.concat([noise(4 * MiB), Buffer.alloc(2 * MiB), noise(4 * MiB)]);
  const { server, ann, id, goOn } = await startHalfDownload(image, { checksum: hashOf(image) });
  truncateSync(stagedPathOf(server), 1000);
  goOn();
  await expectIntact(ann, id, undefined, image);
});

test('a change of one byte between attempts is detected', async () => {
  const { server, ann, id } = await startHalfDownload();
  await ann.call('pause', { id });
  writeFileSync(stagedPathOf(server), Buffer.of(FILE[0] ^ 1), { flag: 'r+' });
  await ann.call('resume', { id, body: {} });
  await expectIntact(ann, id);
});

test('deleted staging/ and files/ folders are recreated', async () => {
  const { server, ann, id, goOn } = await startHalfDownload();
  const folders = ['staging', 'files'].map((name) => join(server.dataDir, name));
  for (const folder of folders) rmSync(folder, { recursive: true });
  goOn();
  await expectIntact(ann, id);
  expect([folders.every(existsSync), statSync(folders[0]).mode & 0o077]).toEqual([true, 0]);
});

// Delivers test files to a running Nextcloud, with the same code as a transfer.

import { createHash, hash, randomBytes } from 'node:crypto';
import { connectionSettingsSchema } from '@towline/shared';
import { type Content, digestOf, type Remote } from '../../model/remote.ts';
import { protocolOf } from '../../storage/protocols.ts';
import type { Network } from '../../storage/remote/protocol.ts';
import type { DavAccount } from '../../storage/webdav/dav-client.ts';
import { CHUNK_BYTES } from '../../storage/webdav/nextcloud-chunks.ts';
import { type Check, expectThat } from './check.ts';

function contentOf(bytes: Buffer): Content {
  return {
    size: bytes.length,
    read: async (position, length) => bytes.subarray(position, position + length),
    hash: async (algorithm) => hash(algorithm, bytes),
    reportSent() {},
  };
}

/** Writes a file of random bytes, and reads it back. Resolves to `taken` if the file exists and `replace` is false. */
async function deliver(
  remote: Remote,
  path: string,
  size: number,
  replace: boolean,
  signal: AbortSignal,
): Promise<string> {
  const bytes = randomBytes(size);
  const attemptId = randomBytes(8).toString('hex');
  const draft = { path, attemptId, resumeHandle: null, async recordHandle() {}, reportPartDone() {} };
  const result = remote.writesAtomically?.(path, size)
    ? await remote.writeDirectly?.(draft, contentOf(bytes), replace, signal)
    : await remote.publish(await remote.stage(draft, contentOf(bytes), signal), path, replace, signal);
  if (result === 'taken') return result;
  const stored = await digestOf(await remote.read(path, { start: 0, end: size }, signal), createHash('sha256'));
  expectThat(stored === hash('sha256', bytes), 'The stored file differs from the file that was sent.');
  return 'delivered';
}

/** The checks work in a new folder, which the last check deletes. */
export async function deliveryChecks(network: Network, account: DavAccount, signal: AbortSignal): Promise<Check[]> {
  const settings = connectionSettingsSchema.parse({ type: 'webdav', name: 'Nextcloud', ...account });
  const remote = await protocolOf(settings).open(settings, network, signal);
  const folder = `towline-check-${randomBytes(4).toString('hex')}`;
  const path = `${folder}/Grüße #1 (100%).bin`;
  return [
    ['A small file arrives intact', () => deliver(remote, path, 1000, false, signal)],
    [
      'An existing file is not overwritten',
      async () => expectThat((await deliver(remote, path, 1000, false, signal)) === 'taken', 'The file was replaced.'),
    ],
    [
      'A replaced file keeps its id, and therefore its shares',
      async () => {
        const before = await remote.stat(path, signal);
        await deliver(remote, path, 2000, true, signal);
        expectThat(before?.id && before.id === (await remote.stat(path, signal))?.id, 'The file has a new id.');
      },
    ],
    ['A file in chunks arrives intact', () => deliver(remote, `${folder}/large.bin`, CHUNK_BYTES + 1, false, signal)],
    [`The folder ${folder} is deleted again`, () => remote.remove(folder, signal)],
  ];
}

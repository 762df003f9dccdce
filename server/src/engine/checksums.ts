import { posix } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { ALGORITHM_NAMES, type Checksum, type HashAlgorithm, InputError, limits, readChecksums } from '@towline/shared';
import { collect } from '../core/chunks.ts';
import type { Source } from '../core/source.ts';
import { TransferError } from '../core/transfer-error.ts';

function unavailable(message: string): TransferError {
  return new TransferError('permanent', 'checksum_unavailable', message);
}

async function readList(source: Source, signal: AbortSignal): Promise<Checksum[]> {
  const reading = await source.open(signal);
  try {
    const most = limits.checksumListBytes;
    const bytes = (reading.file.size ?? 0) > most ? null : await collect(reading.body, most);
    if (!bytes)
      throw new InputError(`It is larger than the limit of ${most / 2 ** 20} MiB. Is it the link to the file itself?`);
    return readChecksums(legacyHookDecode(bytes));
  } finally {
    reading.close();
  }
}

/** Fetched before the file, so that a wrong link to the list does not use up a link that works once. */
export function fetchChecksumList(source: Source, signal: AbortSignal): Promise<Checksum[]> {
  return readList(source, signal).catch((error: unknown) => {
    if (error instanceof InputError) throw unavailable(`The list of checksums could not be read. ${error.message}`);
    if (!(error instanceof TransferError)) throw error;
    const reason = error.code === 'web_page' ? 'Its link gives a web page.' : error.message;
    const code = error.code === 'blocked' ? error.code : 'checksum_unavailable';
    throw new TransferError(error.kind, code, `The list of checksums could not be fetched. ${reason}`, error.details);
  });
}

/** The checksums that are meant for this file, which goes by `names` and was asked for at `urlPath`. */
export function checksumsFor(all: readonly Checksum[], names: readonly string[], urlPath: string): Checksum[] {
  const isUnambiguous = (some: readonly Checksum[]): boolean =>
    new Set(some.map(({ algorithm, hex }) => algorithm + hex)).size ===
    new Set(some.map(({ algorithm }) => algorithm)).size;
  if (new Set(all.map(({ file }) => file)).size <= 1 && isUnambiguous(all)) return [...all];

  const plain = (text: string): string => text.normalize('NFC').toLowerCase();
  const searches = [
    ({ file }: Checksum) => file?.includes('/') && urlPath.endsWith(`/${file}`),
    ...names.map(
      (name) =>
        ({ file }: Checksum) =>
          file === name,
    ),
    ...names.map(
      (name) =>
        ({ file }: Checksum) =>
          file && plain(posix.basename(file)) === plain(name),
    ),
  ];
  const found = searches.map((search) => all.filter(search)).find((matches) => matches.length > 0);
  if (found && isUnambiguous(found)) return found;
  const problem = found ? 'gives different ones for' : 'has none that is marked as being for';
  throw unavailable(`The list of checksums ${problem} "${names[0]}". Retry with the one checksum that is meant.`);
}

export function verify(expected: readonly Checksum[], actual: ReadonlyMap<HashAlgorithm, string>): void {
  for (const { algorithm, hex } of expected) {
    if (actual.get(algorithm) === hex) continue;
    const finding = `The file's ${ALGORITHM_NAMES[algorithm]} is ${actual.get(algorithm)}, but ${hex} was expected, so it was not saved.`;
    throw new TransferError(
      'permanent',
      'checksum_mismatch',
      `${finding} Check that the checksum is for this file, then retry.`,
    );
  }
}

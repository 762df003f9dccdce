import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import {
  ALGORITHM_NAMES,
  type Checksum,
  checksumsByLine,
  type HashAlgorithm,
  InputError,
  limits,
} from '@towline/shared';
import { collect } from '../../lib/bytes.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { nameKeyOf, pathKeyOf } from '../../model/checksum-names.ts';
import type { Source } from '../../model/source.ts';
import { TransferError } from '../../model/transfer-error.ts';

function checksumUnavailableError(message: string): TransferError {
  return new TransferError('permanent', 'checksum_unavailable', message);
}

async function readList(source: Source, signal: AbortSignal): Promise<Checksum[]> {
  const reading = await source.open(signal);
  try {
    const max = limits.checksumListBytes;
    const bytes = (reading.file.size ?? 0) > max ? null : await collect(reading.body, max);
    if (!bytes)
      throw new InputError(
        `The list is larger than the limit of ${max / 2 ** 20} MiB. Check that the link points to the checksum list and not to the file.`,
      );
    // Decode leniently: hex digits are the same in any encoding, and a name that is decoded wrongly matches no file.
    const lines = await mapInSlices(checksumsByLine(legacyHookDecode(bytes)), (checksum) => checksum);
    return lines.filter((checksum) => checksum !== null);
  } finally {
    reading.close();
  }
}

/**
 * Call this before fetching the file, so that a wrong link to the list does not use up a single-use link to the file.
 */
export function fetchChecksumList(source: Source, signal: AbortSignal): Promise<Checksum[]> {
  return readList(source, signal)
    .finally(() => source.close?.())
    .catch((error: unknown) => {
      if (error instanceof InputError)
        throw checksumUnavailableError(`The checksum list could not be read. ${error.message}`);
      if (!(error instanceof TransferError)) throw error;
      const reason = error.code === 'web_page' ? 'Its link returns a web page.' : error.message;
      const code = error.code === 'blocked' ? error.code : 'checksum_unavailable';
      throw new TransferError(error.kind, code, `The checksum list could not be downloaded. ${reason}`, error.details);
    });
}

/**
 * Selects the checksums that apply to a file. `names` are the file's known names, and `urlPath` is the path at which it
 * was requested.
 */
export async function checksumsFor(
  all: readonly Checksum[],
  names: readonly string[],
  urlPath: string,
): Promise<Checksum[]> {
  const isUnambiguous = (checksums: readonly Checksum[]): boolean =>
    new Set(checksums.map(({ algorithm, hex }) => algorithm + hex)).size ===
    new Set(checksums.map(({ algorithm }) => algorithm)).size;
  if (new Set(all.map(({ file }) => file)).size <= 1 && isUnambiguous(all)) return [...all];

  const [nameKeys, path] = [names.map(nameKeyOf), pathKeyOf(urlPath)];
  /** A lower rank is a better match: first by path, then by exact name, then by name ignoring folder and case. */
  const rankOf = ({ file }: Checksum): number => {
    if (!file) return Number.POSITIVE_INFINITY;
    if (file.includes('/') && path.endsWith(`/${file}`)) return -1;
    if (names.includes(file)) return names.indexOf(file);
    const index = nameKeys.indexOf(nameKeyOf(file));
    return index < 0 ? Number.POSITIVE_INFINITY : names.length + index;
  };
  const ranks = await mapInSlices(all, rankOf);
  const best = ranks.reduce((a, b) => Math.min(a, b));
  const matches = best < Number.POSITIVE_INFINITY && all.filter((_checksum, index) => ranks[index] === best);
  if (matches && isUnambiguous(matches)) return matches;
  const problem = matches ? 'has conflicting checksums for' : 'has no checksum for';
  const isGarbled = !matches && all.some(({ file }) => file?.includes('\ufffd'));
  const cause = isGarbled ? ' Some file names in the list cannot be read, because the list is not in UTF-8.' : '';
  throw checksumUnavailableError(
    `The checksum list ${problem} "${names[0]}".${cause} Retry with the correct checksum.`,
  );
}

export function verify(expected: readonly Checksum[], actual: ReadonlyMap<HashAlgorithm, string>): void {
  for (const { algorithm, hex } of expected) {
    if (actual.get(algorithm) === hex) continue;
    const summary = `The file was not saved, because its checksum does not match. Its ${ALGORITHM_NAMES[algorithm]} is ${actual.get(algorithm)}, but ${hex} was expected.`;
    throw new TransferError(
      'permanent',
      'checksum_mismatch',
      `${summary} Check that the checksum is for this file, then retry.`,
    );
  }
}

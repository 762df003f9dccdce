// The SHA256SUMS files in a listing.

import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { type Checksum, checksumsByLine, folderOf, InputError, joinPath, nameOf } from '@towline/shared';
import type { Origin } from '../core/listing.ts';
import type { ListingReport } from '../core/listing-report.ts';
import type { Source } from '../core/source.ts';
import { TransferError } from '../core/transfer-error.ts';
import { collect, MiB } from '../lib/bytes.ts';
import { pace } from '../lib/time-slice.ts';
import { RemoteSource } from '../remotes/common/remote-source.ts';
import { openLink } from '../remotes/registry.ts';
import { linkOf } from './find.ts';
import { listingFailed, type Tools } from './reader.ts';

const SUMS = /^sha256sums?(\.txt)?$/i;
/** Room for a line on each file of the largest group. */
const MAX_SUMS_BYTES = 32 * MiB;

export function isChecksumList(path: string): boolean {
  return SUMS.test(nameOf(path));
}

function sourceFor(origin: Origin, tools: Tools): Source {
  return origin.kind === 'link'
    ? openLink(linkOf(origin, tools), tools.network, tools.clock)
    : new RemoteSource((signal) => tools.openLocation(origin.from, signal), origin.path);
}

/** Adds a list's checksums, by the paths that the listing has for their files. */
async function readSums(
  source: Source,
  folder: string,
  sums: Map<string, Checksum>,
  signal: AbortSignal,
): Promise<void> {
  const reading = await source.open(signal);
  const bytes = await collect(reading.body, MAX_SUMS_BYTES).finally(() => reading.close());
  if (!bytes) throw new InputError(`It is larger than ${MAX_SUMS_BYTES / MiB} MiB.`);
  if (bytes.length === 0) return;
  for (const checksum of checksumsByLine(legacyHookDecode(bytes))) {
    if (checksum?.file) sums.set(joinPath(folder, checksum.file), { ...checksum, file: null });
    await pace();
  }
}

export class ListedChecksums {
  readonly #sums = new Map<string, Checksum>();

  constructor(
    readonly tools: Tools,
    readonly report: ListingReport,
    readonly signal: AbortSignal,
  ) {}

  /** A list that cannot be fetched just now holds its files back, or they would be taken unchecked. */
  async read(path: string, origin: Origin): Promise<void> {
    const source = sourceFor(origin, this.tools);
    try {
      await readSums(source, folderOf(path), this.#sums, this.signal);
    } catch (error) {
      if (!(error instanceof InputError || error instanceof TransferError)) throw error;
      const message = `"${path}" could not be read, so it verifies nothing. ${error.message}`;
      if (error instanceof TransferError && error.kind !== 'permanent')
        throw new TransferError(error.kind, error.code, message);
      this.report.addProblem('', listingFailed(message));
    } finally {
      source.close?.();
    }
  }

  /** By the path that the listing has for the file. A list cannot hold its own checksum, whatever it says. */
  of(path: string): Checksum[] | undefined {
    const checksum = isChecksumList(path) ? undefined : this.#sums.get(path);
    return checksum && [checksum];
  }
}

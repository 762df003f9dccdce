// Finds the checksums for a listing's files, in the list that the user supplied or otherwise in the listing's
// SHA256SUMS files.

import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { type Checksum, checksumsByLine, folderOf, InputError, joinPath, nameOf } from '@towline/shared';
import { collect, MiB } from '../../lib/bytes.ts';
import { yieldIfBusy } from '../../lib/time-slice.ts';
import { pathKeyOf } from '../../model/checksum-names.ts';
import { splitLink } from '../../model/link-login.ts';
import type { ListedFile, ListRequest, Origin } from '../../model/listing.ts';
import type { ListingReport } from '../../model/listing-report.ts';
import type { Source } from '../../model/source.ts';
import { listingFailed, TransferError } from '../../model/transfer-error.ts';
import { openLink } from '../protocols.ts';
import { RemoteSource } from '../remote/remote-source.ts';
import { linkOf } from './find.ts';
import type { Tools } from './reader.ts';
import { UserChecksums } from './user-checksums.ts';

const CHECKSUM_LIST_NAME = /^sha256sums?(\.txt)?$/i;
/** Matches checksum files and signatures, which a checksum list usually does not include. */
const VERIFIES_OTHER_FILES = /(^|[._-])(md5|sha\d+|check)sums?(\.txt)?$|\.(md5|sha\d+|asc|sig|sign|gpg|minisig)$/i;
/** Large enough for one line per file of the largest group. */
const MAX_SUMS_BYTES = 32 * MiB;

export function isChecksumList(path: string): boolean {
  return CHECKSUM_LIST_NAME.test(nameOf(path));
}

function sourceFor(origin: Origin, tools: Tools): Source {
  return origin.kind === 'link'
    ? openLink(linkOf(origin, tools), tools.network, tools.clock)
    : new RemoteSource((signal) => tools.openLocation(origin.from, signal), origin.path);
}

async function fetchLines(origin: Origin, tools: Tools, signal: AbortSignal): Promise<Iterable<Checksum | null>> {
  const source = sourceFor(origin, tools);
  try {
    const reading = await source.open(signal);
    const bytes = await collect(reading.body, MAX_SUMS_BYTES).finally(() => reading.close());
    if (!bytes) throw new InputError(`The list is larger than ${MAX_SUMS_BYTES / MiB} MiB.`);
    return bytes.length === 0 ? [] : checksumsByLine(legacyHookDecode(bytes));
  } finally {
    source.close?.();
  }
}

export class ListedChecksums {
  readonly #sums = new Map<string, Checksum>();
  #userList: UserChecksums | null = null;
  #userListUrl: string | null = null;

  constructor(
    readonly tools: Tools,
    readonly report: ListingReport,
    readonly signal: AbortSignal,
  ) {}

  /**
   * Reads the checksum list that the user supplied. Throws if it cannot be read, so that no file is downloaded
   * unverified.
   */
  async readUserList(
    { checksum: given, only }: Pick<ListRequest, 'checksum' | 'only'>,
    withSecrets: (origin: Origin) => Origin,
  ): Promise<void> {
    if (!given) return;
    const isLink = given instanceof URL;
    const list = new UserChecksums();
    const onlyFile = only?.length === 1 ? only[0] : undefined;
    try {
      const lines = isLink
        ? await fetchLines(withSecrets({ kind: 'link', url: given, headers: undefined }), this.tools, this.signal)
        : given;
      for (const checksum of lines) {
        const file = checksum?.file ?? onlyFile;
        if (checksum && file) list.add(file, checksum);
        await yieldIfBusy();
      }
    } catch (error) {
      if (!(error instanceof InputError || error instanceof TransferError)) throw error;
      const { kind, code, details } = error instanceof TransferError ? error : listingFailed(error.message);
      const message = `The checksum list could not be read. ${code === 'web_page' ? 'Its link returns a web page.' : error.message}`;
      throw new TransferError(kind, code === 'blocked' ? code : 'checksum_unavailable', message, details);
    }
    this.#userList = list;
    this.#userListUrl = isLink ? splitLink(given).url.href : null;
  }

  /**
   * Reads a SHA256SUMS file found in the listing. Throws on a temporary failure, because its files would otherwise be
   * downloaded unverified.
   */
  async readListedSums(path: string, origin: Origin): Promise<void> {
    if (this.#userList) return;
    try {
      for (const checksum of await fetchLines(origin, this.tools, this.signal)) {
        if (checksum?.file)
          this.#sums.set(pathKeyOf(joinPath(folderOf(path), checksum.file)), { ...checksum, file: null });
        await yieldIfBusy();
      }
    } catch (error) {
      if (!(error instanceof InputError || error instanceof TransferError)) throw error;
      const message = `"${path}" could not be read, so its checksums were not used. ${error.message}`;
      if (error instanceof TransferError && error.kind !== 'permanent')
        throw new TransferError(error.kind, error.code, message);
      this.report.addProblem('', listingFailed(message));
    }
  }

  /**
   * Returns the file's checksums, or undefined if it has none. Returns null if the user's list cannot verify the file.
   * That case is reported as a problem, and the caller must skip the file.
   */
  checksumsFor(file: ListedFile, savedPath: string): Checksum[] | undefined | null {
    if (!this.#userList) {
      const listed =
        this.#sums.size === 0 || isChecksumList(file.path) ? undefined : this.#sums.get(pathKeyOf(file.path));
      return file.checksums ?? (listed && [listed]);
    }
    // A list cannot contain its own checksum, so any line for the list itself is ignored.
    if (file.source.kind === 'link' && splitLink(file.source.url).url.href === this.#userListUrl) return undefined;
    const match = this.#userList.find(file, savedPath);
    if (Array.isArray(match)) return match;
    if (VERIFIES_OTHER_FILES.test(nameOf(file.path))) return file.checksums;
    const reason =
      match === 'ambiguous' ? 'has conflicting checksums for this file name' : 'does not include this file';
    this.report.addProblem(
      savedPath,
      new TransferError('permanent', 'checksum_unavailable', `The checksum list ${reason}.`),
    );
    return null;
  }
}

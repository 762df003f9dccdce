// From what a far side lists to the files that are wanted, each with a safe path, its login and its checksum.
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import {
  type Checksum,
  checksumsByLine,
  folderOf,
  InputError,
  joinPath,
  limits,
  nameOf,
  originOf,
  utf8Length,
} from '@towline/shared';
import { fitForDisk, numbered } from '../core/file-name.ts';
import { joinLink, splitLink } from '../core/link-login.ts';
import type { ListedFile, Listing, ListRequest, Origin } from '../core/listing.ts';
import type { Source } from '../core/source.ts';
import { TransferError } from '../core/transfer-error.ts';
import { collect, MiB } from '../lib/bytes.ts';
import { pathMatcherOf } from '../lib/glob.ts';
import { pace } from '../lib/time-slice.ts';
import { RemoteSource } from '../remotes/common/remote-source.ts';
import { openLink } from '../remotes/registry.ts';
import { find, linkOf } from './find.ts';
import { type Findings, type Found, listingFailed, type Tools } from './found.ts';

const SUMS = /^sha256sums?(\.txt)?$/i;
/** Room for a line on each file of the largest group. */
const MAX_SUMS_BYTES = 32 * MiB;

/** `maxFiles` replaces the limit of a group. */

/** Counts how often a text has come, so that a repeat can be told apart. */
function counter(): (text: string) => number {
  const counts = new Map<string, number>();
  return (text) => {
    const count = counts.get(text) ?? 0;
    counts.set(text, count + 1);
    return count;
  };
}

/** Gives each file a path that stays inside the target's folder, and is no other file's. */
function pathMaker(): (listed: string) => string {
  const repeats = counter();
  const pathFor = (listed: string): string => {
    const path =
      joinPath(...listed.split('/').map((segment) => fitForDisk(segment.slice(0, 2 * limits.nameBytes)))) || 'file';
    const number = repeats(path);
    return number === 0 ? path : pathFor(joinPath(folderOf(path), numbered(nameOf(path), number)));
  };
  return pathFor;
}

function chooser({ include = [], exclude = [], only }: ListRequest): (path: string) => boolean {
  const [included, excluded] = [include.map(pathMatcherOf), exclude.map(pathMatcherOf)];
  const chosen = only && new Set(only);
  return (path) =>
    (chosen?.has(path) ?? true) &&
    (included.length === 0 || included.some((matches) => matches(path))) &&
    !excluded.some((matches) => matches(path));
}

/** The user's login and headers stay with the site that they were given for. */
function withSecrets(source: Origin, given: Origin): Origin {
  if (source.kind !== 'link' || given.kind !== 'link' || originOf(source.url) !== originOf(given.url)) return source;
  const url = source.url.username ? source.url : joinLink(source.url, splitLink(given.url).userInfo);
  return { ...source, url, headers: given.headers };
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

async function* filesOf(
  findings: Findings,
  request: ListRequest,
  tools: Tools,
  signal: AbortSignal,
): AsyncGenerator<ListedFile[]> {
  const [pathFor, isChosen, keyRepeats] = [pathMaker(), chooser(request), counter()];
  const sums = new Map<string, Checksum>();
  const { maxFiles = limits.groupFiles } = request;
  let [seen, count] = [0, 0];

  /** A list that cannot be had just now holds its files back, or they would be taken unchecked. */
  async function noteSums({ source: origin, path }: Found): Promise<void> {
    const source = sourceFor(withSecrets(origin, request.source), tools);
    try {
      await readSums(source, folderOf(path), sums, signal);
    } catch (error) {
      if (!(error instanceof InputError || error instanceof TransferError)) throw error;
      const message = `"${path}" could not be read, so it verifies nothing. ${error.message}`;
      if (error instanceof TransferError && error.kind !== 'permanent')
        throw new TransferError(error.kind, error.code, message);
      findings.problems.push(listingFailed(message));
    } finally {
      source.close?.();
    }
  }

  for await (const batch of findings.batches) {
    if (request.withChecksums) for (const found of batch) if (SUMS.test(nameOf(found.path))) await noteSums(found);
    const files: ListedFile[] = [];
    for (const found of batch) {
      await pace();
      signal.throwIfAborted();
      const [path, repeat] = [pathFor(found.path), keyRepeats(found.key)];
      if (!isChosen(path)) continue;
      if (utf8Length(folderOf(path)) > limits.folderBytes) {
        findings.problems.push(listingFailed(`The path of "${nameOf(path)}" is too long, so it was left out.`));
        continue;
      }
      if (++count > maxFiles) break;
      // A list cannot hold its own checksum, whatever it says.
      const listed = SUMS.test(nameOf(path)) ? undefined : sums.get(found.path);
      files.push({
        ...found,
        key: repeat === 0 ? found.key : `${found.key} ${path}`,
        path,
        source: withSecrets(found.source, request.source),
        size:
          Number.isSafeInteger(found.size) && Number(found.size) >= 0 && Number(found.size) < 2 ** 44
            ? found.size
            : null,
        checksums: found.checksums ?? (listed && [listed]),
      });
    }
    yield files;
    seen += batch.length;
    // Files that are not chosen also take memory and time.
    if (count > maxFiles || seen > 2 * maxFiles)
      throw listingFailed(
        `It has more than the limit of ${maxFiles.toLocaleString('en')} files. Take its parts one by one.`,
      );
  }
}

export async function listFiles(request: ListRequest, tools: Tools, signal: AbortSignal): Promise<Listing> {
  const findings = await find(request, tools, signal);
  const { source } = request;
  const name =
    fitForDisk(findings.name.slice(0, 200).replace(/: /g, ' - ')) ||
    (source.kind === 'link' ? source.url.hostname : 'files');
  return { ...findings, name, batches: filesOf(findings, request, tools, signal) };
}

// Turns the entries that a remote server lists into the requested files, each with a safe path, its login and its
// checksum.

import { joinPath, limits, originOf } from '@towline/shared';
import { pathMatcherOf } from '../../lib/glob.ts';
import { textCounter } from '../../lib/text-counter.ts';
import { yieldIfBusy } from '../../lib/time-slice.ts';
import { sanitizeFileName } from '../../model/file-name.ts';
import { joinLink, splitLink } from '../../model/link-login.ts';
import { withoutSignature } from '../../model/link-signature.ts';
import type { ListedFile, Listing, ListRequest, Origin } from '../../model/listing.ts';
import { ListingReport } from '../../model/listing-report.ts';
import { listingFailed } from '../../model/transfer-error.ts';
import { crawl } from './crawl.ts';
import { findListing } from './find.ts';
import { isChecksumList, ListedChecksums } from './listed-checksums.ts';
import { ListedPaths } from './listed-paths.ts';
import { type DiscoveredListing, ListingTooLargeError, type Tools } from './reader.ts';

const WHOLE_FOLDER = /\/(\*\*)?$/;
const FILES_PER_BATCH = 1000;
const MAX_SIZE = 2 ** 44;

/** The owner's id is omitted because the tools are already bound to the owner. */
type Request = Omit<ListRequest, 'ownerId'>;

function createFileFilter({ include = [], exclude = [], only }: Request): (path: string) => boolean {
  const [included, excluded] = [include.map(pathMatcherOf), exclude.map(pathMatcherOf)];
  const chosenPaths = only && new Set(only);
  return (path) =>
    (chosenPaths?.has(path) ?? true) &&
    (included.length === 0 || included.some((matches) => matches(path))) &&
    !excluded.some((matches) => matches(path));
}

/** Copies the user's login and headers to `source`, but only if it is on the site they were given for. */
function withSecrets(source: Origin, userOrigin: Origin): Origin {
  if (source.kind !== 'link' || userOrigin.kind !== 'link' || originOf(source.url) !== originOf(userOrigin.url))
    return source;
  const url = source.url.username ? source.url : joinLink(source.url, splitLink(userOrigin.url).userInfo);
  return { ...source, url, headers: userOrigin.headers };
}

/** A folder is excluded only by a glob that excludes everything in it. */
function createExclusionMatcher({ exclude = [] }: Request): (path: string) => boolean {
  const forFiles = exclude.map(pathMatcherOf);
  const forFolders = exclude
    .filter((glob) => WHOLE_FOLDER.test(glob))
    .map((glob) => pathMatcherOf(glob.replace(WHOLE_FOLDER, '/')));
  return (path) =>
    path.endsWith('/')
      ? forFolders.some((matches) => matches(joinPath(path, 'file')))
      : path !== '' && forFiles.some((matches) => matches(path));
}

function plausibleSize(size: number | null): number | null {
  return size !== null && Number.isSafeInteger(size) && size >= 0 && size < MAX_SIZE ? size : null;
}

/**
 * Returns a distinct key for a file whose key an earlier file already has, as when an RSS feed repeats a GUID. A
 * numbered path depends on the file's position in the listing, so the link is used in its place.
 */
function keyForDuplicate({ key, path, unnumberedPath, source }: ListedFile): string {
  return `${key} ${unnumberedPath && source.kind === 'link' ? withoutSignature(source.url) : path}`;
}

async function* readFileBatches(
  findings: DiscoveredListing,
  request: Request,
  report: ListingReport,
  tools: Tools,
  signal: AbortSignal,
): AsyncGenerator<ListedFile[]> {
  const [paths, isChosen, keyRepeats] = [new ListedPaths(), createFileFilter(request), textCounter()];
  const checksums = new ListedChecksums(tools, report, signal);
  await checksums.readUserList(request, (origin) => withSecrets(origin, request.source));
  const { maxFiles = limits.groupFiles, withChecksums, only } = request;
  // If the user named specific files, only problems with those files are reported. The crawl's other problems go to a
  // separate report.
  const [missingPaths, crawlReport] = [new Set(only), only ? new ListingReport() : report];
  const batches = crawl(findings, {
    report: crawlReport,
    isExcluded: createExclusionMatcher(request),
    maxFiles,
    // A folder's checksum list may be its last file, but must be read before the folder's first file is yielded.
    keepsFoldersWhole: withChecksums && findings.kind !== 'range',
    clock: tools.clock,
    signal,
  });
  let count = 0;
  for await (const batch of batches) {
    for (const { path, source } of withChecksums ? batch : [])
      if (isChecksumList(path)) await checksums.readListedSums(path, withSecrets(source, request.source));
    let files: ListedFile[] = [];
    for (const listedFile of batch) {
      await yieldIfBusy();
      signal.throwIfAborted();
      const assigned = paths.assign(listedFile.path);
      // The keys in a folder listing contain the files' paths, so they never repeat.
      const isDuplicate = findings.kind !== 'folder' && keyRepeats(listedFile.key) > 0;
      if (!isChosen(assigned?.path ?? listedFile.path.slice(-2 * limits.folderBytes))) continue;
      if (!assigned) {
        report.addProblem(listedFile.path, listingFailed('The path is too long.'));
        continue;
      }
      missingPaths.delete(assigned.path);
      const expected = checksums.checksumsFor(listedFile, assigned.path);
      if (expected === null) continue;
      if (++count > maxFiles) break;
      // Modify the file in place. With a copy, the batch would keep the original in memory too.
      Object.assign(listedFile, assigned, { size: plausibleSize(listedFile.size), checksums: expected });
      listedFile.source = withSecrets(listedFile.source, request.source);
      if (isDuplicate) listedFile.key = keyForDuplicate(listedFile);
      files.push(listedFile);
      if (files.length < FILES_PER_BATCH) continue;
      yield files;
      files = [];
    }
    yield files;
    if (count > maxFiles) throw new ListingTooLargeError(maxFiles, 'files');
    if (only && missingPaths.size === 0) return;
  }
  const cause =
    crawlReport.transientProblem ?? crawlReport.firstProblem ?? listingFailed('The source no longer has this file.');
  for (const path of missingPaths) if (isChosen(path)) report.addProblem(path, cause);
}

export async function listFiles(request: Request, tools: Tools, signal: AbortSignal): Promise<Listing> {
  const findings = await findListing(request, tools, signal);
  const { source } = request;
  const name =
    sanitizeFileName(findings.name.slice(0, 200).replace(/: /g, ' - ')) ||
    (source.kind === 'link' ? source.url.hostname : 'files');
  const [{ kind, isLikelyIndex, commit }, report] = [findings, new ListingReport()];
  return {
    kind,
    isLikelyIndex,
    name,
    commit,
    batches: readFileBatches(findings, request, report, tools, signal),
    report,
  };
}

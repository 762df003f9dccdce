// From what a far side lists to the files that are wanted, each with a safe path, its login and its checksum.

import { joinPath, limits, originOf } from '@towline/shared';
import { fitForDisk } from '../core/file-name.ts';
import { joinLink, splitLink } from '../core/link-login.ts';
import { withoutSignature } from '../core/link-signature.ts';
import type { ListedFile, Listing, ListRequest, Origin } from '../core/listing.ts';
import { ListingReport } from '../core/listing-report.ts';
import { listingFailed } from '../core/transfer-error.ts';
import { pathMatcherOf } from '../lib/glob.ts';
import { textCounter } from '../lib/text-counter.ts';
import { pace } from '../lib/time-slice.ts';
import { crawl } from './crawl.ts';
import { find } from './find.ts';
import { isChecksumList, ListedChecksums } from './listed-checksums.ts';
import { ListedPaths } from './listed-paths.ts';
import { type Findings, ListingTooLarge, type Tools } from './reader.ts';

const WHOLE_FOLDER = /\/(\*\*)?$/;
const FILES_PER_BATCH = 1000;
const MAX_SIZE = 2 ** 44;

/** The tools are the owner's already. */
type Request = Omit<ListRequest, 'ownerId'>;

function chooser({ include = [], exclude = [], only }: Request): (path: string) => boolean {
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

/** A folder is excluded only by a glob that excludes everything in it. */
function exclusionMatcher({ exclude = [] }: Request): (path: string) => boolean {
  const forFiles = exclude.map(pathMatcherOf);
  const forFolders = exclude
    .filter((glob) => WHOLE_FOLDER.test(glob))
    .map((glob) => pathMatcherOf(glob.replace(WHOLE_FOLDER, '/')));
  return (path) =>
    path.endsWith('/')
      ? forFolders.some((matches) => matches(joinPath(path, 'file')))
      : path !== '' && forFiles.some((matches) => matches(path));
}

function credibleSize(size: number | null): number | null {
  return size !== null && Number.isSafeInteger(size) && size >= 0 && size < MAX_SIZE ? size : null;
}

/** For a file whose key an earlier file has, as when a feed repeats a GUID. A numbered path depends on the file's position. */
function keyOfRepeat({ key, path, unnumberedPath, source }: ListedFile): string {
  return `${key} ${unnumberedPath && source.kind === 'link' ? withoutSignature(source.url) : path}`;
}

async function* filesOf(
  findings: Findings,
  request: Request,
  report: ListingReport,
  tools: Tools,
  signal: AbortSignal,
): AsyncGenerator<ListedFile[]> {
  const [paths, isChosen, keyRepeats] = [new ListedPaths(), chooser(request), textCounter()];
  const checksums = new ListedChecksums(tools, report, signal);
  await checksums.readGiven(request, (origin) => withSecrets(origin, request.source));
  const { maxFiles = limits.groupFiles, withChecksums, only } = request;
  // A user who has named the files wants nothing else, so only those files have to be accounted for.
  const [awaited, crawlReport] = [new Set(only), only ? new ListingReport() : report];
  const batches = crawl(findings, {
    report: crawlReport,
    isExcluded: exclusionMatcher(request),
    maxFiles,
    // A folder's checksum list may be its last file, and must be read before its first file is taken.
    keepsFoldersWhole: withChecksums && findings.kind !== 'range',
    clock: tools.clock,
    signal,
  });
  let count = 0;
  for await (const batch of batches) {
    for (const { path, source } of withChecksums ? batch : [])
      if (isChecksumList(path)) await checksums.read(path, withSecrets(source, request.source));
    let files: ListedFile[] = [];
    for (const found of batch) {
      await pace();
      signal.throwIfAborted();
      const assigned = paths.assign(found.path);
      // A folder's keys hold the files' paths, and so never repeat.
      const isRepeat = findings.kind !== 'folder' && keyRepeats(found.key) > 0;
      if (!isChosen(assigned?.path ?? found.path.slice(-2 * limits.folderBytes))) continue;
      if (!assigned) {
        report.addProblem(found.path, listingFailed('The path is too long.'));
        continue;
      }
      awaited.delete(assigned.path);
      const expected = checksums.of(found, assigned.path);
      if (expected === null) continue;
      if (++count > maxFiles) break;
      // The file is changed in place, because its batch would keep the original in memory beside a copy.
      Object.assign(found, assigned, { size: credibleSize(found.size), checksums: expected });
      found.source = withSecrets(found.source, request.source);
      if (isRepeat) found.key = keyOfRepeat(found);
      files.push(found);
      if (files.length < FILES_PER_BATCH) continue;
      yield files;
      files = [];
    }
    yield files;
    if (count > maxFiles) throw new ListingTooLarge(maxFiles, 'files');
    if (only && awaited.size === 0) return;
  }
  const cause =
    crawlReport.transientProblem ?? crawlReport.firstProblem ?? listingFailed('The source no longer has this file.');
  for (const path of awaited) if (isChosen(path)) report.addProblem(path, cause);
}

export async function listFiles(request: Request, tools: Tools, signal: AbortSignal): Promise<Listing> {
  const findings = await find(request, tools, signal);
  const { source } = request;
  const name =
    fitForDisk(findings.name.slice(0, 200).replace(/: /g, ' - ')) ||
    (source.kind === 'link' ? source.url.hostname : 'files');
  const [{ kind, isLikelyIndex, commit }, report] = [findings, new ListingReport()];
  return { kind, isLikelyIndex, name, commit, batches: filesOf(findings, request, report, tools, signal), report };
}

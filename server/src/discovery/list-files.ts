// From what a far side lists to the files that are wanted, each with a safe path, its login and its checksum.
import { folderOf, joinPath, limits, nameOf, originOf, utf8Length } from '@towline/shared';
import { fitForDisk, numbered } from '../core/file-name.ts';
import { joinLink, splitLink } from '../core/link-login.ts';
import type { ListedFile, Listing, ListRequest, Origin } from '../core/listing.ts';
import { ListingReport } from '../core/listing-report.ts';
import { pathMatcherOf } from '../lib/glob.ts';
import { pace } from '../lib/time-slice.ts';
import { crawl } from './crawl.ts';
import { find } from './find.ts';
import { isChecksumList, ListedChecksums } from './listed-checksums.ts';
import { type Findings, ListingTooLarge, listingFailed, type Tools } from './reader.ts';

const WHOLE_FOLDER = /\/(\*\*)?$/;
const FILES_PER_BATCH = 1000;
const MAX_SIZE = 2 ** 44;

/** The tools are the owner's already. */
type Request = Omit<ListRequest, 'ownerId'>;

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
function pathMaker(): (listed: string) => Pick<ListedFile, 'path' | 'unnumberedPath'> {
  const repeats = counter();
  function unique(path: string): string {
    const number = repeats(path);
    return number === 0 ? path : unique(joinPath(folderOf(path), numbered(nameOf(path), number)));
  }
  return (listed) => {
    const segments = listed.split('/').map((segment) => fitForDisk(segment.slice(0, 2 * limits.nameBytes)));
    const wanted = joinPath(...segments) || 'file';
    const path = unique(wanted);
    return path === wanted ? { path } : { path, unnumberedPath: wanted };
  };
}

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

async function* filesOf(
  findings: Findings,
  request: Request,
  report: ListingReport,
  tools: Tools,
  signal: AbortSignal,
): AsyncGenerator<ListedFile[]> {
  const [pathFor, isChosen, keyRepeats] = [pathMaker(), chooser(request), counter()];
  const checksums = new ListedChecksums(tools, report, signal);
  const { maxFiles = limits.groupFiles, withChecksums } = request;
  // A folder's checksum list may be its last file, and must be read before the first file is taken.
  const filesPerBatch = withChecksums && findings.kind !== 'range' ? Number.POSITIVE_INFINITY : FILES_PER_BATCH;
  const options = {
    report,
    isExcluded: exclusionMatcher(request),
    maxFiles,
    filesPerBatch,
    clock: tools.clock,
    signal,
  };
  let count = 0;
  for await (const batch of crawl(findings, options)) {
    for (const { path, source } of withChecksums ? batch : [])
      if (isChecksumList(path)) await checksums.read(path, withSecrets(source, request.source));
    const files: ListedFile[] = [];
    for (const found of batch) {
      await pace();
      signal.throwIfAborted();
      const [paths, repeat] = [pathFor(found.path), keyRepeats(found.key)];
      if (!isChosen(paths.path)) continue;
      if (utf8Length(folderOf(paths.path)) > limits.folderBytes) {
        report.addProblem(paths.path, listingFailed('The path is too long.'));
        continue;
      }
      if (++count > maxFiles) break;
      files.push({
        ...found,
        ...paths,
        key: repeat === 0 ? found.key : `${found.key} ${paths.path}`,
        source: withSecrets(found.source, request.source),
        size: credibleSize(found.size),
        checksums: found.checksums ?? checksums.of(found.path),
      });
    }
    yield files;
    if (count > maxFiles) throw new ListingTooLarge(maxFiles, 'files');
  }
}

export async function listFiles(request: Request, tools: Tools, signal: AbortSignal): Promise<Listing> {
  const findings = await find(request, tools, signal);
  const { source } = request;
  const name =
    fitForDisk(findings.name.slice(0, 200).replace(/: /g, ' - ')) ||
    (source.kind === 'link' ? source.url.hostname : 'files');
  const [{ kind, isLikelyIndex }, report] = [findings, new ListingReport()];
  return { kind, isLikelyIndex, name, batches: filesOf(findings, request, report, tools, signal), report };
}

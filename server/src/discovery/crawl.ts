// Runs the readers of a listing, accounts for every entry, and applies the limits of the whole listing.
// A reader that collects entries before it yields them also applies those limits while it reads.

import { limits } from '@towline/shared';
import type { ListedFile } from '../core/listing.ts';
import type { ListingReport } from '../core/listing-report.ts';
import { listingFailed, TransferError } from '../core/transfer-error.ts';
import { type Clock, MINUTE, SECOND, sleep } from '../lib/clock.ts';
import { pace } from '../lib/time-slice.ts';
import { type Entry, type Findings, ListingTooLarge, type Part, type Reader } from './reader.ts';

/** After this many transient problems the server is taken to be down, and the whole listing is tried again later. */
const MAX_TRANSIENT_PROBLEMS = 8;
const FILES_PER_BATCH = 1000;
const CANDIDATES_PER_BATCH = 50;
const CUT = 'The listing ends in the middle, so files may be missing.';
const TOO_DEEP = `The folder is deeper than the limit of ${limits.groupDepth} folders.`;

export interface CrawlOptions {
  report: ListingReport;
  /** Whether the user's patterns exclude this entry. A folder's path ends in a slash. */
  isExcluded(path: string): boolean;
  maxFiles: number;
  /** Each batch then holds all files of a folder, from all of its pages. */
  keepsFoldersWhole: boolean;
  clock: Clock;
  signal: AbortSignal;
}

function charactersIn(entry: Entry): number {
  if (entry.type !== 'file') return entry.path.length + (('url' in entry && entry.url?.href.length) || 0);
  const { path, source } = entry.file;
  const links = source.kind === 'link' ? [source.url, ...(source.mirrors ?? [])] : [];
  return links.reduce((sum, { href }) => sum + href.length, path.length);
}

/** Counts each entry when it is found, which is long before a folder is read. */
function entryCounter(maxFiles: number): (entry: Entry) => void {
  const counts = { file: 0, folder: 0, page: 0, candidate: 0, leftOut: 0, unreadable: 0 };
  let characters = 0;
  return (entry) => {
    counts[entry.type] += 1;
    characters += charactersIn(entry);
    if (counts.folder + counts.page > limits.groupFolders)
      throw new ListingTooLarge(limits.groupFolders, 'folders and pages');
    // Files that the user has not chosen also take memory and time.
    if (counts.file > 2 * maxFiles || counts.leftOut + counts.unreadable > 2 * maxFiles || counts.candidate > maxFiles)
      throw new ListingTooLarge(maxFiles, 'files');
    if (characters > limits.listingCharacters)
      throw new ListingTooLarge(limits.listingCharacters, 'characters in its links and names');
  };
}

/** Yields the files of a listing, level by level. It throws if the first part cannot be opened, or at a limit. */
export async function* crawl(findings: Findings, options: CrawlOptions): AsyncGenerator<ListedFile[]> {
  const { report, isExcluded, maxFiles, keepsFoldersWhole, clock, signal } = options;
  const count = entryCounter(maxFiles);
  const queue: Extract<Entry, { type: 'folder' | 'candidate' }>[] = [];
  const files: ListedFile[] = [];

  /** A part that fails does not stop the other parts. */
  function noteFailure(path: string, error: unknown): null {
    if (!(error instanceof TransferError) || error instanceof ListingTooLarge || signal.aborted) throw error;
    report.addProblem(path, error);
    return null;
  }

  async function openWithOneRetry(part: Part): Promise<Reader> {
    try {
      return await part.open();
    } catch (error) {
      if (!(error instanceof TransferError) || error.kind !== 'transient') throw error;
      const waitMs = error.details.retryAfterMs ?? 0;
      if (waitMs > MINUTE) throw error;
      await sleep(clock, Math.max(waitMs, SECOND / 4), signal);
      return part.open();
    }
  }

  function account(entry: Exclude<Entry, { type: 'file' | 'page' }>): void {
    if (isExcluded(entry.path)) return;
    if (entry.type === 'leftOut') report.leaveOut(entry.path, entry.reason);
    else if (entry.type === 'unreadable') report.addProblem(entry.path, listingFailed(entry.reason));
    else if (entry.path.split('/').length - 1 > limits.groupDepth)
      report.addProblem(entry.path, listingFailed(TOO_DEEP));
    else queue.push(entry);
  }

  /** Reads a folder with its further pages. */
  async function* read(path: string, first: Reader): AsyncGenerator<ListedFile[]> {
    const pages: Part[] = [{ path, open: async () => first }];
    for (let page = pages.shift(); page; page = pages.shift()) {
      try {
        const reader = await openWithOneRetry(page);
        let step = await reader.next();
        for (; !step.done; step = await reader.next()) {
          const entry = step.value;
          count(entry);
          if (entry.type === 'file') files.push(entry.file);
          else if (entry.type === 'page') pages.push(entry);
          else account(entry);
          if (!keepsFoldersWhole && files.length >= FILES_PER_BATCH) yield files.splice(0);
          await pace();
          signal.throwIfAborted();
        }
        if (!step.value) throw listingFailed(CUT);
      } catch (error) {
        noteFailure(page.path, error);
      }
      if (!keepsFoldersWhole && pages.length > 0) yield files.splice(0);
    }
  }

  try {
    yield* read('', await findings.open());
    yield files.splice(0);
    while (queue.length > 0 && report.transientCount < MAX_TRANSIENT_PROBLEMS) {
      const parts = queue.splice(0, findings.atOnce ?? 1);
      const readers = await Promise.all(
        parts.map((part) => openWithOneRetry(part).catch((error: unknown) => noteFailure(part.path, error))),
      );
      for (const [index, { type, path }] of parts.entries()) {
        if (readers[index]) yield* read(path, readers[index]);
        // Most candidates give only one file, and each batch costs a group a transaction.
        if (type === 'folder' || files.length >= CANDIDATES_PER_BATCH) yield files.splice(0);
      }
    }
    if (files.length > 0) yield files;
    for (const { path } of queue) report.addProblem(path, listingFailed('The listing stopped before this part.'));
  } finally {
    findings.close?.();
  }
}

// Runs the readers of a listing, records what happens to every entry, and enforces the limits for the whole listing. A
// reader that collects entries before yielding them also enforces these limits while it reads.

import { limits } from '@towline/shared';
import type { Clock } from '../../lib/clock.ts';
import { yieldIfBusy } from '../../lib/time-slice.ts';
import type { ListedFile } from '../../model/listing.ts';
import type { ListingReport } from '../../model/listing-report.ts';
import { listingFailed, TransferError } from '../../model/transfer-error.ts';
import { PartQueue } from './part-queue.ts';
import { type DiscoveredListing, type Entry, type ListingPart, ListingTooLargeError, type Reader } from './reader.ts';

/** After this many transient errors the server is assumed to be down, and the whole listing is retried later. */
const MAX_TRANSIENT_PROBLEMS = 8;
const FILES_PER_BATCH = 1000;
const CANDIDATES_PER_BATCH = 50;
const TRUNCATED = 'The listing is incomplete, so files may be missing.';
const TOO_DEEP = `The folder is nested deeper than the limit of ${limits.groupDepth} levels.`;

export interface CrawlOptions {
  report: ListingReport;
  /** Whether the user's patterns exclude this entry. A folder's path ends in a slash. */
  isExcluded(path: string): boolean;
  maxFiles: number;
  /** If true, all files of a folder, from all of its pages, are yielded in the same batch. */
  keepsFoldersWhole: boolean;
  clock: Clock;
  signal: AbortSignal;
}

function countCharacters(entry: Entry): number {
  if (entry.type !== 'file') return entry.path.length + (('url' in entry && entry.url?.href.length) || 0);
  const { path, source } = entry.file;
  const links = source.kind === 'link' ? [source.url, ...(source.mirrors ?? [])] : [];
  return links.reduce((sum, { href }) => sum + href.length, path.length);
}

/**
 * Returns a function that counts an entry and throws at a limit. A folder is counted when it is found, which is long
 * before it is read.
 */
function createEntryCounter(maxFiles: number): (entry: Entry) => void {
  const counts = { file: 0, folder: 0, page: 0, candidate: 0, leftOut: 0, unreadable: 0 };
  let characters = 0;
  return (entry) => {
    counts[entry.type] += 1;
    characters += countCharacters(entry);
    if (counts.folder + counts.page > limits.groupFolders)
      throw new ListingTooLargeError(limits.groupFolders, 'folders and pages');
    // The limit is twice `maxFiles`, because files that the user has not chosen are counted too. They also take memory
    // and time.
    if (counts.file > 2 * maxFiles || counts.leftOut + counts.unreadable > 2 * maxFiles || counts.candidate > maxFiles)
      throw new ListingTooLargeError(maxFiles, 'files');
    if (characters > limits.listingCharacters)
      throw new ListingTooLargeError(limits.listingCharacters, 'characters in its links and names');
  };
}

/**
 * Yields the files of a listing in batches, breadth first. Throws if the first part cannot be opened or a limit is
 * exceeded.
 */
export async function* crawl(findings: DiscoveredListing, options: CrawlOptions): AsyncGenerator<ListedFile[]> {
  const { report, isExcluded, maxFiles, keepsFoldersWhole, clock, signal } = options;
  const countEntry = createEntryCounter(maxFiles);
  const queue = new PartQueue(findings.atOnce ?? (() => 1), clock, signal);
  const files: ListedFile[] = [];

  /**
   * Reports a failed part as a problem, so that the other parts are still read. Rethrows limit errors, aborts and
   * unexpected errors.
   */
  function reportFailure(path: string, error: unknown): null {
    if (!(error instanceof TransferError) || error instanceof ListingTooLargeError || signal.aborted) throw error;
    report.addProblem(path, error);
    return null;
  }

  function reportOrEnqueue(entry: Exclude<Entry, { type: 'file' | 'page' }>): void {
    if (isExcluded(entry.path)) return;
    if (entry.type === 'leftOut') report.leaveOut(entry.path, entry.reason);
    else if (entry.type === 'unreadable') report.addProblem(entry.path, listingFailed(entry.reason));
    else if (entry.path.split('/').length - 1 > limits.groupDepth)
      report.addProblem(entry.path, listingFailed(TOO_DEEP));
    else queue.push(entry);
  }

  /** Reads a folder, including its subsequent pages. */
  async function* readFolder(path: string, first: Reader): AsyncGenerator<ListedFile[]> {
    const pages: ListingPart[] = [{ path, open: async () => first }];
    for (let page = pages.shift(); page; page = pages.shift()) {
      try {
        const reader = await queue.open(page);
        let step = await reader.next();
        for (; !step.done; step = await reader.next()) {
          const entry = step.value;
          countEntry(entry);
          if (entry.type === 'file') files.push(entry.file);
          else if (entry.type === 'page') pages.push(entry);
          else reportOrEnqueue(entry);
          if (!keepsFoldersWhole && files.length >= FILES_PER_BATCH) yield files.splice(0);
          await yieldIfBusy();
          signal.throwIfAborted();
        }
        if (!step.value) throw listingFailed(TRUNCATED);
      } catch (error) {
        reportFailure(page.path, error);
      }
      if (!keepsFoldersWhole && pages.length > 0) yield files.splice(0);
    }
  }

  try {
    yield* readFolder('', await findings.open({ signal, isFarAhead: false }));
    yield files.splice(0);
    while (report.transientCount < MAX_TRANSIENT_PROBLEMS) {
      const part = queue.shift();
      if (!part) break;
      const reader = await queue.open(part).catch((error: unknown) => reportFailure(part.path, error));
      if (reader) yield* readFolder(part.path, reader);
      // Most candidates yield only one file, and a group needs one transaction per batch, so their files are collected
      // into larger batches.
      if (part.type === 'folder' || files.length >= CANDIDATES_PER_BATCH) yield files.splice(0);
    }
    if (files.length > 0) yield files;
    for (const { path } of queue.parts)
      report.addProblem(path, listingFailed('The listing stopped before it reached this folder or page.'));
  } finally {
    queue.close();
    findings.close?.();
  }
}

import { type ListingKind, readLinkRange } from '@towline/shared';
import { withDeadline } from '../../lib/abort.ts';
import { KiB, peek } from '../../lib/bytes.ts';
import { SECOND } from '../../lib/clock.ts';
import { lastSegmentOf } from '../../model/file-name.ts';
import type { Origin } from '../../model/listing.ts';
import type { Reading, Source } from '../../model/source.ts';
import { TransferError, tooSlow } from '../../model/transfer-error.ts';
import { hasFileExtension } from '../http/naming.ts';
import { isPageName } from '../http/placeholder-detection.ts';
import { XML_LISTINGS } from './find.ts';
import { listFiles } from './list-files.ts';
import { rootElementName } from './markup.ts';
import type { Tools } from './reader.ts';

/** Enough batches to describe the listing in the error message. The preview lists the rest. */
const MAX_BATCHES_COUNTED = 40;
const COUNT_TIMEOUT_MS = 20 * SECOND;

const DESCRIPTIONS: Record<ListingKind, (files: string) => string> = {
  index: (files) => `This link is a folder with ${files}.`,
  folder: (files) => `This link is a folder with ${files}.`,
  range: (files) => `The site has no file with this exact name. The link is a range of ${files}.`,
  page: (files) =>
    `This link is a web page with links to ${files}. If you expected a single file, the page may be a login page.`,
  feed: (files) => `This link is an RSS or Atom feed with ${files}.`,
  metalink: (files) => `This link is a Metalink for ${files}.`,
  repository: (files) => `This link is a Hugging Face repository with ${files}.`,
};

type LinkOrigin = Extract<Origin, { kind: 'link' }>;

/** Throws `many_files` if the link expands to files and `accepts` returns true for its kind of listing. */
async function throwIfListing(
  source: LinkOrigin,
  tools: Tools,
  accepts: (kind: ListingKind) => boolean,
  signal: AbortSignal,
): Promise<void> {
  const counted = { kind: null as ListingKind | null, files: 0, batches: 0, isAll: false, hasProblem: false };
  async function count(deadlineSignal: AbortSignal): Promise<void> {
    const { kind, batches, report } = await listFiles({ source, withChecksums: false }, tools, deadlineSignal);
    if (!accepts(kind)) return;
    counted.kind = kind;
    if (kind === 'range')
      return void Object.assign(counted, { files: readLinkRange(source.url.href)?.count, isAll: true });
    for await (const { length } of batches) {
      counted.files += length;
      if (++counted.batches > MAX_BATCHES_COUNTED) return;
    }
    Object.assign(counted, { isAll: true, hasProblem: report.failure !== null });
  }
  await withDeadline(signal, COUNT_TIMEOUT_MS, tooSlow, count).catch((error: unknown) => {
    if (!(error instanceof TransferError)) throw error;
  });
  const { kind, files, batches, isAll, hasProblem } = counted;
  // An RSS feed yields its first file only after its last page has been read.
  if (kind === 'feed' && batches === 0)
    throw new TransferError('permanent', 'many_files', DESCRIPTIONS.feed('many pages'));
  if (!kind || (files === 0 && (isAll || batches === 0))) return;
  const amount = `${isAll && !hasProblem ? '' : 'at least '}${files.toLocaleString('en')} file${files === 1 ? '' : 's'}`;
  throw new TransferError('permanent', 'many_files', DESCRIPTIONS[kind](files === 0 ? 'many folders' : amount));
}

/**
 * Wraps the source of a link that was pasted in the web UI. If the link turns out to expand to many files, opening it
 * throws `many_files`, so that the user is offered a choice.
 */
export function withListingDetection(source: Source, origin: LinkOrigin, tools: Tools): Source {
  const { url } = origin;
  const name = url.pathname.endsWith('/') ? '' : lastSegmentOf(url);
  const hasRange = readLinkRange(url.href) !== null;

  async function onOpenError(error: unknown, signal: AbortSignal): Promise<never> {
    if (!(error instanceof TransferError)) throw error;
    const { code, details } = error;
    // If the link names a file but returns a web page, that page is a login page, whatever it links to.
    const namesFile = hasFileExtension(name) && !isPageName(name);
    if (
      code === 'web_page' ||
      code === 'source_missing' ||
      (hasRange && [400, 403, 404].includes(details.httpStatus ?? 0))
    )
      await throwIfListing(origin, tools, (kind) => kind !== 'page' || !namesFile, signal);
    throw error;
  }

  /**
   * Checks a successful response too, because an RSS feed, a Metalink or a site's front page would otherwise be saved
   * as a file.
   */
  async function checkBodyForListing(reading: Reading, signal: AbortSignal): Promise<Reading> {
    if (!url.protocol.startsWith('http') || hasRange) return reading;
    const first = await peek(reading.body, 16);
    if (!/^(\ufeff)?\s*(<|$)/.test(first.head.toString())) return { ...reading, body: first.stream };
    const { head, stream } = await peek(first.stream, 4 * KiB);
    if (XML_LISTINGS.has(rootElementName(head.toString())) || name === '')
      await throwIfListing(origin, tools, (kind) => kind !== 'page', signal);
    return { ...reading, body: stream };
  }

  const checkOpening = <Opened extends Reading | null>(
    opening: Promise<Opened>,
    signal: AbortSignal,
  ): Promise<Opened | Reading> =>
    opening.then<Opened | Reading>(
      (reading) => reading && checkBodyForListing(reading, signal),
      (error: unknown) => onOpenError(error, signal),
    );
  return {
    open: (signal) => checkOpening(source.open(signal), signal),
    openIfChanged: (knownVersion, signal) =>
      checkOpening(source.openIfChanged?.(knownVersion, signal) ?? source.open(signal), signal),
    openRange: (...args) => source.openRange(...args),
    close: () => source.close?.(),
  };
}

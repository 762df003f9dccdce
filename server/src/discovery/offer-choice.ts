import { type ListingKind, readLinkRange } from '@towline/shared';
import { lastSegmentOf } from '../core/file-name.ts';
import type { Origin } from '../core/listing.ts';
import type { Reading, Source } from '../core/source.ts';
import { TransferError, tooSlow } from '../core/transfer-error.ts';
import { withDeadline } from '../lib/abort.ts';
import { KiB, peek } from '../lib/bytes.ts';
import { SECOND } from '../lib/clock.ts';
import { hasOwnExtension } from '../remotes/http/naming.ts';
import { isPageName } from '../remotes/http/not-the-file.ts';
import { XML_LISTINGS } from './find.ts';
import { listFiles } from './list-files.ts';
import { rootOf } from './markup.ts';
import type { Tools } from './reader.ts';

/** Enough to say what it is. The preview lists the rest. */
const MAX_BATCHES_COUNTED = 40;
const COUNT_WITHIN_MS = 20 * SECOND;

const WHAT_IT_IS: Record<ListingKind, (files: string) => string> = {
  index: (files) => `This is a folder of ${files}.`,
  folder: (files) => `This is a folder of ${files}.`,
  range: (files) => `The site has no file of this name. As a range, it stands for ${files}.`,
  page: (files) => `This is a web page with links to ${files}. If you expected a file, it may be a login page.`,
  feed: (files) => `This is a feed with ${files}.`,
  metalink: (files) => `This is a Metalink for ${files}.`,
  repository: (files) => `This is a Hugging Face repository of ${files}.`,
};

type LinkOrigin = Extract<Origin, { kind: 'link' }>;

/** Throws `many_files` if the link stands for files, as one of the kinds that `accepts` takes. */
async function offer(
  source: LinkOrigin,
  tools: Tools,
  accepts: (kind: ListingKind) => boolean,
  signal: AbortSignal,
): Promise<void> {
  const seen = { kind: null as ListingKind | null, files: 0, batches: 0, isAll: false, hasProblem: false };
  async function count(limited: AbortSignal): Promise<void> {
    const { kind, batches, report } = await listFiles({ source, withChecksums: false }, tools, limited);
    if (!accepts(kind)) return;
    seen.kind = kind;
    if (kind === 'range')
      return void Object.assign(seen, { files: readLinkRange(source.url.href)?.count, isAll: true });
    for await (const { length } of batches) {
      seen.files += length;
      if (++seen.batches > MAX_BATCHES_COUNTED) return;
    }
    Object.assign(seen, { isAll: true, hasProblem: report.failure !== null });
  }
  await withDeadline(signal, COUNT_WITHIN_MS, tooSlow, count).catch((error: unknown) => {
    if (!(error instanceof TransferError)) throw error;
  });
  const { kind, files, batches, isAll, hasProblem } = seen;
  // A feed gives its first file only after its last page.
  if (kind === 'feed' && batches === 0)
    throw new TransferError('permanent', 'many_files', WHAT_IT_IS.feed('many pages'));
  if (!kind || (files === 0 && (isAll || batches === 0))) return;
  const amount = `${isAll && !hasProblem ? '' : 'at least '}${files.toLocaleString('en')} file${files === 1 ? '' : 's'}`;
  throw new TransferError('permanent', 'many_files', WHAT_IT_IS[kind](files === 0 ? 'many folders' : amount));
}

/** For a link that was pasted in the page. Where it turns out to stand for many files, its user gets the choice. */
export function offeringChoice(source: Source, origin: LinkOrigin, tools: Tools): Source {
  const { url } = origin;
  const name = url.pathname.endsWith('/') ? '' : lastSegmentOf(url);
  const hasRange = readLinkRange(url.href) !== null;

  async function onRefusal(error: unknown, signal: AbortSignal): Promise<never> {
    if (!(error instanceof TransferError)) throw error;
    const { code, details } = error;
    // A page in place of a named file is a login page, whatever it links to.
    const namesFile = hasOwnExtension(name) && !isPageName(name);
    if (
      code === 'web_page' ||
      code === 'source_missing' ||
      (hasRange && [400, 403, 404].includes(details.httpStatus ?? 0))
    )
      await offer(origin, tools, (kind) => kind !== 'page' || !namesFile, signal);
    throw error;
  }

  /** A feed, a Metalink and a site's front page would be saved as they are. */
  async function unlessListing(reading: Reading, signal: AbortSignal): Promise<Reading> {
    if (!url.protocol.startsWith('http') || hasRange) return reading;
    const first = await peek(reading.body, 16);
    if (!/^(\ufeff)?\s*(<|$)/.test(first.head.toString())) return { ...reading, body: first.stream };
    const { head, stream } = await peek(first.stream, 4 * KiB);
    if (XML_LISTINGS.has(rootOf(head.toString())) || name === '')
      await offer(origin, tools, (kind) => kind !== 'page', signal);
    return { ...reading, body: stream };
  }

  const checked = <Opened extends Reading | null>(
    opening: Promise<Opened>,
    signal: AbortSignal,
  ): Promise<Opened | Reading> =>
    opening.then<Opened | Reading>(
      (reading) => reading && unlessListing(reading, signal),
      (error: unknown) => onRefusal(error, signal),
    );
  return {
    open: (signal) => checked(source.open(signal), signal),
    openIfChanged: (known, signal) => checked(source.openIfChanged?.(known, signal) ?? source.open(signal), signal),
    openRange: (...call) => source.openRange(...call),
    close: () => source.close?.(),
  };
}

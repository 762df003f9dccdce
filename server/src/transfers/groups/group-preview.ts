import { limits, type Preview, Problem } from '@towline/shared';
import { withDeadline } from '../../lib/abort.ts';
import { SECOND } from '../../lib/clock.ts';
import { splitLink } from '../../model/link-login.ts';
import type { ListFiles, Listing, ListRequest, Origin } from '../../model/listing.ts';
import { fileUrl } from '../../model/remote-path.ts';
import { TransferError } from '../../model/transfer-error.ts';

/** Shorter than the one minute after which reverse proxies abandon a request without a reply. */
const PREVIEW_TIMEOUT_MS = 45 * SECOND;

function displayUrlOf(source: Origin): string {
  return source.kind === 'link' ? splitLink(source.url).url.href : fileUrl(source.from.name, source.path);
}

function previewTimeoutError(): TransferError {
  return new TransferError(
    'transient',
    'stalled',
    'The preview timed out before the listing finished, so there may be more files.',
  );
}

/** A listing that fails after its first batch still gives a preview, which names the problem. */
export async function previewOf(
  listFiles: ListFiles,
  request: ListRequest,
  signal: AbortSignal,
): Promise<Omit<Preview, 'freeBytes' | 'hasChecksum'>> {
  const summary: Pick<Preview, 'items' | 'total' | 'totalBytes'> = { items: [], total: 0, totalBytes: 0 };
  let startedListing: Listing | undefined;
  async function list(deadlineSignal: AbortSignal): Promise<undefined> {
    const listing = await listFiles(request, deadlineSignal);
    for await (const files of listing.batches) {
      startedListing = listing;
      for (const { source, path, size } of files) {
        if (++summary.total <= limits.previewFiles) summary.items.push({ url: displayUrlOf(source), path, size });
        summary.totalBytes += size ?? 0;
      }
    }
    startedListing = listing;
  }
  const interruption = await withDeadline(signal, PREVIEW_TIMEOUT_MS, previewTimeoutError, list).catch(
    (error: unknown) => {
      if (!(error instanceof TransferError)) throw error;
      return error.message;
    },
  );
  if (!startedListing) throw new Problem('remote_failed', String(interruption));
  const { kind, name, report } = startedListing;
  const { leftOut, leftOutCount, failure } = report;
  return { kind, name, ...summary, problem: interruption ?? failure?.message ?? null, leftOut, leftOutCount };
}

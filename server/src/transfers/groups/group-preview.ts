import { limits, type Preview, Problem } from '@towline/shared';
import { splitLink } from '../../core/link-login.ts';
import type { ListFiles, Listing, ListRequest, Origin } from '../../core/listing.ts';
import { fileUrl } from '../../core/remote-path.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { withDeadline } from '../../lib/abort.ts';
import { SECOND } from '../../lib/clock.ts';

/** Under the minute after which reverse proxies give up on a silent reply. */
const PREVIEW_WITHIN_MS = 45 * SECOND;

function shown(source: Origin): string {
  return source.kind === 'link' ? splitLink(source.url).url.href : fileUrl(source.from.name, source.path);
}

function unfinished(): TransferError {
  return new TransferError(
    'transient',
    'stalled',
    'It takes longer to list than a preview waits, so there may be more.',
  );
}

/** A listing that fails after its first batch still gives a preview, which names the problem. */
export async function previewOf(
  listFiles: ListFiles,
  request: ListRequest,
  signal: AbortSignal,
): Promise<Omit<Preview, 'freeBytes' | 'hasChecksum'>> {
  const found: Pick<Preview, 'items' | 'total' | 'totalBytes'> = { items: [], total: 0, totalBytes: 0 };
  let begun: Listing | undefined;
  async function list(limited: AbortSignal): Promise<undefined> {
    const listing = await listFiles(request, limited);
    for await (const files of listing.batches) {
      begun = listing;
      for (const { source, path, size } of files) {
        if (++found.total <= limits.previewFiles) found.items.push({ url: shown(source), path, size });
        found.totalBytes += size ?? 0;
      }
    }
    begun = listing;
  }
  const interruption = await withDeadline(signal, PREVIEW_WITHIN_MS, unfinished, list).catch((error: unknown) => {
    if (!(error instanceof TransferError)) throw error;
    return error.message;
  });
  if (!begun) throw new Problem('remote_failed', String(interruption));
  const { kind, name, report } = begun;
  const { leftOut, leftOutCount, failure } = report;
  return { kind, name, ...found, problem: interruption ?? failure?.message ?? null, leftOut, leftOutCount };
}

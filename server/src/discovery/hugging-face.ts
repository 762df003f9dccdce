// A repository on the Hugging Face Hub, by the tree API that its own client reads.
import { z } from 'zod';
import { percentDecoded } from '../core/file-name.ts';
import { encodePath } from '../core/remote-path.ts';
import { MiB } from '../lib/bytes.ts';
import { firstHeader } from '../net/http-headers.ts';
import type { Document, ReadDocument } from './documents.ts';
import { linkIn, nextInLinkHeader } from './links.ts';
import { type Entry, type Findings, linkTo, listingFailed, type Reader, readerOf } from './reader.ts';

const ADDRESS = /^\/(?:(datasets|spaces)\/)?([\w.-]+\/[\w.-]+)(?:\/tree\/(refs\/\w+\/[^/]+|[^/]+)(?:\/(.*?))?)?\/?$/;
/** The Hub's own pages, which look like an owner's name. */
const NO_OWNER =
  /^(api|blog|collections|datasets|docs|learn|models|organizations|papers|posts|settings|spaces|tasks)\//;
const MAX_PAGE_LENGTH = 4 * MiB;

const entriesSchema = z.array(
  z.object({
    type: z.string(),
    path: z.string(),
    oid: z.string(),
    size: z.number().optional(),
    lfs: z.object({ oid: z.string() }).nullish(),
  }),
);

function entriesIn(page: Document | null): z.infer<typeof entriesSchema> {
  try {
    return entriesSchema.parse(JSON.parse(page && page.bytes.length <= MAX_PAGE_LENGTH ? page.bytes.toString() : ''));
  } catch {
    throw listingFailed('The Hub did not answer with a list of files.');
  }
}

/** Null if the link is not to a repository, or to a folder in one. */
export function listRepository(link: URL, hub: URL, read: ReadDocument): Findings | null {
  const [, type, repository, revision = 'main', folder = ''] = ADDRESS.exec(link.pathname) ?? [];
  if (link.origin !== hub.origin || !repository || (!type && NO_OWNER.test(repository))) return null;
  const at = encodeURIComponent(percentDecoded(revision));
  const prefix = percentDecoded(folder).replace(/.$/s, '$&/');
  const files = `${hub.origin}/${type ? `${type}/` : ''}${repository}/resolve/${at}/`;

  function foundBy({ path, oid, size, lfs }: z.infer<typeof entriesSchema>[number]): Entry[] {
    const url = path.startsWith(prefix) && !path.split('/').includes('..') && linkIn(files + encodePath(path), hub);
    // Only files in large-file storage have a SHA-256, and a gated repository masks it.
    const hex = /^[\da-f]{64}$/.exec(lfs?.oid ?? '')?.[0];
    const checksums = hex ? [{ algorithm: 'sha256' as const, hex, file: null }] : undefined;
    const found = { key: `${path} ${oid}`, path: path.slice(prefix.length), size: size ?? null, date: null, checksums };
    return url ? [{ type: 'file', file: { ...found, source: linkTo(url) } }] : [];
  }

  async function openPage(url: URL): Promise<Reader> {
    if (url.origin !== hub.origin) throw listingFailed("The Hub's list of files leads to another site.");
    const page = await read(url);
    const entries = entriesIn(page).flatMap((entry) => (entry.type === 'file' ? foundBy(entry) : []));
    const next = nextInLinkHeader(firstHeader(page?.headers ?? {}, 'link'), url);
    if (next) entries.push({ type: 'page', path: '', open: () => openPage(next) });
    return readerOf(entries, true);
  }
  const tree = `/api/${type ?? 'models'}/${repository}/tree/${at}${folder && `/${folder}`}`;
  const open = (): Promise<Reader> => openPage(new URL(`${tree}?recursive=true&expand=false`, hub));
  return { kind: 'repository', name: repository.slice(repository.indexOf('/') + 1), open };
}

// Lists a repository on the Hugging Face Hub, through the API that the official client uses.
import { z } from 'zod';
import { MiB } from '../../lib/bytes.ts';
import { percentDecode } from '../../model/file-name.ts';
import { listingFailed, TransferError } from '../../model/transfer-error.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { HUB_ORIGIN, mainOriginOf } from '../http/site-aliases.ts';
import { boundedId } from './bounded-id.ts';
import { type Document, leadingText, type ReadDocument } from './documents.ts';
import { linkForPath } from './link-for-path.ts';
import { nextInLinkHeader } from './links.ts';
import { type DiscoveredListing, type Entry, ListingTooLargeError, linkSource, type Reader } from './reader.ts';

/**
 * A legacy repository name has no owner. Without `/tree/`, such a name looks like a user's page, and only its redirect
 * shows that it is a repository.
 */
const REPOSITORY_PATH =
  /^\/(?:(datasets|spaces|kernels)\/)?([\w.-]+\/[\w.-]+|[\w.-]+(?=\/tree\/))(?:\/tree\/(refs\/\w+\/[^/]+|[^/]+)(?:\/(.*?))?)?\/?$/;
/** Paths of the Hub's own pages, whose first segment looks like an owner's name. */
const RESERVED_PATHS =
  /^(api|blog|collections|datasets|docs|kernels|learn|models|organizations|papers|posts|settings|spaces|tasks)\//;
/** The Hub sends 1,000 entries per page, which is far below this limit. */
const MAX_PAGE_MIB = 4;

const revisionSchema = z.object({ sha: z.string().regex(/^[\da-f]{40,64}$/) });
const entrySchema = z.object({
  type: z.string(),
  path: z.string(),
  oid: z.string().max(128).default(''),
  size: z.number().nullish(),
  lfs: z.object({ oid: z.string() }).nullish(),
});

interface Repository {
  /** The repository's base URL in the Hub's API. */
  apiUrl: string;
  /**
   * The URL of the repository's page. It has the origin of the user's link, so that file requests carry the user's
   * headers.
   */
  pageUrl: string;
  /** Percent-encoded. */
  revision: string;
  /** Percent-encoded, and empty for the whole repository. */
  folder: string;
}

/** Undefined if the reply is not JSON. */
function parseJson(reply: Document | null): unknown {
  if (reply && reply.bytes.length > MAX_PAGE_MIB * MiB)
    throw new ListingTooLargeError(MAX_PAGE_MIB, 'MiB in one response');
  try {
    return JSON.parse(reply?.bytes.toString() ?? '');
  } catch {
    return undefined;
  }
}

/**
 * Returns null if a mirror lacks this endpoint or reports no commit. If the repository is missing or access is denied,
 * the later request for its files reports the error.
 */
async function fetchCommit({ apiUrl, revision }: Repository, read: ReadDocument): Promise<string | null> {
  try {
    const reply = await read(new URL(`${apiUrl}/revision/${revision}?expand=sha`));
    const json = parseJson(reply);
    // A mirror without this endpoint may answer with a web page. A reply that starts as JSON but is truncated is an
    // error.
    const isMirrorWebPage =
      reply && !leadingText(reply).trimStart().startsWith('{') && new URL(apiUrl).origin !== HUB_ORIGIN;
    if (json === undefined && !isMirrorWebPage)
      throw listingFailed("Hugging Face did not return the repository's commit.");
    return revisionSchema.safeParse(json).data?.sha ?? null;
  } catch (error) {
    if (error instanceof TransferError && error.kind === 'permanent' && error.code === 'http_error') return null;
    throw error;
  }
}

/** Returns null for a folder, because the listing is recursive and also contains the folder's files. */
function entryOf(listed: unknown, prefix: string, filesUrl: string): Entry | null {
  const { data } = entrySchema.safeParse(listed);
  if (!data) return { type: 'unreadable', path: '', reason: 'Hugging Face listed an entry that could not be read.' };
  const { type, oid, size = null, lfs } = data;
  if (type === 'directory') return null;
  if (!data.path.startsWith(prefix))
    return { type: 'leftOut', path: data.path, reason: 'The entry is outside the folder.' };
  const path = data.path.slice(prefix.length);
  if (type !== 'file') return { type: 'leftOut', path, reason: 'The entry is neither a file nor a folder.' };
  const url = linkForPath(filesUrl, data.path);
  if (!(url instanceof URL)) return { type: 'leftOut', path, reason: url.reason };
  // Only files in large-file storage have a SHA-256, and a gated repository masks it.
  const hex = /^[\da-f]{64}$/.exec(lfs?.oid ?? '')?.[0];
  const checksums = hex ? [{ algorithm: 'sha256' as const, hex, file: null }] : undefined;
  const file = { key: `${data.path} ${oid}`, path, size, isSizeExact: size !== null, date: null, checksums };
  return { type: 'file', file: { ...file, source: linkSource(url) } };
}

/** Lists and links every file at one commit, so that a push during the download changes nothing. */
function openRepository(repository: Repository, commitOrRevision: string, read: ReadDocument): Promise<Reader> {
  const { apiUrl, pageUrl, folder } = repository;
  const prefix = percentDecode(folder).replace(/.$/s, '$&/');
  const visited = new Set<string>();

  async function* entriesOf(page: Document | null): Reader {
    const listed = parseJson(page);
    if (!page || !Array.isArray(listed)) throw listingFailed('Hugging Face did not return a list of files.');
    const next = nextInLinkHeader(firstHeader(page.headers, 'link'), page.url);
    const isRepeat = next && visited.has(boundedId(next.href));
    if (isRepeat) throw listingFailed('The file list from Hugging Face links back to an earlier page.');
    for (const item of listed) {
      const entry = entryOf(item, prefix, `${pageUrl}/resolve/${commitOrRevision}/`);
      if (entry) yield entry;
    }
    if (!next) return true;
    if (next.origin !== new URL(apiUrl).origin)
      throw listingFailed('The file list from Hugging Face links to another site.');
    visited.add(boundedId(next.href));
    yield { type: 'page', path: '', open: () => openPage(next) };
    return true;
  }

  async function openPage(url: URL): Promise<Reader> {
    return entriesOf(await read(url));
  }
  return openPage(new URL(`${apiUrl}/tree/${commitOrRevision}${folder && `/${folder}`}?recursive=true&expand=false`));
}

/** Returns null unless the link points to a repository or to a folder in one. `hub` may be a mirror of the Hub. */
export async function listRepository(
  link: URL,
  hub: URL,
  read: ReadDocument,
  earlierCommit: string | undefined,
): Promise<DiscoveredListing | null> {
  const [, type, name, revision = 'main', folder = ''] = REPOSITORY_PATH.exec(link.pathname) ?? [];
  const origin = mainOriginOf(link.origin);
  const isHub = origin === HUB_ORIGIN || origin === hub.origin;
  if (!isHub || !name || (!type && RESERVED_PATHS.test(name))) return null;
  const repository = {
    apiUrl: `${origin}/api/${type ?? 'models'}/${name}`,
    pageUrl: `${link.origin}/${type ? `${type}/` : ''}${name}`,
    revision: encodeURIComponent(percentDecode(revision)),
    folder,
  };
  const commit = earlierCommit ?? (await fetchCommit(repository, read)) ?? undefined;
  const open = (): Promise<Reader> => openRepository(repository, commit ?? repository.revision, read);
  return { kind: 'repository', name: name.slice(name.indexOf('/') + 1), commit, open };
}

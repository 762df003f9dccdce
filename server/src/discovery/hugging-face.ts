// A repository on the Hugging Face Hub, by the API that its own client reads.
import { z } from 'zod';
import { percentDecoded } from '../core/file-name.ts';
import { listingFailed, TransferError } from '../core/transfer-error.ts';
import { MiB } from '../lib/bytes.ts';
import { firstHeader } from '../net/http-headers.ts';
import { HUB_ORIGIN, mainOriginOf } from '../remotes/http/site-aliases.ts';
import { boundedId } from './bounded-id.ts';
import { type Document, type ReadDocument, startOf } from './documents.ts';
import { linkBelow } from './link-below.ts';
import { nextInLinkHeader } from './links.ts';
import { type Entry, type Findings, ListingTooLarge, linkTo, type Reader } from './reader.ts';

/** An old name has no owner. Without `/tree/`, such a name looks like a user's page, and only its redirect tells. */
const ADDRESS =
  /^\/(?:(datasets|spaces|kernels)\/)?([\w.-]+\/[\w.-]+|[\w.-]+(?=\/tree\/))(?:\/tree\/(refs\/\w+\/[^/]+|[^/]+)(?:\/(.*?))?)?\/?$/;
/** The Hub's own pages, which look like an owner's name. */
const NO_OWNER =
  /^(api|blog|collections|datasets|docs|kernels|learn|models|organizations|papers|posts|settings|spaces|tasks)\//;
/** The Hub sends 1,000 entries in a page, which is far less. */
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
  /** Where the Hub's API describes the repository. */
  api: string;
  /** The repository's page. It has the origin of the user's link, so that the files get the user's headers. */
  home: string;
  /** Percent-encoded. */
  revision: string;
  /** Percent-encoded, and empty for the whole repository. */
  folder: string;
}

/** Undefined if the reply is not JSON. */
function jsonIn(reply: Document | null): unknown {
  if (reply && reply.bytes.length > MAX_PAGE_MIB * MiB) throw new ListingTooLarge(MAX_PAGE_MIB, 'MiB in one reply');
  try {
    return JSON.parse(reply?.bytes.toString() ?? '');
  } catch {
    return undefined;
  }
}

/**
 * Null if a mirror lacks this endpoint or names no commit. If the repository is missing or closed, the request for its
 * files reports that.
 */
async function commitOf({ api, revision }: Repository, read: ReadDocument): Promise<string | null> {
  try {
    const reply = await read(new URL(`${api}/revision/${revision}?expand=sha`));
    const json = jsonIn(reply);
    // A mirror without this endpoint may answer with a web page. A reply that starts as JSON but is cut is an error.
    const isPageOfMirror = reply && !startOf(reply).trimStart().startsWith('{') && new URL(api).origin !== HUB_ORIGIN;
    if (json === undefined && !isPageOfMirror)
      throw listingFailed("The Hub did not answer with the repository's commit.");
    return revisionSchema.safeParse(json).data?.sha ?? null;
  } catch (error) {
    if (error instanceof TransferError && error.kind === 'permanent' && error.code === 'http_error') return null;
    throw error;
  }
}

/** Null for a folder, because the listing is recursive and has the folder's files too. */
function entryOf(listed: unknown, prefix: string, files: string): Entry | null {
  const { data } = entrySchema.safeParse(listed);
  if (!data) return { type: 'unreadable', path: '', reason: 'The Hub listed an entry that could not be read.' };
  const { type, oid, size = null, lfs } = data;
  if (type === 'directory') return null;
  if (!data.path.startsWith(prefix)) return { type: 'leftOut', path: data.path, reason: 'It is outside the folder.' };
  const path = data.path.slice(prefix.length);
  if (type !== 'file') return { type: 'leftOut', path, reason: 'It is neither a file nor a folder.' };
  const url = linkBelow(files, data.path);
  if (!(url instanceof URL)) return { type: 'leftOut', path, reason: url.reason };
  // Only files in large-file storage have a SHA-256, and a gated repository masks it.
  const hex = /^[\da-f]{64}$/.exec(lfs?.oid ?? '')?.[0];
  const checksums = hex ? [{ algorithm: 'sha256' as const, hex, file: null }] : undefined;
  const file = { key: `${data.path} ${oid}`, path, size, isSizeExact: size !== null, date: null, checksums };
  return { type: 'file', file: { ...file, source: linkTo(url) } };
}

/** Lists and links every file at one commit, so that a push during the download changes nothing. */
function openRepository(repository: Repository, at: string, read: ReadDocument): Promise<Reader> {
  const { api, home, folder } = repository;
  const prefix = percentDecoded(folder).replace(/.$/s, '$&/');
  const visited = new Set<string>();

  async function* entriesOf(page: Document | null): Reader {
    const listed = jsonIn(page);
    if (!page || !Array.isArray(listed)) throw listingFailed('The Hub did not answer with a list of files.');
    const next = nextInLinkHeader(firstHeader(page.headers, 'link'), page.url);
    const isRepeat = next && visited.has(boundedId(next.href));
    if (isRepeat) throw listingFailed("The Hub's list of files leads back to an earlier page.");
    for (const item of listed) {
      const entry = entryOf(item, prefix, `${home}/resolve/${at}/`);
      if (entry) yield entry;
    }
    if (!next) return true;
    if (next.origin !== new URL(api).origin) throw listingFailed("The Hub's list of files leads to another site.");
    visited.add(boundedId(next.href));
    yield { type: 'page', path: '', open: () => openPage(next) };
    return true;
  }

  async function openPage(url: URL): Promise<Reader> {
    return entriesOf(await read(url));
  }
  return openPage(new URL(`${api}/tree/${at}${folder && `/${folder}`}?recursive=true&expand=false`));
}

/** Null if the link is not to a repository, or to a folder in a repository. `hub` may be a mirror of the Hub. */
export async function listRepository(
  link: URL,
  hub: URL,
  read: ReadDocument,
  earlierCommit: string | undefined,
): Promise<Findings | null> {
  const [, type, name, revision = 'main', folder = ''] = ADDRESS.exec(link.pathname) ?? [];
  const origin = mainOriginOf(link.origin);
  const isHub = origin === HUB_ORIGIN || origin === hub.origin;
  if (!isHub || !name || (!type && NO_OWNER.test(name))) return null;
  const repository = {
    api: `${origin}/api/${type ?? 'models'}/${name}`,
    home: `${link.origin}/${type ? `${type}/` : ''}${name}`,
    revision: encodeURIComponent(percentDecoded(revision)),
    folder,
  };
  const commit = earlierCommit ?? (await commitOf(repository, read)) ?? undefined;
  const open = (): Promise<Reader> => openRepository(repository, commit ?? repository.revision, read);
  return { kind: 'repository', name: name.slice(name.indexOf('/') + 1), commit, open };
}

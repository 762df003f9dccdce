import { nameOf, originOf, readLinkRange } from '@towline/shared';
import { lastSegmentOf } from '../core/file-name.ts';
import { splitLink } from '../core/link-login.ts';
import type { ListRequest, Origin } from '../core/listing.ts';
import { encodePath } from '../core/remote-path.ts';
import { listingFailed } from '../core/transfer-error.ts';
import type { Link } from '../remotes/common/protocol.ts';
import { openFtpFolder } from '../remotes/ftp/protocol.ts';
import { mainOriginOf } from '../remotes/http/site-aliases.ts';
import { BUCKET_ROOT, listBucket } from './bucket.ts';
import { type Document, documentReader, type ReadDocument, startOf } from './documents.ts';
import { FEED_ROOTS } from './episodes.ts';
import { listFeed } from './feed.ts';
import { listFolder } from './folders.ts';
import { listRepository } from './hugging-face.ts';
import { rootOf } from './markup.ts';
import { listMetalink } from './metalink.ts';
import { listPage } from './pages/list-page.ts';
import { listRange } from './ranges.ts';
import { type Findings, linkTo, type Tools } from './reader.ts';

/** The XML documents that list files, by the names of their roots. */
export const XML_LISTINGS = new Map<string, (document: Document, read: ReadDocument) => Promise<Findings>>([
  ...FEED_ROOTS.map((root) => [root, listFeed] as const),
  ['metalink', listMetalink],
  [BUCKET_ROOT, listBucket],
]);

type Bounds = Pick<ListRequest, 'skipsFolder' | 'wasIndex' | 'commit'>;

export function linkOf(origin: Extract<Origin, { kind: 'link' }>, { savedLoginFor }: Tools): Link {
  const { url, userInfo } = splitLink(origin.url);
  const secrets = {
    origin: originOf(url),
    ...(userInfo && { userInfo }),
    ...(origin.headers && { headers: origin.headers }),
  };
  return { url, secrets, savedLoginFor, askedName: null, allowWebPage: false };
}

function findOnFtp(link: Link, bounds: Bounds, { network }: Tools, signal: AbortSignal): Findings {
  const folder = `${originOf(link.url)}${link.url.pathname.replace(/(\/|;type=d)*$/i, '/')}`;
  const connect = (): ReturnType<typeof openFtpFolder> => openFtpFolder(link, network, signal);
  const sourceOf = (_path: string, below: string): Origin => linkTo(new URL(folder + encodePath(below)));
  return listFolder({ name: lastSegmentOf(link.url), connect, sourceOf, skipsFolder: bounds.skipsFolder }, signal);
}

async function findOnTheWeb(link: Link, bounds: Bounds, tools: Tools, signal: AbortSignal): Promise<Findings> {
  const read = documentReader(link.secrets, tools, signal);
  const repository = await listRepository(link.url, tools.hub, read, bounds.commit);
  if (repository) return repository;
  const document = await read(link.url);
  if (!document) throw listingFailed('This link is one file, not a folder, a page, a feed or a Metalink.');
  const listXml = XML_LISTINGS.get(rootOf(startOf(document)));
  if (listXml) return listXml(document, read);
  // A short link or an old name redirects to a repository's page. The user's headers are bound to the link's own origin.
  const isSameSite = mainOriginOf(link.url.origin) === document.url.origin;
  const arrival = isSameSite ? new URL(link.url.origin + document.url.pathname) : document.url;
  return (await listRepository(arrival, tools.hub, read, bounds.commit)) ?? listPage(document, read, bounds.wasIndex);
}

/** Finds out what a link or a folder stands for. */
export async function find(
  { source, ...bounds }: Pick<ListRequest, 'source'> & Bounds,
  tools: Tools,
  signal: AbortSignal,
): Promise<Findings> {
  if (source.kind === 'file') {
    const { from, path } = source;
    return listFolder(
      {
        name: nameOf(path) || (from.name ?? ''),
        connect: async () => ({ remote: await tools.openLocation(from, signal), path }),
        sourceOf: (file) => ({ ...source, path: file }),
        skipsFolder: bounds.skipsFolder,
      },
      signal,
    );
  }
  const link = linkOf(source, tools);
  const range = readLinkRange(link.url.href);
  if (range) return listRange(link.url, range);
  return link.url.protocol.startsWith('ftp')
    ? findOnFtp(link, bounds, tools, signal)
    : findOnTheWeb(link, bounds, tools, signal);
}

import { nameOf, originOf, readLinkRange } from '@towline/shared';
import { ConnectionSlot } from '../../model/connection-slot.ts';
import { lastSegmentOf } from '../../model/file-name.ts';
import { splitLink } from '../../model/link-login.ts';
import type { ListRequest, Origin } from '../../model/listing.ts';
import { encodePath } from '../../model/remote-path.ts';
import { listingFailed } from '../../model/transfer-error.ts';
import { openFtpFolder } from '../ftp/protocol.ts';
import { mainOriginOf } from '../http/site-aliases.ts';
import type { Link } from '../remote/protocol.ts';
import { BUCKET_ROOT, listBucket } from './bucket.ts';
import { createDocumentReader, type Document, leadingText, type ReadDocument } from './documents.ts';
import { listFolder } from './folders.ts';
import { listRepository } from './hugging-face.ts';
import { rootElementName } from './markup.ts';
import { listMetalink } from './metalink.ts';
import { listPage } from './pages/list-page.ts';
import { listRange } from './ranges.ts';
import { type DiscoveredListing, linkSource, type Tools } from './reader.ts';
import { RSS_ROOTS } from './rss-episodes.ts';
import { listRssFeed } from './rss-feed.ts';

/** The functions that list each kind of XML document, keyed by the name of its root element. */
export const XML_LISTINGS = new Map<string, (document: Document, read: ReadDocument) => Promise<DiscoveredListing>>([
  ...RSS_ROOTS.map((root) => [root, listRssFeed] as const),
  ['metalink', listMetalink],
  [BUCKET_ROOT, listBucket],
]);

const PAGES_AT_ONCE = { http1: 4, http2: 32 };

type FindOptions = Pick<ListRequest, 'skipsFolder' | 'wasIndex' | 'commit'>;

export function linkOf(origin: Extract<Origin, { kind: 'link' }>, { savedLoginFor }: Tools): Link {
  const { url, userInfo } = splitLink(origin.url);
  const secrets = {
    origin: originOf(url),
    ...(userInfo && { userInfo }),
    ...(origin.headers && { headers: origin.headers }),
  };
  return {
    url,
    secrets,
    savedLoginFor,
    askedName: null,
    allowWebPage: false,
    slot: new ConnectionSlot(PAGES_AT_ONCE.http1),
  };
}

function findOnFtp(link: Link, options: FindOptions, { network }: Tools, signal: AbortSignal): DiscoveredListing {
  const folder = `${originOf(link.url)}${link.url.pathname.replace(/(\/|;type=d)*$/i, '/')}`;
  const connect = (): ReturnType<typeof openFtpFolder> => openFtpFolder(link, network, signal);
  const sourceOf = (_path: string, relativePath: string): Origin =>
    linkSource(new URL(folder + encodePath(relativePath)));
  return listFolder({ name: lastSegmentOf(link.url), connect, sourceOf, skipsFolder: options.skipsFolder });
}

async function findOnHttp(
  link: Link,
  options: FindOptions,
  tools: Tools,
  signal: AbortSignal,
): Promise<DiscoveredListing> {
  const read = createDocumentReader(link, tools, signal);
  const repository = await listRepository(link.url, tools.hub, read, options.commit);
  if (repository) return repository;
  const document = await read(link.url);
  if (!document)
    throw listingFailed(
      'This link is a single file, not a folder, a page of links, an RSS or Atom feed, or a Metalink.',
    );
  const listXml = XML_LISTINGS.get(rootElementName(leadingText(document)));
  if (listXml) return listXml(document, read);
  // A short link or an old repository name redirects to the repository's page. On the same site, keep the link's
  // origin, because the user's headers are bound to it.
  const isSameSite = mainOriginOf(link.url.origin) === document.url.origin;
  const finalUrl = isSameSite ? new URL(link.url.origin + document.url.pathname) : document.url;
  const atOnce = (): number => PAGES_AT_ONCE[link.slot?.isMultiplexed ? 'http2' : 'http1'];
  return (
    (await listRepository(finalUrl, tools.hub, read, options.commit)) ?? {
      ...(await listPage(document, read, options.wasIndex)),
      atOnce,
    }
  );
}

/** Determines which kind of listing a link or folder is, and returns the means to read it. */
export async function findListing(
  { source, ...options }: Pick<ListRequest, 'source'> & FindOptions,
  tools: Tools,
  signal: AbortSignal,
): Promise<DiscoveredListing> {
  if (source.kind === 'file') {
    const { from, path } = source;
    return listFolder({
      name: nameOf(path) || (from.name ?? ''),
      connect: async () => ({ remote: await tools.openLocation(from, signal), path }),
      sourceOf: (file) => ({ ...source, path: file }),
      skipsFolder: options.skipsFolder,
    });
  }
  const link = linkOf(source, tools);
  const range = readLinkRange(link.url.href);
  if (range) return listRange(link.url, range);
  return link.url.protocol.startsWith('ftp')
    ? findOnFtp(link, options, tools, signal)
    : findOnHttp(link, options, tools, signal);
}

import { joinPath, nameOf, originOf, readLinkRange } from '@towline/shared';
import { lastSegmentOf } from '../core/file-name.ts';
import { splitLink } from '../core/link-login.ts';
import type { ListRequest, Origin } from '../core/listing.ts';
import { encodePath } from '../core/remote-path.ts';
import { pathMatcherOf } from '../lib/glob.ts';
import type { Link } from '../remotes/common/protocol.ts';
import { openFtpFolder } from '../remotes/ftp/protocol.ts';
import { documentReader, rootOf } from './documents.ts';
import { listEpisodes } from './episodes.ts';
import { listFolder } from './folders.ts';
import { type Findings, type Found, type IsExcluded, linkTo, listingFailed, type Tools } from './found.ts';
import { listRepository } from './hugging-face.ts';
import { listMetalink } from './metalink.ts';
import { listPage } from './pages.ts';
import { listRange } from './ranges.ts';

export const FEED_ROOTS = ['rss', 'feed', 'rdf'];

const WHOLE_FOLDER = /\/(\*\*)?$/;

interface Bounds {
  skipsFolder: ListRequest['skipsFolder'];
  isExcluded: IsExcluded;
  wasIndex: ListRequest['wasIndex'];
}

export function linkOf(origin: Extract<Origin, { kind: 'link' }>, { savedLoginFor }: Tools): Link {
  const { url, userInfo } = splitLink(origin.url);
  const secrets = {
    origin: originOf(url),
    ...(userInfo && { userInfo }),
    ...(origin.headers && { headers: origin.headers }),
  };
  return { url, secrets, savedLoginFor, askedName: null, allowWebPage: false };
}

function findOnFtp(link: Link, bounds: Bounds, { network, clock }: Tools, signal: AbortSignal): Findings {
  const folder = `${originOf(link.url)}${link.url.pathname.replace(/(\/|;type=d)*$/i, '/')}`;
  const open = (): ReturnType<typeof openFtpFolder> => openFtpFolder(link, network, signal);
  const sourceOf = (_path: string, below: string): Found['source'] => linkTo(new URL(folder + encodePath(below)));
  return listFolder({ name: lastSegmentOf(link.url), open, sourceOf, ...bounds }, clock, signal);
}

async function findOnTheWeb(link: Link, bounds: Bounds, tools: Tools, signal: AbortSignal): Promise<Findings> {
  const read = documentReader(link.secrets, tools, signal);
  const repository = listRepository(link.url, tools.hub, read);
  if (repository) return repository;
  const document = await read(link.url);
  if (!document) throw listingFailed('This link is one file, not a folder, a page, a feed or a Metalink.');
  const root = rootOf(document.text);
  if (FEED_ROOTS.includes(root)) return listEpisodes(document);
  return root === 'metalink' ? listMetalink(document) : listPage(document, read, bounds, tools.clock, signal);
}

/** Finds out what a link or a folder stands for. */
export async function find(
  { source, skipsFolder, wasIndex, exclude = [] }: Pick<ListRequest, 'source' | 'skipsFolder' | 'wasIndex' | 'exclude'>,
  tools: Tools,
  signal: AbortSignal,
): Promise<Findings> {
  const excluded = exclude
    .filter((glob) => WHOLE_FOLDER.test(glob))
    .map((glob) => pathMatcherOf(glob.replace(WHOLE_FOLDER, '/')));
  const bounds: Bounds = {
    skipsFolder,
    wasIndex,
    isExcluded: (path) => excluded.some((matches) => matches(joinPath(path, 'file'))),
  };
  if (source.kind === 'file') {
    const { from, path } = source;
    return listFolder(
      {
        name: nameOf(path) || (from.name ?? ''),
        open: async () => ({ remote: await tools.openLocation(from, signal), path }),
        sourceOf: (file) => ({ ...source, path: file }),
        ...bounds,
      },
      tools.clock,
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

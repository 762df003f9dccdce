import { exactUrl, type LinkRange } from '@towline/shared';
import { lastSegmentOf, percentDecode, splitExtension } from '../../model/file-name.ts';
import type { ListedFile } from '../../model/listing.ts';
import { type DiscoveredListing, linkSource, type Reader } from './reader.ts';

/**
 * Lists the files that a link range expands to. Each path starts at the first folder or file name that contains a
 * range.
 */
export function listRange(link: URL, range: LinkRange): DiscoveredListing {
  const queryStart = link.href.length - link.search.length;
  const folderEnd = link.href.lastIndexOf('/', Math.min(range.startsAt, queryStart));
  const hasRangeInQuery = range.at(0).link.slice(-link.search.length) !== link.search && link.search !== '';

  function fileAt(index: number): ListedFile {
    const { link: expandedLink, values } = range.at(index);
    const url = exactUrl(expandedLink);
    const segments = url.href.slice(folderEnd + 1, url.href.length - url.search.length).split('/');
    const path = segments.map((segment) => percentDecode(segment).replaceAll('/', '_')).join('/');
    const { stem, extension } = splitExtension(path);
    const listedPath = hasRangeInQuery ? `${stem} ${values.join(' ')}${extension}` : path;
    return {
      key: expandedLink,
      path: listedPath,
      source: linkSource(url),
      size: null,
      date: null,
      isNamedBySite: hasRangeInQuery,
    };
  }

  async function* read(): Reader {
    for (let index = 0; index < range.count; index += 1) yield { type: 'file', file: fileAt(index) };
    return true;
  }
  return { kind: 'range', name: lastSegmentOf(link), open: async () => read() };
}

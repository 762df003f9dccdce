import { exactUrl, type LinkRange } from '@towline/shared';
import { lastSegmentOf, percentDecoded, splitExtension } from '../core/file-name.ts';
import type { ListedFile } from '../core/listing.ts';
import { type Findings, linkTo, type Reader } from './reader.ts';

/** Paths begin at the first folder or name that holds a range. */
export function listRange(link: URL, range: LinkRange): Findings {
  const queryAt = link.href.length - link.search.length;
  const folderEnd = link.href.lastIndexOf('/', Math.min(range.startsAt, queryAt));
  const hasRangeInQuery = range.at(0).link.slice(-link.search.length) !== link.search && link.search !== '';

  function fileAt(index: number): ListedFile {
    const { link: filled, values } = range.at(index);
    const url = exactUrl(filled);
    const segments = url.href.slice(folderEnd + 1, url.href.length - url.search.length).split('/');
    const path = segments.map((segment) => percentDecoded(segment).replaceAll('/', '_')).join('/');
    const { stem, extension } = splitExtension(path);
    const shown = hasRangeInQuery ? `${stem} ${values.join(' ')}${extension}` : path;
    return { key: filled, path: shown, source: linkTo(url), size: null, date: null, isNamedBySite: hasRangeInQuery };
  }

  async function* read(): Reader {
    for (let index = 0; index < range.count; index += 1) yield { type: 'file', file: fileAt(index) };
    return true;
  }
  return { kind: 'range', name: lastSegmentOf(link), open: async () => read() };
}

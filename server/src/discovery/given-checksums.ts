import { type Checksum, InputError, limits } from '@towline/shared';
import { nameKeyOf, pathKeyOf } from '../core/checksum-names.ts';
import { percentDecoded } from '../core/file-name.ts';
import type { ListedFile } from '../core/listing.ts';

const MAX_CHECKSUMS = 2 * limits.groupFiles;
const MAX_SEGMENTS_COMPARED = 32;
/** A name that is listed more often than this counts as ambiguous, so that a look-up stays quick. */
const MAX_NAMESAKES = 256;

type NamedChecksum = Checksum & { file: string };

function addTo(lines: Map<string, NamedChecksum[]>, key: string, line: NamedChecksum): void {
  const known = lines.get(key);
  if (!known) lines.set(key, [line]);
  else if (known.length <= MAX_NAMESAKES) known.push(line);
}

/** One checksum for each algorithm. */
function agreedIn(lines: NamedChecksum[]): Checksum[] | 'ambiguous' {
  const byAlgorithm = new Map(lines.map(({ algorithm, hex }) => [algorithm, hex]));
  if (lines.some(({ algorithm, hex }) => byAlgorithm.get(algorithm) !== hex)) return 'ambiguous';
  return Array.from(byAlgorithm, ([algorithm, hex]) => ({ algorithm, hex, file: null }));
}

/** The checksum list that the user gave for a group. Its paths may begin at any folder. */
export class GivenChecksums {
  readonly #byPath = new Map<string, NamedChecksum[]>();
  readonly #byName = new Map<string, NamedChecksum[]>();
  #count = 0;

  add(file: string, { algorithm, hex }: Checksum): void {
    if (++this.#count > MAX_CHECKSUMS)
      throw new InputError(`It has more than the limit of ${MAX_CHECKSUMS.toLocaleString('en')} checksums.`);
    const line = { algorithm, hex, file: pathKeyOf(file) };
    addTo(this.#byPath, line.file, line);
    addTo(this.#byName, nameKeyOf(file), line);
  }

  /** Tries the path in the listing, then the longest end of the path at the source, then the name. */
  find({ path, source }: ListedFile, savedPath: string): Checksum[] | 'ambiguous' | 'missing' {
    const listedPath = pathKeyOf(path);
    const sourcePath = pathKeyOf(source.kind === 'link' ? percentDecoded(source.url.pathname) : source.path);
    const segments = sourcePath.split('/').slice(-MAX_SEGMENTS_COMPARED);
    const ends = segments.slice(0, -1).map((_segment, start) => segments.slice(start).join('/'));
    const byPath = [savedPath, listedPath, ...ends].map((key) => this.#byPath.get(key)).find(Boolean);
    if (byPath) return agreedIn(byPath);

    const namesakes = this.#byName.get(nameKeyOf(path)) ?? this.#byName.get(nameKeyOf(sourcePath));
    if (!namesakes) return 'missing';
    if (namesakes.length > MAX_NAMESAKES) return 'ambiguous';
    const inSameFolder = namesakes.filter(({ file }) => file.endsWith(`/${listedPath}`));
    return agreedIn(inSameFolder.length > 0 ? inSameFolder : namesakes);
  }
}

import { type Checksum, InputError, limits } from '@towline/shared';
import { nameKeyOf, pathKeyOf } from '../../model/checksum-names.ts';
import { percentDecode } from '../../model/file-name.ts';
import type { ListedFile } from '../../model/listing.ts';

const MAX_CHECKSUMS = 2 * limits.groupFiles;
const MAX_SEGMENTS_COMPARED = 32;
/** A file name that is listed more often than this is treated as ambiguous, to keep lookups fast. */
const MAX_LINES_PER_NAME = 256;

type NamedChecksum = Checksum & { file: string };

function addTo(lines: Map<string, NamedChecksum[]>, key: string, line: NamedChecksum): void {
  const existing = lines.get(key);
  if (!existing) lines.set(key, [line]);
  else if (existing.length <= MAX_LINES_PER_NAME) existing.push(line);
}

/** Returns one checksum per algorithm, or 'ambiguous' if two lines give different values for the same algorithm. */
function mergeChecksums(lines: NamedChecksum[]): Checksum[] | 'ambiguous' {
  const byAlgorithm = new Map(lines.map(({ algorithm, hex }) => [algorithm, hex]));
  if (lines.some(({ algorithm, hex }) => byAlgorithm.get(algorithm) !== hex)) return 'ambiguous';
  return Array.from(byAlgorithm, ([algorithm, hex]) => ({ algorithm, hex, file: null }));
}

/** The checksum list that the user supplied for a group. Its paths may be relative to any folder. */
export class UserChecksums {
  readonly #byPath = new Map<string, NamedChecksum[]>();
  readonly #byName = new Map<string, NamedChecksum[]>();
  #count = 0;

  add(file: string, { algorithm, hex }: Checksum): void {
    if (++this.#count > MAX_CHECKSUMS)
      throw new InputError(`The list has more than the limit of ${MAX_CHECKSUMS.toLocaleString('en')} checksums.`);
    const line = { algorithm, hex, file: pathKeyOf(file) };
    addTo(this.#byPath, line.file, line);
    addTo(this.#byName, nameKeyOf(file), line);
  }

  /**
   * Matches by the path in the listing, then by the longest suffix of the path at the source, then by the file name.
   */
  find({ path, source }: ListedFile, savedPath: string): Checksum[] | 'ambiguous' | 'missing' {
    const listedPath = pathKeyOf(path);
    const sourcePath = pathKeyOf(source.kind === 'link' ? percentDecode(source.url.pathname) : source.path);
    const segments = sourcePath.split('/').slice(-MAX_SEGMENTS_COMPARED);
    const suffixes = segments.slice(0, -1).map((_segment, start) => segments.slice(start).join('/'));
    const byPath = [savedPath, listedPath, ...suffixes].map((key) => this.#byPath.get(key)).find(Boolean);
    if (byPath) return mergeChecksums(byPath);

    const sameName = this.#byName.get(nameKeyOf(path)) ?? this.#byName.get(nameKeyOf(sourcePath));
    if (!sameName) return 'missing';
    if (sameName.length > MAX_LINES_PER_NAME) return 'ambiguous';
    const inSameFolder = sameName.filter(({ file }) => file.endsWith(`/${listedPath}`));
    return mergeChecksums(inSameFolder.length > 0 ? inSameFolder : sameName);
  }
}

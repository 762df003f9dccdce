// Reads the repeated elements of an XML document, such as the items of an RSS feed.

import { limits } from '@towline/shared';
import { type Document, leadingText } from './documents.ts';
import { createLimitedLinkParser } from './links.ts';
import { parse, readRoot } from './markup.ts';
import { ListingTooLargeError } from './reader.ts';

/** Higher than the file limit, to allow for entries that are duplicates or left out. */
const MAX_ENTRIES = 1.25 * limits.groupFiles;
/** The maximum number of elements, attributes and text nodes that are kept for one record. */
const MAX_RECORD_NODES = 500_000;
/** An element's text is also added to its parent and grandparent. */
const TEXT_LEVELS = 3;

export const DAMAGED =
  'The XML is malformed, so files may be missing. A tag, a quote or a CDATA section may be unclosed.';

export interface XmlElement {
  /** The tag name, without the namespace prefix of the document's root. */
  name: string;
  attributes: Record<string, string>;
  /** Includes the text of the elements inside this element. */
  text: string;
  parent: string;
  /** The base URL for links in this element. */
  base: URL;
}

export interface XmlRecord extends XmlElement {
  /** The wanted descendants at any depth, in document order. */
  inside: XmlElement[];
}

export interface RecordFormat {
  recordNames: string[];
  /** Elements that are not wanted are skipped and use no memory. */
  isWanted(name: string, parent: string): boolean;
  /** Elements that occur at most once per record and never outside a record. A violation means that a tag was lost. */
  singleNames?: string[];
  onRecord(record: XmlRecord): void;
  /** Called for a wanted element that is outside every record. */
  onOutside?(element: XmlElement): void;
}

/** Enforces the limits while a reader collects entries, which is before the crawl can count them. */
export class ReadingLimits {
  readonly parseLink = createLimitedLinkParser();
  #entries = 0;
  #characters = 0;

  /** `texts` are the names and links that the entry keeps in memory. */
  countEntry(...texts: string[]): void {
    this.#entries += 1;
    for (const { length } of texts) this.#characters += length;
    if (this.#entries > MAX_ENTRIES) throw new ListingTooLargeError(limits.groupFiles, 'files');
    if (this.#characters > limits.listingCharacters)
      throw new ListingTooLargeError(limits.listingCharacters, 'characters in its links and names');
  }
}

/** Returns the trimmed text of the first of the named children that has text. */
export function childText(record: XmlRecord, ...names: string[]): string {
  const textOf = (wanted: string): string | undefined =>
    record.inside.find(({ name, parent }) => name === wanted && parent === record.name)?.text.trim();
  return names.map(textOf).find(Boolean) ?? '';
}

/** Returns null unless the text is a whole number of bytes. */
export function parseSize(text: string): number | null {
  return /^\d{1,15}$/.test(text) ? Number(text) : null;
}

/**
 * Calls `onRecord` for each record when it closes. `isDamaged` means that broken markup has hidden records. The record
 * that contains the broken markup is dropped, because it mixes the elements of several records.
 */
export async function readRecords(
  document: Document,
  { parseLink }: ReadingLimits,
  { recordNames, isWanted, singleNames = [], onRecord, onOutside }: RecordFormat,
): Promise<{ isComplete: boolean; isDamaged: boolean }> {
  const { prefix } = readRoot(leadingText(document));
  const recordTag = new RegExp(String.raw`</?(?:[\w.-]{1,64}:)?(?:${recordNames.join('|')})[\s>]`);
  const open: { name: string; base: URL; kept: XmlElement | null }[] = [];
  /** The open records. There is more than one only if a record lacks its end tag. */
  const records: { record: XmlRecord; isMixed: boolean }[] = [];
  let [openKeptCount, nodeCount] = [0, 0];
  let [hasRootClosed, isDamaged] = [false, false];

  function countNodes(count: number): void {
    nodeCount += count;
    if (nodeCount > MAX_RECORD_NODES) throw new ListingTooLargeError(MAX_RECORD_NODES, 'XML nodes in one entry');
  }

  /**
   * An unclosed comment or CDATA section runs to the end of the next one, so its text contains the next one's `opener`.
   */
  function hidesRecords(text: string, opener: string): boolean {
    return text.includes(opener) && recordTag.test(text);
  }

  /** An attribute value with an unclosed quote runs to the next quote, which is in a later tag. */
  function hidesElements(value: string): boolean {
    if (!value.endsWith('=')) return false;
    const laterTag = /^<([\w:.-]+)\s/.exec(value.slice(value.lastIndexOf('<')))?.[1];
    return laterTag !== undefined && (isWanted(laterTag, '') || recordTag.test(value));
  }

  function markDamaged(): void {
    isDamaged = true;
    const innermost = records.at(-1);
    if (innermost) innermost.isMixed = true;
  }

  function keep(element: XmlElement, isRecord: boolean): XmlElement {
    openKeptCount += 1;
    countNodes(1 + Object.keys(element.attributes).length);
    if (isRecord) records.push({ record: Object.assign(element, { inside: [] }), isMixed: false });
    else records.at(-1)?.record.inside.push(element);
    return element;
  }

  await parse(document, true, {
    onopentag(tag, attributes) {
      const name = tag.startsWith(prefix) ? tag.slice(prefix.length) : tag;
      const { name: parent = '', base: outerBase = document.url } = open.at(-1) ?? {};
      const base = parseLink(attributes['xml:base'], outerBase) ?? outerBase;
      const isRecord = recordNames.includes(name);
      const isKept = isRecord || isWanted(name, parent);
      open.push({ name, base, kept: isKept ? keep({ name, attributes, text: '', parent, base }, isRecord) : null });
      if (Object.values(attributes).some(hidesElements)) markDamaged();
    },
    ontext(text) {
      if (hidesRecords(text, '<![CDATA[')) markDamaged();
      for (const { kept } of open.slice(-TEXT_LEVELS)) {
        if (!kept || 'inside' in kept || kept.text.length > limits.urlLength) continue;
        countNodes(1);
        kept.text += text.slice(0, limits.urlLength + 1);
      }
    },
    oncomment(text) {
      if (hidesRecords(text, '<!--')) markDamaged();
    },
    onclosetag() {
      const kept = open.pop()?.kept;
      hasRootClosed ||= open.length === 0;
      if (!kept) return;
      openKeptCount -= 1;
      if (openKeptCount === 0) nodeCount = 0;
      const innermost = records.at(-1);
      if (!innermost && singleNames.includes(kept.name)) markDamaged();
      if (!innermost) return onOutside?.(kept);
      if (innermost.record !== kept) return;
      const { inside } = innermost.record;
      if (singleNames.some((single) => inside.filter(({ name }) => name === single).length > 1)) markDamaged();
      records.pop();
      if (!innermost.isMixed) onRecord(innermost.record);
    },
  });
  return { isComplete: hasRootClosed && records.length === 0, isDamaged };
}

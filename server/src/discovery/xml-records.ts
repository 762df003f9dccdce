// Reads the repeated elements of an XML document, such as a feed's items.

import { limits } from '@towline/shared';
import { type Document, startOf } from './documents.ts';
import { limitedLinkReader } from './links.ts';
import { parse, readRoot } from './markup.ts';
import { ListingTooLarge } from './reader.ts';

/** This leaves room for entries that are repeated or left out. */
const MAX_ENTRIES = 1.25 * limits.groupFiles;
/** The elements, attributes and pieces of text that are kept for one record. */
const MAX_RECORD_PARTS = 500_000;
/** Text in an element also counts for the two elements around it. */
const TEXT_LEVELS = 3;

export const DAMAGED =
  'The XML is damaged, so files may be missing. A tag, a quote or a CDATA section may be unclosed.';

export interface XmlElement {
  /** Without the prefix of the document's root. */
  name: string;
  attributes: Record<string, string>;
  /** Includes the text of the elements inside this element. */
  text: string;
  parent: string;
  /** What its links are relative to. */
  base: URL;
}

export interface XmlRecord extends XmlElement {
  /** The wanted elements at any depth, in the order of the document. */
  inside: XmlElement[];
}

export interface RecordFormat {
  recordNames: string[];
  /** Other elements are skipped, and take no memory. */
  isWanted(name: string, parent: string): boolean;
  /** Elements that each record has at most once, and that are nowhere else. Anything else shows a lost tag. */
  singleNames?: string[];
  onRecord(record: XmlRecord): void;
  /** For a wanted element that is in no record. */
  onOutside?(element: XmlElement): void;
}

/** Applies the limits while a reader collects entries, which is before the crawl can count them. */
export class ReadingLimits {
  readonly linkIn = limitedLinkReader();
  #entries = 0;
  #characters = 0;

  /** `texts` are the names and links that the entry keeps in memory. */
  countEntry(...texts: string[]): void {
    this.#entries += 1;
    for (const { length } of texts) this.#characters += length;
    if (this.#entries > MAX_ENTRIES) throw new ListingTooLarge(limits.groupFiles, 'files');
    if (this.#characters > limits.listingCharacters)
      throw new ListingTooLarge(limits.listingCharacters, 'characters in its links and names');
  }
}

/** The trimmed text of the first of these children that has any. */
export function childText(record: XmlRecord, ...names: string[]): string {
  const textOf = (wanted: string): string | undefined =>
    record.inside.find(({ name, parent }) => name === wanted && parent === record.name)?.text.trim();
  return names.map(textOf).find(Boolean) ?? '';
}

/** Null unless the text is a number of bytes. */
export function sizeIn(text: string): number | null {
  return /^\d{1,15}$/.test(text) ? Number(text) : null;
}

/**
 * Hands over each record when it closes. `isDamaged` means that broken markup has hidden records. The record
 * around that markup is dropped, because it mixes the elements of several records.
 */
export async function readRecords(
  document: Document,
  { linkIn }: ReadingLimits,
  { recordNames, isWanted, singleNames = [], onRecord, onOutside }: RecordFormat,
): Promise<{ isComplete: boolean; isDamaged: boolean }> {
  const { prefix } = readRoot(startOf(document));
  const recordTag = new RegExp(String.raw`</?(?:[\w.-]{1,64}:)?(?:${recordNames.join('|')})[\s>]`);
  const open: { name: string; base: URL; kept: XmlElement | null }[] = [];
  /** There are several if a record lacks its end tag. */
  const records: { record: XmlRecord; isMixed: boolean }[] = [];
  let [keptOpen, parts] = [0, 0];
  let [hasRootClosed, isDamaged] = [false, false];

  function countParts(count: number): void {
    parts += count;
    if (parts > MAX_RECORD_PARTS) throw new ListingTooLarge(MAX_RECORD_PARTS, 'XML nodes in one entry');
  }

  /** A section that is not closed runs to the end of the next such section, so it holds that section's `opener`. */
  function hidesRecords(text: string, opener: string): boolean {
    return text.includes(opener) && recordTag.test(text);
  }

  /** A value whose quote is not closed runs to the next quote, which is in a later tag. */
  function hidesElements(value: string): boolean {
    if (!value.endsWith('=')) return false;
    const laterTag = /^<([\w:.-]+)\s/.exec(value.slice(value.lastIndexOf('<')))?.[1];
    return laterTag !== undefined && (isWanted(laterTag, '') || recordTag.test(value));
  }

  function noteDamage(): void {
    isDamaged = true;
    const innermost = records.at(-1);
    if (innermost) innermost.isMixed = true;
  }

  function keep(element: XmlElement, isRecord: boolean): XmlElement {
    keptOpen += 1;
    countParts(1 + Object.keys(element.attributes).length);
    if (isRecord) records.push({ record: Object.assign(element, { inside: [] }), isMixed: false });
    else records.at(-1)?.record.inside.push(element);
    return element;
  }

  await parse(document, true, {
    onopentag(tag, attributes) {
      const name = tag.startsWith(prefix) ? tag.slice(prefix.length) : tag;
      const { name: parent = '', base: outerBase = document.url } = open.at(-1) ?? {};
      const base = linkIn(attributes['xml:base'], outerBase) ?? outerBase;
      const isRecord = recordNames.includes(name);
      const isKept = isRecord || isWanted(name, parent);
      open.push({ name, base, kept: isKept ? keep({ name, attributes, text: '', parent, base }, isRecord) : null });
      if (Object.values(attributes).some(hidesElements)) noteDamage();
    },
    ontext(text) {
      if (hidesRecords(text, '<![CDATA[')) noteDamage();
      for (const { kept } of open.slice(-TEXT_LEVELS)) {
        if (!kept || 'inside' in kept || kept.text.length > limits.urlLength) continue;
        countParts(1);
        kept.text += text.slice(0, limits.urlLength + 1);
      }
    },
    oncomment(text) {
      if (hidesRecords(text, '<!--')) noteDamage();
    },
    onclosetag() {
      const kept = open.pop()?.kept;
      hasRootClosed ||= open.length === 0;
      if (!kept) return;
      keptOpen -= 1;
      if (keptOpen === 0) parts = 0;
      const innermost = records.at(-1);
      if (!innermost && singleNames.includes(kept.name)) noteDamage();
      if (!innermost) return onOutside?.(kept);
      if (innermost.record !== kept) return;
      const { inside } = innermost.record;
      if (singleNames.some((single) => inside.filter(({ name }) => name === single).length > 1)) noteDamage();
      records.pop();
      if (!innermost.isMixed) onRecord(innermost.record);
    },
  });
  return { isComplete: hasRootClosed && records.length === 0, isDamaged };
}

// Reads the repeated elements of an XML document, such as a feed's items.

import { limits } from '@towline/shared';
import { type Document, startOf } from './documents.ts';
import { linkIn } from './links.ts';
import { parse, readRoot } from './markup.ts';

const MAX_CHILDREN = 2000;

export interface XmlElement {
  name: string;
  attributes: Record<string, string>;
  /** With that of the elements inside it. */
  text: string;
  parent: string;
  /** What its links are relative to. */
  base: URL;
}

/** Hands over each element of these names with all that is inside it, as a flat list. */
export async function readRecords(
  document: Document,
  names: string[],
  take: (record: XmlElement, inside: XmlElement[]) => void,
): Promise<{ title: string; isComplete: boolean }> {
  const open: XmlElement[] = [];
  let record: { element: XmlElement; inside: XmlElement[] } | null = null;
  let title = '';
  const { prefix } = readRoot(startOf(document));
  const unclosed = await parse(document, true, {
    onopentag(tag, attributes) {
      const name = tag.startsWith(prefix) ? tag.slice(prefix.length) : tag;
      const { name: parent = '', base = document.url } = open.at(-1) ?? {};
      const element = { name, attributes, text: '', parent, base: linkIn(attributes['xml:base'], base) ?? base };
      open.push(element);
      if (!record && names.includes(name)) record = { element, inside: [] };
      else if (record && record.inside.length < MAX_CHILDREN) record.inside.push(element);
    },
    ontext(part) {
      for (const element of open.slice(-3)) if (element.text.length < limits.urlLength) element.text += part;
    },
    onclosetag() {
      const element = open.pop();
      if (!record && element?.name === 'title') title ||= element.text.trim();
      if (!record || record.element !== element) return;
      take(record.element, record.inside);
      record = null;
    },
  });
  return { title, isComplete: unclosed.length === 0 };
}

// Parses HTML and XML.

import { TextDecoder } from '@exodus/bytes/encoding.js';
import { type Handler, Parser } from 'htmlparser2';
import { KiB } from '../../lib/bytes.ts';
import { yieldIfBusy } from '../../lib/time-slice.ts';
import { listingFailed } from '../../model/transfer-error.ts';
import type { Document } from './documents.ts';
import { ListingTooLargeError } from './reader.ts';

const BYTES_PER_STEP = 8 * KiB;
/** Limited because the parser's work for each tag grows with the depth. */
const MAX_DEPTH = 5000;
const MAX_ATTRIBUTES = 1000;
/** Limited because the parser keeps a separate string for each entity in an attribute. */
const MAX_ENTITIES_IN_TAG = 1_000_000;

export function readRoot(text: string): { prefix: string; name: string } {
  const start = text.slice(0, 16 * KiB).replace(/<!--.*?-->/gs, '');
  const [, prefix = '', name = ''] = /<([\w.-]+:)?([a-z][\w.-]*)/i.exec(start) ?? [];
  return { prefix, name };
}

/** The name of an XML document's root, without its prefix. */
export function rootElementName(text: string): string {
  return readRoot(text).name.toLowerCase();
}

/**
 * Parses in chunks, so that other work can run in between. Resolves to the names of the elements that the document
 * leaves unclosed, outermost first. The handler receives no close events for those elements.
 */
export async function parse(document: Document, xmlMode: boolean, handler: Partial<Handler>): Promise<string[]> {
  const openElements: string[] = [];
  let attributes = 0;
  /** Null between tags. */
  let tag = null as { entities: number } | null;
  const parser = new Parser(
    {
      ...handler,
      onopentagname(name) {
        attributes = 0;
        tag = { entities: 0 };
        if (openElements.push(name) > MAX_DEPTH) throw listingFailed('The document is nested too deeply to be read.');
      },
      onopentag(...args) {
        tag = null;
        handler.onopentag?.(...args);
      },
      onattribute() {
        attributes += 1;
        if (attributes > MAX_ATTRIBUTES)
          throw listingFailed('An element in the document has too many attributes to be read.');
      },
      onclosetag(...args) {
        openElements.pop();
        handler.onclosetag?.(...args);
      },
    },
    { xmlMode },
  );
  const decoder = new TextDecoder(document.encoding);
  for (let start = 0; start < document.bytes.length; start += BYTES_PER_STEP) {
    const text = decoder.decode(document.bytes.subarray(start, start + BYTES_PER_STEP), { stream: true });
    parser.write(text);
    if (tag) tag.entities += text.split('&').length - 1;
    if (tag && tag.entities > MAX_ENTITIES_IN_TAG)
      throw new ListingTooLargeError(MAX_ENTITIES_IN_TAG, 'entities in one tag');
    await yieldIfBusy();
  }
  return openElements;
}

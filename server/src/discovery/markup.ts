// Parses HTML and XML.

import { TextDecoder } from '@exodus/bytes/encoding.js';
import { type Handler, Parser } from 'htmlparser2';
import { listingFailed } from '../core/transfer-error.ts';
import { KiB } from '../lib/bytes.ts';
import { pace } from '../lib/time-slice.ts';
import type { Document } from './documents.ts';
import { ListingTooLarge } from './reader.ts';

const BYTES_PER_STEP = 8 * KiB;
/** The parser's work on each tag grows with the depth. */
const MAX_DEPTH = 5000;
const MAX_ATTRIBUTES = 1000;
/** The parser keeps a piece of text for each entity in an attribute. */
const MAX_ENTITIES_IN_TAG = 1_000_000;

export function readRoot(text: string): { prefix: string; name: string } {
  const start = text.slice(0, 16 * KiB).replace(/<!--.*?-->/gs, '');
  const [, prefix = '', name = ''] = /<([\w.-]+:)?([a-z][\w.-]*)/i.exec(start) ?? [];
  return { prefix, name };
}

/** The name of an XML document's root, without its prefix. */
export function rootOf(text: string): string {
  return readRoot(text).name.toLowerCase();
}

/**
 * Parses in steps, so that other work can run in between. Resolves to the names of the elements that the document leaves
 * open, outermost first. The handler is not told that those elements close.
 */
export async function parse(document: Document, xmlMode: boolean, handler: Partial<Handler>): Promise<string[]> {
  const open: string[] = [];
  let attributes = 0;
  /** Null between tags. */
  let tag = null as { entities: number } | null;
  const parser = new Parser(
    {
      ...handler,
      onopentagname(name) {
        attributes = 0;
        tag = { entities: 0 };
        if (open.push(name) > MAX_DEPTH) throw listingFailed('Its markup is nested too deeply to be read.');
      },
      onopentag(...call) {
        tag = null;
        handler.onopentag?.(...call);
      },
      onattribute() {
        attributes += 1;
        if (attributes > MAX_ATTRIBUTES) throw listingFailed('An element has too many attributes to be read.');
      },
      onclosetag(...call) {
        open.pop();
        handler.onclosetag?.(...call);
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
      throw new ListingTooLarge(MAX_ENTITIES_IN_TAG, 'entities in one tag');
    await pace();
  }
  return open;
}

import { hash } from 'node:crypto';

const MAX_LENGTH = 4096;

/**
 * Returns a short equivalent of `text` for use as a Map or Set key. V8 hashes a very long string only by its length, so
 * many such keys make lookups slow.
 */
export function boundedId(text: string): string {
  return text.length > MAX_LENGTH ? hash('sha256', text) : text;
}

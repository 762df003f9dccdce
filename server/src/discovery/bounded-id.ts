import { hash } from 'node:crypto';

const MAX_LENGTH = 4096;

/** For a key of a map or a set. V8 hashes a very long string only by its length, which makes many such keys slow. */
export function boundedId(text: string): string {
  return text.length > MAX_LENGTH ? hash('sha256', text) : text;
}

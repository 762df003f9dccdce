import { hash } from 'node:crypto';

/** Returns how often it has been given this text before. It keeps hashes, so that long texts take no more memory. */
export type TextCounter = (text: string) => number;

export function textCounter(): TextCounter {
  const counts = new Map<string, number>();
  return (text) => {
    const key = hash('sha256', text, 'buffer').toString('latin1', 0, 16);
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    return count;
  };
}

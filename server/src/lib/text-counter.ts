import { hash } from 'node:crypto';

/** Returns how often the counter has seen this text before. It stores hashes, so long texts need no extra memory. */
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

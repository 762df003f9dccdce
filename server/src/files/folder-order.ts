import { TimeSlice } from '../lib/time-slice.ts';

interface Named {
  name: string;
  kind: 'file' | 'folder';
}

const byName = new Intl.Collator('en', { numeric: true });

export type Comparator<Entry> = (a: Entry, b: Entry) => number;

/** Names that are numerically equal, such as `07` and `7`, still get a fixed order, so that pages never overlap. */
function compareNames({ name: a }: Named, { name: b }: Named): number {
  return byName.compare(a, b) || Number(a > b) - Number(a < b);
}

/** Sorts folders before files, then by `keyOf`, then by name in natural order. */
export function folderOrder<Entry extends Named>(
  keyOf: (entry: Entry) => number = () => 0,
  descending = false,
): Comparator<Entry> {
  return (a, b) => {
    if (a.kind !== b.kind) return a.kind === 'folder' ? -1 : 1;
    return (keyOf(a) - keyOf(b) || compareNames(a, b)) * (descending ? -1 : 1);
  };
}

/** A partial quicksort that skips the partitions outside `start` to `end`, so that one page takes linear time. */
async function sortedRange<Entry extends Named>(
  entries: Entry[],
  compare: Comparator<Entry>,
  start: number,
  end: number,
  slice: TimeSlice,
): Promise<Entry[]> {
  const pivot = entries[Math.floor(Math.random() * entries.length)];
  if (!pivot || end <= 0 || start >= entries.length) return [];
  const [before, same, after]: [Entry[], Entry[], Entry[]] = [[], [], []];
  for (const [index, entry] of entries.entries()) {
    const order = compare(entry, pivot);
    (order < 0 ? before : order > 0 ? after : same).push(entry);
    if (index % 64 === 0) await slice.next();
  }
  const skipped = before.length + same.length;
  return [
    ...(await sortedRange(before, compare, start, end, slice)),
    ...same.slice(Math.max(0, start - before.length), Math.max(0, end - before.length)),
    ...(await sortedRange(after, compare, start - skipped, end - skipped, slice)),
  ];
}

export async function sortedPage<Entry extends Named>(
  entries: Entry[],
  offset: number,
  limit: number,
  compare: Comparator<Entry> = folderOrder(),
): Promise<{ items: Entry[]; total: number }> {
  return { items: await sortedRange(entries, compare, offset, offset + limit, new TimeSlice()), total: entries.length };
}

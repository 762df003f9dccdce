import { TimeSlice } from './time-slice.ts';

interface Named {
  name: string;
  kind: 'file' | 'folder';
}

const byName = new Intl.Collator('en', { numeric: true });

/** Names that count alike, as `07` and `7` do, still have an order, so that pages never overlap. */
function compare(a: Named, b: Named): number {
  if (a.kind !== b.kind) return a.kind === 'folder' ? -1 : 1;
  return byName.compare(a.name, b.name) || Number(a.name > b.name) - Number(a.name < b.name);
}

/** Quicksort that leaves out the parts outside `start` to `end`, so that a page takes linear time. */
async function sortedRange<Entry extends Named>(
  entries: Entry[],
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
  const passed = before.length + same.length;
  return [
    ...(await sortedRange(before, start, end, slice)),
    ...same.slice(Math.max(0, start - before.length), Math.max(0, end - before.length)),
    ...(await sortedRange(after, start - passed, end - passed, slice)),
  ];
}

/** Folders first, then files, each in the order that people count in. */
export async function pageInOrder<Entry extends Named>(
  entries: Entry[],
  offset: number,
  limit: number,
): Promise<{ items: Entry[]; total: number }> {
  return { items: await sortedRange(entries, offset, offset + limit, new TimeSlice()), total: entries.length };
}

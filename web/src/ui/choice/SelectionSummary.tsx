import type { ReactNode } from 'react';
import { formatBytes, formatCount } from '../format.ts';
import { Notice } from '../Notice.tsx';

/** Shows the number and size of the selected files, and whether they fit in the free space. */
export function SelectionSummary({
  location,
  count,
  bytes,
  allSizesKnown,
  freeBytes,
}: {
  location: string;
  count: number;
  bytes: number;
  allSizesKnown: boolean;
  freeBytes: number | null;
}): ReactNode {
  const size = bytes > 0 ? `, ${allSizesKnown ? '' : 'at least '}${formatBytes(bytes)}` : '';
  const amount = `${formatCount(count, 'file')}${size}, to ${location}.`;
  if (freeBytes === null || count === 0) return <Notice tone="idle">{amount}</Notice>;
  const free = `${formatBytes(freeBytes)} is free`;
  if (bytes > freeBytes)
    return (
      <Notice tone="warn">
        {amount} There is not enough space: only {free}.
      </Notice>
    );
  if (!allSizesKnown)
    return (
      <Notice tone="idle">
        {amount} The site does not list the size of every file. {free}.
      </Notice>
    );
  return (
    <Notice tone="good">
      {amount} There is enough space: {free}.
    </Notice>
  );
}

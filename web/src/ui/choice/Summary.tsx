import type { ReactNode } from 'react';
import { formatBytes, formatCount } from '../format.ts';
import { Notice } from '../Notice.tsx';

/** Says how much is ticked, and whether that fits. */
export function Summary({
  count,
  bytes,
  areAllSized,
  freeBytes,
}: {
  count: number;
  bytes: number;
  areAllSized: boolean;
  freeBytes: number | null;
}): ReactNode {
  const size = bytes > 0 ? `, ${areAllSized ? '' : 'at least '}${formatBytes(bytes)}` : '';
  const amount = `${formatCount(count, 'file')}${size}.`;
  if (freeBytes === null || count === 0) return <Notice tone="idle">{amount}</Notice>;
  const free = `${formatBytes(freeBytes)} is free`;
  if (bytes > freeBytes)
    return (
      <Notice tone="warn">
        {amount} That does not fit: {free}.
      </Notice>
    );
  if (!areAllSized)
    return (
      <Notice tone="idle">
        {amount} The site does not give every size; {free}.
      </Notice>
    );
  return (
    <Notice tone="good">
      {amount} That fits: {free}.
    </Notice>
  );
}

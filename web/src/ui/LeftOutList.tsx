import './left-out.css';
import type { Group } from '@towline/shared';
import type { ReactNode } from 'react';

/** Lists the entries that a listing skipped, each with the reason. */
export function LeftOutList({ leftOut, leftOutCount }: Pick<Group, 'leftOut' | 'leftOutCount'>): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: A list that scrolls must be reachable by keyboard.
    <ul className="left-out" aria-label="Left out" tabIndex={0}>
      {leftOut.map(({ path, reason }, index) => (
        <li key={index}>
          <span>{path || 'The rest of the listing'}</span> <span className="quiet">{reason}</span>
        </li>
      ))}
      {leftOutCount > leftOut.length && (
        <li className="quiet">And {(leftOutCount - leftOut.length).toLocaleString()} more.</li>
      )}
    </ul>
  );
}

import { type ReactNode, useEffect } from 'react';
import { currentHrefWith, replaceRoute } from '../../ui/route.ts';

export const PAGE_SIZE = 100;

function offsetHref(offset: number): string {
  return currentHrefWith({ offset: offset > 0 ? String(offset) : '', at: '' });
}

/** Links to the previous and the next page. Redirects to the first page if the current page has become empty. */
export function Pagination({ offset, total }: { offset: number; total: number }): ReactNode {
  const isPastTheEnd = offset > 0 && offset >= total;
  useEffect(() => {
    if (isPastTheEnd) replaceRoute(offsetHref(0));
  }, [isPastTheEnd]);
  if (total <= PAGE_SIZE) return null;
  const link = (label: string, to: number): ReactNode =>
    to !== offset &&
    to >= 0 &&
    to < total && (
      <a className="button" href={offsetHref(to)} onClick={() => window.scrollTo(0, 0)}>
        {label}
      </a>
    );
  return (
    <nav className="cluster spread" aria-label="Pages of this list">
      <span className="quiet">
        {(offset + 1).toLocaleString()} to {Math.min(offset + PAGE_SIZE, total).toLocaleString()} of{' '}
        {total.toLocaleString()}
      </span>
      <div className="cluster">
        {link('Previous', offset - PAGE_SIZE)}
        {link('Next', offset + PAGE_SIZE)}
      </div>
    </nav>
  );
}

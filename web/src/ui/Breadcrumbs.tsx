import { ChevronRight } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';

export function Breadcrumbs({
  rootLabel,
  path,
  onOpen,
}: {
  rootLabel: string;
  path: string;
  onOpen(path: string): void;
}): ReactNode {
  const names = [rootLabel, ...path.split('/').filter(Boolean)];
  const crumbs = names.map((name, depth) => ({ name, path: names.slice(1, depth + 1).join('/') }));
  return (
    <nav className="cluster" aria-label="Folder">
      {crumbs.map((crumb) => (
        <Fragment key={crumb.path}>
          {crumb.path && <ChevronRight aria-hidden className="quiet" />}
          <button
            type="button"
            className="text-link"
            aria-current={crumb.path === path ? 'location' : undefined}
            onClick={() => onOpen(crumb.path)}
          >
            {crumb.name}
          </button>
        </Fragment>
      ))}
    </nav>
  );
}

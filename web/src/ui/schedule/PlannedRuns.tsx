import type { PlannedRun } from '@towline/shared';
import type { ReactNode } from 'react';
import { formatDateTime } from '../format.ts';

export function PlannedRuns({
  title,
  runs,
  timezone,
}: {
  title: string;
  runs: PlannedRun[];
  timezone: string;
}): ReactNode {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <ul className="rows">
        {runs.map(({ dueAt, source, target, skipped }) => (
          <li key={dueAt}>
            <div className="grow">
              <code>{source}</code>
              <p className="quiet">
                {formatDateTime(dueAt, timezone)} · {skipped ?? `to ${target}`}
              </p>
            </div>
            {skipped && <span className="badge idle">Skipped</span>}
          </li>
        ))}
        {runs.length === 0 && <li className="quiet">There are no runs.</li>}
      </ul>
    </section>
  );
}

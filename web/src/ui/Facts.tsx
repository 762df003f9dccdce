import type { ReactNode } from 'react';

/** A list of labelled values. Entries without a value are skipped. */
export function Facts({ facts }: { facts: [label: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt className="quiet">{label}</dt>
            <dd className="grow">{value}</dd>
          </div>
        ))}
    </dl>
  );
}

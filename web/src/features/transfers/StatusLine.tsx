import type { ReactNode } from 'react';

export function StatusLine({
  label,
  details,
  explanation,
  isStale,
}: {
  label: string;
  details: string[];
  explanation: string | null;
  isStale: boolean;
}): ReactNode {
  return (
    <>
      <p className="quiet">
        <span className="transfer-state">{isStale ? `Last known: ${label}` : label}</span>
        {details.map((detail) => ` · ${detail.replace(/(?<=\d) /g, '\u00a0')}`)}
      </p>
      {explanation && <p className="transfer-reason">{explanation}</p>}
    </>
  );
}

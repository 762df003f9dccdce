import type { ReactNode } from 'react';

/** A progress bar. `fraction` is from 0 to 1, or null while the total is unknown. */
export function Meter({ label, fraction }: { label: string; fraction: number | null }): ReactNode {
  const percent = fraction === null ? undefined : Math.min(100, fraction * 100);
  return (
    <div className="meter" role="progressbar" aria-label={label} aria-valuenow={percent && Math.floor(percent)}>
      {percent === undefined ? <div className="meter-unknown" /> : <div style={{ width: `${percent}%` }} />}
    </div>
  );
}

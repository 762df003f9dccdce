import { formatDuration, type Speeds } from '@towline/shared';
import type { ReactNode } from 'react';
import { formatSpeed } from '../../ui/format.ts';

export function SpeedGraph({ speeds: { stepMs, bytesPerSecond } }: { speeds: Speeds }): ReactNode {
  const steps = bytesPerSecond.length;
  const peak = Math.max(...bytesPerSecond, 1);
  const mean = bytesPerSecond.reduce((sum, rate) => sum + rate, 0) / steps;
  const heights = bytesPerSecond.map((rate) => 100 - (rate / peak) * 92);
  const line = [
    `0,${heights[0]}`,
    ...heights.map((height, step) => `${step + 0.5},${height}`),
    `${steps},${heights.at(-1)}`,
  ].join(' ');
  return (
    <figure className="speed-graph">
      <svg viewBox={`0 0 ${steps} 100`} preserveAspectRatio="none" role="img" aria-label="Speed over time">
        <polygon points={`0,100 ${line} ${steps},100`} />
        <polyline points={line} />
      </svg>
      <figcaption className="quiet">
        Average {formatSpeed(mean)} and peak {formatSpeed(peak)}, over {formatDuration(steps * stepMs)}
      </figcaption>
    </figure>
  );
}

import { useEffect, useRef, useState } from 'react';

const SAMPLE_INTERVAL_MS = 1000;
const MAX_SAMPLES = 10;

/**
 * Returns the recent growth of `bytes`, in bytes per second. Null before the first measurement, and while `isEnabled`
 * is false.
 */
export function useRate(bytes: number, isEnabled: boolean): number | null {
  const latest = useRef(bytes);
  const [rate, setRate] = useState<number | null>(null);
  useEffect(() => {
    latest.current = bytes;
  });
  useEffect(() => {
    if (!isEnabled) return;
    let samples = [{ at: performance.now(), bytes: latest.current }];
    const timer = window.setInterval(() => {
      const sample = { at: performance.now(), bytes: latest.current };
      const [first = sample] = samples;
      samples = [...samples, sample].slice(-MAX_SAMPLES);
      setRate(Math.max(0, Math.round(((sample.bytes - first.bytes) * 1000) / (sample.at - first.at))));
    }, SAMPLE_INTERVAL_MS);
    return () => window.clearInterval(timer);
  }, [isEnabled]);
  return isEnabled ? rate : null;
}

import { useEffect, useRef, useState } from 'react';

const SAMPLE_INTERVAL_MS = 1000;
const MAX_SAMPLES = 10;
/** The rate is zero once this many samples in a row are equal, although the average would still be above zero. */
const SAMPLES_OF_A_STALL = 4;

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
      const growth = samples.at(-SAMPLES_OF_A_STALL)?.bytes === sample.bytes ? 0 : sample.bytes - first.bytes;
      setRate(Math.max(0, Math.round((growth * 1000) / (sample.at - first.at))));
    }, SAMPLE_INTERVAL_MS);
    return () => window.clearInterval(timer);
  }, [isEnabled]);
  return isEnabled ? rate : null;
}

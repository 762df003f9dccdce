import { useEffect, useReducer } from 'react';

/** Returns the current time. While `ticking` is true, the component re-renders every second. */
export function useNow(ticking: boolean): number {
  const [, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const timer = ticking ? window.setInterval(tick, 1000) : undefined;
    return () => window.clearInterval(timer);
  }, [ticking]);
  return Date.now();
}

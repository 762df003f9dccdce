import { InputError } from './input-error.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };

/**
 * Parses a duration such as `500ms`, `30s`, `5m`, `1.5h` or `2d` into milliseconds. A number without a unit is
 * rejected, because the unit would have to be guessed.
 */
export function readDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h|d)$/.exec(text.trim()) ?? [];
  const unitMs = UNIT_MS[unit];
  if (!unitMs) throw new InputError('Enter a duration as a number followed by ms, s, m, h or d, such as 30s.');
  return Math.round(Number(amount) * unitMs);
}

export function readDurationWithin(text: string, min: string, max: string): number {
  const ms = readDuration(text);
  if (ms < readDuration(min) || ms > readDuration(max)) throw new InputError(`Use a duration from ${min} to ${max}.`);
  return ms;
}

/** Formats a duration for display, as in `45 s`, `12 min`, `3 h 20 min` or `4 d`. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / (24 * 60))} d`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

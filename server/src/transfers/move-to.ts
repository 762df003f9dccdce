import { fillDates } from '@towline/shared';
import { isoTime } from '../lib/clock.ts';

/** A request has no time zone, so the dates in its `moveTo` are those of UTC. */
export function filledMoveTo(moveTo: string, startsAt: number): string {
  return fillDates(moveTo, isoTime(startsAt));
}

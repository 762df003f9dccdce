import { fillDates } from '@towline/shared';
import { isoTime } from '../lib/clock.ts';

/** Fills in the date placeholders of `moveTo`. A request has no time zone, so UTC is used. */
export function fillMoveToDates(moveTo: string, startsAt: number): string {
  return fillDates(moveTo, isoTime(startsAt));
}

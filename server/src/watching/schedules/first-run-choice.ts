// A first run that takes the files which the user ticked in a preview.

import type { ListingKind, ScheduleSettings } from '@towline/shared';
import { fromJson } from '../../db/json.ts';
import { storedScheduleSchema } from '../../db/stored-settings.ts';
import type { Run } from './run.ts';
import { followedBy } from './stored-schedule.ts';

type Choice = Extract<ScheduleSettings['firstRun'], object>;

export function choiceMatcher(choice: Choice): (path: string) => boolean {
  const takesNamed = 'only' in choice;
  const named = new Set(takesNamed ? choice.only : choice.except);
  return (path) => named.has(path) === takesNamed;
}

/** Ends the first run. The list of paths can be large, and means nothing for another link, so it is dropped. */
export function dropChoice(run: Run, kind: ListingKind): Promise<void> {
  const stored = fromJson(run.schedule.settings, storedScheduleSchema);
  const settings = JSON.stringify({ ...stored, firstRun: kind === 'range' ? 'all' : 'none' });
  return run.changeSchedule({ followed: followedBy(run.schedule), settings });
}

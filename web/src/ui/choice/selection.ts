// Which files of a preview are ticked, and the schedule that fetches those files.

import { globsSchema, type Preview, type ScheduleSettingsInput } from '@towline/shared';
import type { Item, TreeNode } from './file-tree.ts';
import { filterGlobs, globLiteral } from './filter.ts';

const MAX_GLOBS = 32;

export interface Ticks {
  paths: ReadonlySet<string>;
  /** The folders that were unticked by their own boxes, and in which nothing has been ticked since. */
  untickedFolders: string[];
}

/** Until the user changes a tick, the files that the filter shows are ticked. */
export function ticksOfFilter(shown: Item[]): Ticks {
  return { paths: new Set(shown.map(({ path }) => path)), untickedFolders: [] };
}

export function withTick(ticks: Ticks, { path, items }: Pick<TreeNode, 'path' | 'items'>, isTicked: boolean): Ticks {
  const paths = new Set(ticks.paths);
  for (const item of items) paths[isTicked ? 'add' : 'delete'](item.path);
  const folders = !isTicked && path.endsWith('/') ? [...ticks.untickedFolders, path] : ticks.untickedFolders;
  const ticked = [...paths];
  return { paths, untickedFolders: folders.filter((folder) => !ticked.some((one) => one.startsWith(folder))) };
}

export type FollowChoice = Pick<ScheduleSettingsInput, 'include' | 'exclude' | 'firstRun'>;

/** Leaves `firstRun` open if the patterns alone select the ticked files. */
export function followChoiceOf(
  { items, total, problem }: Pick<Preview, 'items' | 'total' | 'problem'>,
  filter: string,
  shown: Item[],
  { paths, untickedFolders }: Ticks,
): FollowChoice {
  const all = items.map(({ path }) => path);
  // As a pattern, the filter would keep out the ticked files that it hides.
  const hidesTicks = shown.filter(({ path }) => paths.has(path)).length < paths.size;
  const hasFolders = all.some((path) => path.includes('/'));
  const excluded = untickedFolders.map((folder) => `/${globLiteral(folder)}`);
  const patterns = {
    include: hidesTicks ? [] : filterGlobs(filter, hasFolders),
    exclude: excluded.filter((glob) => globsSchema.safeParse([glob]).success).slice(0, MAX_GLOBS),
  };
  if (paths.size === (hidesTicks ? items : shown).length) return patterns;
  // After a complete preview, any file that it did not list is new. Otherwise such a file may just not have been shown.
  const isComplete = total === items.length && !problem;
  return {
    ...patterns,
    firstRun: isComplete ? { except: all.filter((path) => !paths.has(path)) } : { only: [...paths] },
  };
}

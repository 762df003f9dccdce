// Tracks which files of a preview are selected, and derives the schedule settings that fetch those files.

import { globsSchema, type Preview, type ScheduleSettingsInput } from '@towline/shared';
import type { PreviewItem, TreeNode } from './file-tree.ts';
import { escapeGlob, filterGlobs } from './filter.ts';

const MAX_GLOBS = 32;

export interface FileSelection {
  paths: ReadonlySet<string>;
  /** The folders that were deselected with their own checkboxes, and in which nothing has been selected since. */
  deselectedFolders: string[];
}

/** Selects the files that the filter shows. This is the selection until the user changes a checkbox. */
export function selectVisibleItems(visibleItems: PreviewItem[]): FileSelection {
  return { paths: new Set(visibleItems.map(({ path }) => path)), deselectedFolders: [] };
}

export function withNodeSelected(
  selection: FileSelection,
  { path, items }: Pick<TreeNode, 'path' | 'items'>,
  isSelected: boolean,
): FileSelection {
  const paths = new Set(selection.paths);
  for (const item of items) paths[isSelected ? 'add' : 'delete'](item.path);
  const folders =
    !isSelected && path.endsWith('/') ? [...selection.deselectedFolders, path] : selection.deselectedFolders;
  const selectedPaths = [...paths];
  return {
    paths,
    deselectedFolders: folders.filter(
      (folder) => !selectedPaths.some((selectedPath) => selectedPath.startsWith(folder)),
    ),
  };
}

export type FollowSettings = Pick<ScheduleSettingsInput, 'include' | 'exclude' | 'firstRun'>;

/**
 * Returns the schedule settings that fetch the selected files. `firstRun` is omitted if the patterns alone match the
 * selection.
 */
export function selectionToFollowSettings(
  { items, total, problem }: Pick<Preview, 'items' | 'total' | 'problem'>,
  filter: string,
  visibleItems: PreviewItem[],
  { paths, deselectedFolders }: FileSelection,
): FollowSettings {
  const allPaths = items.map(({ path }) => path);
  // If the filter hides selected files, it cannot be used as a pattern, because it would exclude them.
  const hidesSelectedFiles = visibleItems.filter(({ path }) => paths.has(path)).length < paths.size;
  const hasFolders = allPaths.some((path) => path.includes('/'));
  const excluded = deselectedFolders.map((folder) => `/${escapeGlob(folder)}`);
  const patterns = {
    include: hidesSelectedFiles ? [] : filterGlobs(filter, hasFolders),
    exclude: excluded.filter((glob) => globsSchema.safeParse([glob]).success).slice(0, MAX_GLOBS),
  };
  if (paths.size === (hidesSelectedFiles ? items : visibleItems).length) return patterns;
  // After a complete preview, any unlisted file is new, so the first run can fetch all but the deselected files. After
  // an incomplete preview, an unlisted file may be old, so the first run fetches only the selected files.
  const isComplete = total === items.length && !problem;
  return {
    ...patterns,
    firstRun: isComplete ? { except: allPaths.filter((path) => !paths.has(path)) } : { only: [...paths] },
  };
}

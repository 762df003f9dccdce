import type { Preview } from '@towline/shared';

export type PreviewItem = Preview['items'][number];

/** A file, or a folder with all the files below it. */
export interface TreeNode {
  /** A folder's path ends in a slash. */
  path: string;
  name: string;
  depth: number;
  items: PreviewItem[];
  children: Map<string, TreeNode>;
}

export function buildTree(items: PreviewItem[]): TreeNode {
  const root: TreeNode = { path: '', name: '', depth: -1, items, children: new Map() };
  for (const item of items) {
    let parent = root;
    for (const part of item.path.split(/(?<=\/)/)) {
      const node: TreeNode = parent.children.get(part) ?? {
        path: parent.path + part,
        name: part.replace('/', ''),
        depth: parent.depth + 1,
        items: [],
        children: new Map(),
      };
      parent.children.set(part, node);
      node.items.push(item);
      parent = node;
    }
  }
  return root;
}

/** Returns a folder's entries in display order, with folders before files. */
export function entriesOf({ children }: TreeNode): TreeNode[] {
  return [...children.values()].sort((a, b) => Math.sign(b.children.size) - Math.sign(a.children.size));
}

/** Returns the visible rows in display order. */
export function flattenTree(folder: TreeNode, isOpen: (folder: TreeNode) => boolean): TreeNode[] {
  return entriesOf(folder).flatMap((node) => [
    node,
    ...(node.children.size > 0 && isOpen(node) ? flattenTree(node, isOpen) : []),
  ]);
}

/**
 * Sorts by the date at the start of each episode's name. Episodes without a date come last. Within a day, the order of
 * the RSS feed applies, which the server has reversed.
 */
export function newestFirst(episodes: PreviewItem[]): PreviewItem[] {
  const dayOf = ({ path }: PreviewItem): string => /^\d{4}-\d\d-\d\d/.exec(path)?.[0] ?? '';
  return episodes.toReversed().sort((a, b) => dayOf(b).localeCompare(dayOf(a)));
}

export function sumSizes(items: PreviewItem[]): number {
  return items.reduce((sum, { size }) => sum + (size ?? 0), 0);
}

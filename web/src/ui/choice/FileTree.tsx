import './choice.css';
import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Button, IconButton } from '../Button.tsx';
import { formatBytes, formatCount } from '../format.ts';
import { buildTree, flattenTree, type PreviewItem, sumSizes, type TreeNode } from './file-tree.ts';

const ROWS_PER_PAGE = 200;
/** In a tree with more files than this, the folders are initially collapsed. */
const MAX_FILES_EXPANDED = 30;

interface FileTreeProps {
  items: PreviewItem[];
  selectedPaths: ReadonlySet<string>;
  onSelect(node: TreeNode, isSelected: boolean): void;
}

function NodeCheckbox({
  node,
  label,
  selectedPaths,
  onSelect,
}: Omit<FileTreeProps, 'items'> & { node: TreeNode; label: string }): ReactNode {
  const unselectedCount = node.items.filter(({ path }) => !selectedPaths.has(path)).length;
  return (
    <label className="check grow">
      <input
        type="checkbox"
        checked={unselectedCount === 0}
        ref={(box) => {
          if (box) box.indeterminate = unselectedCount > 0 && unselectedCount < node.items.length;
        }}
        onChange={() => onSelect(node, unselectedCount > 0)}
      />
      {label}
    </label>
  );
}

function describeNode({ items, children }: TreeNode): string {
  const hasKnownSize = items.some(({ size }) => size !== null);
  return [children.size > 0 && formatCount(items.length, 'file'), hasKnownSize && formatBytes(sumSizes(items))]
    .filter(Boolean)
    .join(' · ');
}

export function FileTree({ items, ...selectionProps }: FileTreeProps): ReactNode {
  const root = useMemo(() => buildTree(items), [items]);
  const [openByPath, setOpenByPath] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [rowLimit, setRowLimit] = useState(ROWS_PER_PAGE);
  const isOpen = ({ path }: TreeNode): boolean => openByPath.get(path) ?? items.length <= MAX_FILES_EXPANDED;
  const rows = flattenTree(root, isOpen);
  if (items.length === 0) return <p className="quiet">No file matches.</p>;
  return (
    <ul className="file-tree" aria-label="Files to choose from">
      <li className="file-tree-all">
        <NodeCheckbox node={root} label="All" {...selectionProps} />
        <span className="quiet">{describeNode(root)}</span>
      </li>
      {rows.slice(0, rowLimit).map((node) => (
        <li key={node.path} style={{ paddingLeft: `${0.75 + Math.min(node.depth, 6) * 1.25}rem` }}>
          <NodeCheckbox node={node} label={node.children.size > 0 ? `${node.name}/` : node.name} {...selectionProps} />
          <span className="quiet">{describeNode(node)}</span>
          {node.children.size > 0 && (
            <IconButton
              icon={isOpen(node) ? ChevronDown : ChevronRight}
              label={isOpen(node) ? 'Close the folder' : 'Open the folder'}
              subject={node.name}
              onClick={() => setOpenByPath(new Map(openByPath).set(node.path, !isOpen(node)))}
            />
          )}
        </li>
      ))}
      {rows.length > rowLimit && (
        <li>
          <Button className="plain" onClick={() => setRowLimit(rowLimit + ROWS_PER_PAGE)}>
            Show more of {rows.length.toLocaleString()}
          </Button>
        </li>
      )}
    </ul>
  );
}

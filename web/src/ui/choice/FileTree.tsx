import './choice.css';
import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Button, IconButton } from '../Button.tsx';
import { formatBytes, formatCount } from '../format.ts';
import { bytesOf, type Item, rowsOf, type TreeNode, treeOf } from './file-tree.ts';

const ROWS_AT_ONCE = 200;
/** A tree of more files than this begins with its folders closed. */
const MAX_FILES_OPEN = 30;

interface FileTreeProps {
  items: Item[];
  ticked: ReadonlySet<string>;
  onTick(node: TreeNode, isTicked: boolean): void;
}

function TickBox({
  node,
  label,
  ticked,
  onTick,
}: Omit<FileTreeProps, 'items'> & { node: TreeNode; label: string }): ReactNode {
  const left = node.items.filter(({ path }) => !ticked.has(path)).length;
  return (
    <label className="check grow">
      <input
        type="checkbox"
        checked={left === 0}
        ref={(box) => {
          if (box) box.indeterminate = left > 0 && left < node.items.length;
        }}
        onChange={() => onTick(node, left > 0)}
      />
      {label}
    </label>
  );
}

function factsOf({ items, children }: TreeNode): string {
  const isSized = items.some(({ size }) => size !== null);
  return [children.size > 0 && formatCount(items.length, 'file'), isSized && formatBytes(bytesOf(items))]
    .filter(Boolean)
    .join(' · ');
}

export function FileTree({ items, ...ticks }: FileTreeProps): ReactNode {
  const root = useMemo(() => treeOf(items), [items]);
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const isOpen = ({ path }: TreeNode): boolean => chosen.get(path) ?? items.length <= MAX_FILES_OPEN;
  const rows = rowsOf(root, isOpen);
  if (items.length === 0) return <p className="quiet">No file matches.</p>;
  return (
    <ul className="file-tree" aria-label="Files to choose from">
      <li className="file-tree-all">
        <TickBox node={root} label="All" {...ticks} />
        <span className="quiet">{factsOf(root)}</span>
      </li>
      {rows.slice(0, shown).map((node) => (
        <li key={node.path} style={{ paddingLeft: `${0.75 + Math.min(node.depth, 6) * 1.25}rem` }}>
          <TickBox node={node} label={node.children.size > 0 ? `${node.name}/` : node.name} {...ticks} />
          <span className="quiet">{factsOf(node)}</span>
          {node.children.size > 0 && (
            <IconButton
              icon={isOpen(node) ? ChevronDown : ChevronRight}
              label={isOpen(node) ? 'Close the folder' : 'Open the folder'}
              subject={node.name}
              onClick={() => setChosen(new Map(chosen).set(node.path, !isOpen(node)))}
            />
          )}
        </li>
      ))}
      {rows.length > shown && (
        <li>
          <Button className="plain" onClick={() => setShown(shown + ROWS_AT_ONCE)}>
            Show more of {rows.length.toLocaleString()}
          </Button>
        </li>
      )}
    </ul>
  );
}

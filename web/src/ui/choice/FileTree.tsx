import './choice.css';
import { Check, ChevronRight, Minus } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Button as AriaButton, Checkbox, type Selection, Tree, TreeItem, TreeItemContent } from 'react-aria-components';
import { Button } from '../Button.tsx';
import { formatBytes, formatCount, joinDetails } from '../format.ts';
import { buildTree, entriesOf, flattenTree, type PreviewItem, sumSizes, type TreeNode } from './file-tree.ts';

const ROWS_PER_PAGE = 200;
/** In a tree with more files than this, the folders are initially collapsed. */
const MAX_FILES_EXPANDED = 30;

interface FileTreeProps {
  items: PreviewItem[];
  selectedPaths: ReadonlySet<string>;
  onSelect(changes: [node: TreeNode, isSelected: boolean][]): void;
}

function describeNode({ items, children }: TreeNode): string {
  const hasKnownSize = items.some(({ size }) => size !== null);
  return joinDetails([
    children.size > 0 && formatCount(items.length, 'file'),
    hasKnownSize && formatBytes(sumSizes(items)),
  ]);
}

function CheckMark({ isIndeterminate }: { isIndeterminate: boolean }): ReactNode {
  return <span className="check-mark">{isIndeterminate ? <Minus aria-hidden /> : <Check aria-hidden />}</span>;
}

/** The tree is one Tab stop. The arrow keys move between rows and open folders, and Space selects a row. */
export function FileTree({ items, selectedPaths, onSelect }: FileTreeProps): ReactNode {
  const root = useMemo(() => buildTree(items), [items]);
  const [openByPath, setOpenByPath] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [rowLimit, setRowLimit] = useState(ROWS_PER_PAGE);
  if (items.length === 0) return <p className="quiet">No file matches the filter.</p>;

  const isOpen = ({ path }: TreeNode): boolean => openByPath.get(path) ?? items.length <= MAX_FILES_EXPANDED;
  const isSelected = (node: TreeNode): boolean => node.items.every(({ path }) => selectedPaths.has(path));
  const isPartlySelected = (node: TreeNode): boolean =>
    !isSelected(node) && node.items.some(({ path }) => selectedPaths.has(path));
  const allRows = flattenTree(root, isOpen);
  const rows = allRows.slice(0, rowLimit);
  const shownRows = new Set(rows);
  const folders = rows.filter(({ children }) => children.size > 0);

  function changeSelection(keys: Selection): void {
    const changedRows = keys === 'all' ? [root] : rows.filter((node) => keys.has(node.path) !== isSelected(node));
    onSelect(changedRows.map((node) => [node, keys === 'all' || keys.has(node.path)]));
  }

  function renderEntries(folder: TreeNode): ReactNode {
    return entriesOf(folder)
      .filter((node) => shownRows.has(node))
      .map((node) => {
        const isFolder = node.children.size > 0;
        const label = isFolder ? `${node.name}/` : node.name;
        return (
          <TreeItem key={node.path} id={node.path} textValue={label} hasChildItems={isFolder} className="file-tree-row">
            <TreeItemContent>
              {isFolder ? (
                <AriaButton slot="chevron" className="file-tree-toggle">
                  <ChevronRight aria-hidden />
                </AriaButton>
              ) : (
                folders.length > 0 && <span className="file-tree-toggle" />
              )}
              <Checkbox
                slot="selection"
                className="tree-check"
                isIndeterminate={isPartlySelected(node)}
                excludeFromTabOrder
              >
                {CheckMark}
              </Checkbox>
              <span className="grow">{label}</span>
              <span className="quiet">{describeNode(node)}</span>
            </TreeItemContent>
            {isFolder && isOpen(node) && renderEntries(node)}
          </TreeItem>
        );
      });
  }

  return (
    <div className="file-tree">
      <div className="file-tree-row file-tree-all">
        <Checkbox
          className="tree-check grow"
          isSelected={isSelected(root)}
          isIndeterminate={isPartlySelected(root)}
          onChange={(isChecked) => onSelect([[root, isChecked]])}
        >
          <CheckMark isIndeterminate={isPartlySelected(root)} />
          All
        </Checkbox>
        <span className="quiet">{describeNode(root)}</span>
      </div>
      <Tree
        aria-label="Files to choose from"
        className="file-tree-rows"
        selectionMode="multiple"
        // Escape closes the dialog.
        escapeKeyBehavior="none"
        selectedKeys={rows.filter(isSelected).map(({ path }) => path)}
        onSelectionChange={changeSelection}
        expandedKeys={folders.filter(isOpen).map(({ path }) => path)}
        onExpandedChange={(keys) =>
          setOpenByPath(new Map([...openByPath, ...folders.map(({ path }) => [path, keys.has(path)] as const)]))
        }
      >
        {renderEntries(root)}
      </Tree>
      {allRows.length > rowLimit && (
        <Button className="plain" onClick={() => setRowLimit(rowLimit + ROWS_PER_PAGE)}>
          Show more ({rowLimit.toLocaleString()} of {allRows.length.toLocaleString()} shown)
        </Button>
      )}
    </div>
  );
}

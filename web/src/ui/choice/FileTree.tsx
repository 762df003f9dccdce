import './choice.css';
import { Check, ChevronRight, Minus } from 'lucide-react';
import { createContext, type ReactNode, use, useMemo, useState } from 'react';
import {
  Button as AriaButton,
  Checkbox,
  ListLayout,
  type Selection,
  Tree,
  TreeItem,
  TreeItemContent,
  Virtualizer,
} from 'react-aria-components';
import { Button } from '../Button.tsx';
import { formatBytes, formatCount, joinDetails } from '../format.ts';
import { buildTree, entriesOf, flattenTree, type PreviewItem, sumSizes, type TreeNode } from './file-tree.ts';

const ROWS_PER_PAGE = 500;
const LAYOUT_OPTIONS = { estimatedRowHeight: 36 };
/** In a tree with more files than this, the folders are initially collapsed. */
const MAX_FILES_EXPANDED = 30;

const SelectedPathsContext = createContext<ReadonlySet<string>>(new Set());

/**
 * Opening a folder can push rows out of the area that ListLayout has laid out. ListLayout keeps the old positions of
 * those rows, and then does not render a row that the End key should focus. TreeLayout deletes the old positions.
 */
class TreeLayout extends ListLayout<unknown> {
  override update(context: Parameters<ListLayout<unknown>['update']>[0]): void {
    super.update(context);
    const laidOutKeys = new Set(this.rootNodes.map(({ layoutInfo }) => layoutInfo.key));
    for (const key of this.layoutNodes.keys()) if (!laidOutKeys.has(key)) this.layoutNodes.delete(key);
  }
}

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

function countSelected({ items }: TreeNode, selectedPaths: ReadonlySet<string>): 'all' | 'some' | 'none' {
  if (items.every(({ path }) => selectedPaths.has(path))) return 'all';
  return items.some(({ path }) => selectedPaths.has(path)) ? 'some' : 'none';
}

/** The selection comes from a context, so that a change of the selection renders only the rows on the screen. */
function RowCheckbox({ node }: { node: TreeNode }): ReactNode {
  const isPartlySelected = countSelected(node, use(SelectedPathsContext)) === 'some';
  return (
    <Checkbox slot="selection" className="tree-check" isIndeterminate={isPartlySelected} excludeFromTabOrder>
      {CheckMark}
    </Checkbox>
  );
}

function renderEntries(folder: TreeNode, shownRows: ReadonlySet<TreeNode>, hasFolders: boolean): ReactNode {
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
              hasFolders && <span className="file-tree-toggle" />
            )}
            <RowCheckbox node={node} />
            <span className="grow">{label}</span>
            <span className="quiet">{describeNode(node)}</span>
          </TreeItemContent>
          {isFolder && renderEntries(node, shownRows, hasFolders)}
        </TreeItem>
      );
    });
}

/** The tree is one Tab stop. The arrow keys move between rows and open folders, and Space selects a row. */
export function FileTree({ items, selectedPaths, onSelect }: FileTreeProps): ReactNode {
  const root = useMemo(() => buildTree(items), [items]);
  const [openByPath, setOpenByPath] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [rowLimit, setRowLimit] = useState(ROWS_PER_PAGE);
  // React Aria rebuilds its list of rows whenever their elements or the open folders change, which is slow for many rows.
  const { rowCount, rows, folders, openPaths, elements } = useMemo(() => {
    const isOpen = ({ path }: TreeNode): boolean => openByPath.get(path) ?? root.items.length <= MAX_FILES_EXPANDED;
    const allRows = flattenTree(root, isOpen);
    const shownRows = allRows.slice(0, rowLimit);
    const shownFolders = shownRows.filter(({ children }) => children.size > 0);
    return {
      rowCount: allRows.length,
      rows: shownRows,
      folders: shownFolders,
      openPaths: shownFolders.filter(isOpen).map(({ path }) => path),
      elements: renderEntries(root, new Set(shownRows), shownFolders.length > 0),
    };
  }, [root, openByPath, rowLimit]);
  if (items.length === 0) return <p className="quiet">No file matches the filter.</p>;

  const isSelected = (node: TreeNode): boolean => countSelected(node, selectedPaths) === 'all';
  const isPartlySelected = countSelected(root, selectedPaths) === 'some';

  function changeSelection(keys: Selection): void {
    const changedRows = keys === 'all' ? [root] : rows.filter((node) => keys.has(node.path) !== isSelected(node));
    onSelect(changedRows.map((node) => [node, keys === 'all' || keys.has(node.path)]));
  }

  return (
    <div className="file-tree">
      <div className="file-tree-row file-tree-all">
        <Checkbox
          className="tree-check grow"
          isSelected={isSelected(root)}
          isIndeterminate={isPartlySelected}
          onChange={(isChecked) => onSelect([[root, isChecked]])}
        >
          <CheckMark isIndeterminate={isPartlySelected} />
          All
        </Checkbox>
        <span className="quiet">{describeNode(root)}</span>
      </div>
      <SelectedPathsContext value={selectedPaths}>
        <Virtualizer layout={TreeLayout} layoutOptions={LAYOUT_OPTIONS}>
          <Tree
            aria-label="Files to choose from"
            className="file-tree-rows"
            selectionMode="multiple"
            // Escape closes the dialog.
            escapeKeyBehavior="none"
            selectedKeys={rows.filter(isSelected).map(({ path }) => path)}
            onSelectionChange={changeSelection}
            expandedKeys={openPaths}
            onExpandedChange={(keys) =>
              setOpenByPath(new Map([...openByPath, ...folders.map(({ path }) => [path, keys.has(path)] as const)]))
            }
          >
            {elements}
          </Tree>
        </Virtualizer>
      </SelectedPathsContext>
      {rowCount > rowLimit && (
        <Button className="plain" onClick={() => setRowLimit(rowLimit * 2)}>
          Show more ({rowLimit.toLocaleString()} of {rowCount.toLocaleString()} shown)
        </Button>
      )}
    </div>
  );
}

import { keepPreviousData } from '@tanstack/react-query';
import { formatLocation, type GroupRequestInput, type IfExists, joinPath, type Preview } from '@towline/shared';

import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { useIsOnServer } from '../../api/connections.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { useCapabilities } from '../../api/reachability.ts';
import { type SubmitMode, submitGroup } from '../../api/submit.ts';
import { Button } from '../Button.tsx';
import { Dialog } from '../Dialog.tsx';
import { SelectField, TextField } from '../Field.tsx';
import { Form, type Submission, submitWithButton } from '../Form.tsx';

import { type FormValues, readFormValues } from '../form-values.ts';
import { formatCount } from '../format.ts';
import { LeftOutList } from '../LeftOutList.tsx';
import { ErrorNotice, Notice } from '../Notice.tsx';
import { toast } from '../Toasts.tsx';
import { AfterFetchFields, DestinationField, readAfterFetch, useIfExistsOptions } from '../transfer-fields.tsx';
import { FileTree } from './FileTree.tsx';
import { FollowDialog } from './FollowDialog.tsx';
import { newestFirst, sumSizes, type TreeNode } from './file-tree.ts';
import { filterMatcher, MAX_FILTER_LENGTH } from './filter.ts';
import { SelectionSummary } from './SelectionSummary.tsx';
import { type FileSelection, selectionToFollowSettings, selectVisibleItems, withNodeSelected } from './selection.ts';

/** By default, these kinds of listing are saved in a subfolder named after the listing. */
const KINDS_WITH_SUBFOLDER: Preview['kind'][] = ['index', 'folder', 'feed', 'repository'];

const SUBMIT_LABELS: Record<SubmitMode, string> = { now: 'Download now', queue: 'Queue' };

interface ChoiceProps {
  source: Pick<GroupRequestInput, 'url' | 'headers' | 'checksum' | 'from' | 'path' | 'transfer'>;
  /** The transfer's link, if `source` refers to a transfer. */
  url?: string;
  target?: Pick<GroupRequestInput, 'destination' | 'folder' | 'startAt' | 'ifExists'>;
  /** The button that the user chose for the link. It becomes the dialog's main button. */
  submitMode?: SubmitMode | null | undefined;
  /** A prompt to show above the files. */
  children?: ReactNode;
  /** A button to show below the settings, which does something else with the link. */
  alternative?: ReactNode;
  /** Called after the files have been submitted or a schedule has been created, before the dialog closes. */
  onSubmitted?(): void;
  onClose(): void;
}

function readSettings(values: FormValues): Pick<GroupRequestInput, 'ifExists' | 'afterFetch' | 'moveTo'> {
  return { ifExists: values('ifExists') as IfExists, ...readAfterFetch(values) };
}

function IncompletePreviewNotices({ preview, isAllSelected }: { preview: Preview; isAllSelected: boolean }): ReactNode {
  const { items, total, problem, leftOutCount } = preview;
  return (
    <>
      {problem && (
        <Notice tone="warn">
          {problem}
          {!isAllSelected &&
            ' Only the selected files will be downloaded, and none from the part that could not be listed.'}
        </Notice>
      )}
      {leftOutCount > 0 && (
        <details open={total === 0}>
          <summary>{leftOutCount.toLocaleString()} left out</summary>
          <LeftOutList {...preview} />
        </details>
      )}
      {total > items.length && (
        <p className="quiet">
          Only the first {items.length.toLocaleString()} files can be filtered and selected. If you select all of them,
          all {total.toLocaleString()} files are downloaded.
        </p>
      )}
    </>
  );
}

function ChoiceForm({
  preview,
  source,
  url,
  target = {},
  submitMode: chosenMode,
  alternative,
  onSubmitted,
  onClose,
}: ChoiceProps & { preview: Preview }): ReactNode {
  const { items, total, problem, kind, name, hasChecksum } = preview;
  const [filter, setFilter] = useState('');
  const [manualSelection, setManualSelection] = useState<FileSelection | null>(null);
  const [destination, setDestination] = useState(target.destination ?? '');
  const [folder, setFolder] = useState(joinPath(target.folder ?? '', KINDS_WITH_SUBFOLDER.includes(kind) ? name : ''));
  /** The form's other settings at the time that Follow was pressed. Null while the Follow dialog is closed. */
  const [followSettings, setFollowSettings] = useState<Pick<
    GroupRequestInput,
    'ifExists' | 'afterFetch' | 'moveTo'
  > | null>(null);
  const canDownloadNow = useCapabilities().data?.immediate && !target.startAt;
  const [mainMode, otherMode]: [SubmitMode, SubmitMode] =
    canDownloadNow && chosenMode !== 'queue' ? ['now', 'queue'] : ['queue', 'now'];

  const ifExistsOptions = useIfExistsOptions(destination);
  const isOnServer = useIsOnServer(destination);
  const space = useApiQuery('space', { query: { location: destination } }, { enabled: isOnServer }).data;
  const visibleItems = useMemo(() => {
    const matches = filterMatcher(filter);
    return (kind === 'feed' ? newestFirst(items) : items).filter(({ path }) => matches(path));
  }, [kind, items, filter]);
  const selection = useMemo(() => manualSelection ?? selectVisibleItems(visibleItems), [manualSelection, visibleItems]);
  const selectedItems = items.filter(({ path }) => selection.paths.has(path));
  const visibleItemSet = new Set(visibleItems);
  const hiddenSelectedItems = selectedItems.filter((item) => !visibleItemSet.has(item));
  const isAllSelected = selectedItems.length === items.length && (manualSelection !== null || filter.trim() === '');
  const filterField = useRef<HTMLInputElement>(null);
  useEffect(() => filterField.current?.focus({ preventScroll: true }), []);

  function selectNodes(changes: [node: Pick<TreeNode, 'path' | 'items'>, isSelected: boolean][]): void {
    setManualSelection(changes.reduce((current, change) => withNodeSelected(current, ...change), selection));
  }

  function finish(): void {
    onSubmitted?.();
    onClose();
  }

  async function submitSelection(values: FormValues, { key, submitter }: Submission): Promise<void> {
    const submitMode = submitter === 'other' ? otherMode : mainMode;
    if (selectedItems.length === 0 && !(isAllSelected && problem)) throw new Error('Select at least one file.');
    // A checksum without a file name is accepted only for a single chosen file.
    const requestsAllFiles = isAllSelected && !(hasChecksum && total === 1 && !problem);
    const request = {
      ...source,
      ...readSettings(values),
      only: requestsAllFiles ? undefined : selectedItems.map(({ path }) => path),
      destination: destination || undefined,
      folder,
      startAt: target.startAt,
    };
    const group = await submitGroup(request, submitMode, key);
    if (source.from || (submitMode === 'now' && group.mode === 'background'))
      toast(`${name} is queued. You can see its progress under Downloads.`);
    finish();
  }

  const buttons = (
    <>
      <Button
        title="Download new files automatically"
        onClick={({ currentTarget: { form } }) => setFollowSettings(form && readSettings(readFormValues(form)))}
      >
        Follow
      </Button>
      {canDownloadNow && (
        <Button name="other" onClick={({ currentTarget }) => submitWithButton(currentTarget)}>
          {SUBMIT_LABELS[otherMode]}
        </Button>
      )}
    </>
  );
  const { headers, from, path: fromFolder } = source;
  return (
    <Form submitLabel={SUBMIT_LABELS[mainMode]} extraButtons={buttons} onSubmit={submitSelection}>
      <TextField
        ref={filterField}
        label="Filter"
        type="search"
        placeholder="Words, or *.csv"
        maxLength={MAX_FILTER_LENGTH}
        value={filter}
        onChange={({ target: { value } }) => setFilter(value)}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
      {items.length > 0 ? (
        <FileTree items={visibleItems} selectedPaths={selection.paths} onSelect={selectNodes} />
      ) : (
        <p className="quiet">No files were found.</p>
      )}
      {hiddenSelectedItems.length > 0 && (
        <Notice tone="warn">
          <div className="cluster spread">
            <p>
              The filter hides {formatCount(hiddenSelectedItems.length, 'selected file')}. Selected files are downloaded
              even if they are hidden.
            </p>
            <Button onClick={() => selectNodes([[{ path: '', items: hiddenSelectedItems }, false]])}>
              Deselect hidden files
            </Button>
          </div>
        </Notice>
      )}
      <IncompletePreviewNotices preview={preview} isAllSelected={isAllSelected} />
      <SelectionSummary
        location={formatLocation(destination, folder)}
        count={isAllSelected ? total : selectedItems.length}
        bytes={isAllSelected ? preview.totalBytes : sumSizes(selectedItems)}
        allSizesKnown={selectedItems.every(({ size }) => size !== null) && !(isAllSelected && problem)}
        freeBytes={isOnServer ? (space?.freeBytes ?? null) : null}
      />
      <div className="columns">
        <DestinationField value={destination} onChange={setDestination} />
        <TextField
          name="folder"
          label="Folder"
          placeholder={formatLocation(destination)}
          value={folder}
          onChange={({ target: { value } }) => setFolder(value)}
        />
        <SelectField
          name="ifExists"
          label="If a file has changed"
          options={ifExistsOptions}
          defaultValue={target.ifExists}
        />
      </div>
      {from && <AfterFetchFields />}
      {alternative && <div>{alternative}</div>}
      {followSettings && (
        <FollowDialog
          settings={{
            name: name.slice(0, 60),
            url: source.url ?? url,
            headers: headers ?? undefined,
            from,
            fromFolder,
            destination: destination || undefined,
            folder,
            ...followSettings,
            ...selectionToFollowSettings(preview, filter, visibleItems, selection),
          }}
          preview={preview}
          selectedCount={selectedItems.length}
          hasStartTime={Boolean(target.startAt)}
          transfer={source.transfer}
          onFollowed={finish}
          onClose={() => setFollowSettings(null)}
        />
      )}
    </Form>
  );
}

/**
 * Shows the files that a link or a folder expands to. The user can download the selected files, or create a schedule
 * that follows the source.
 */
export function ChoiceDialog({ children, ...props }: ChoiceProps): ReactNode {
  const fetchOnceOptions = {
    gcTime: 0,
    staleTime: 'static' as const,
    retry: false,
    placeholderData: keepPreviousData,
  };
  const { data, error } = useApiQuery('previewGroup', { body: props.source }, fetchOnceOptions);
  return (
    <Dialog title={data ? `Choose files from ${data.name}` : 'Choose files'} wide onClose={props.onClose}>
      {children}
      {!data && !error && <Notice tone="busy">Listing the files…</Notice>}
      <ErrorNotice error={error} />
      {error && !data && props.alternative && <div>{props.alternative}</div>}
      {data && <ChoiceForm preview={data} {...props} />}
    </Dialog>
  );
}

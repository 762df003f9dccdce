import { keepPreviousData } from '@tanstack/react-query';
import { type GroupRequestInput, type IfExists, joinPath, type Preview } from '@towline/shared';
import { Rss } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { useIsOnServer } from '../../api/connections.ts';
import { useReply } from '../../api/hooks.ts';
import { useCapabilities } from '../../api/reachability.ts';
import { submitGroup } from '../../api/submit.ts';
import { Button } from '../Button.tsx';
import { Dialog } from '../Dialog.tsx';
import { SelectField, TextField } from '../Field.tsx';
import { Form, type Submission, submitBy } from '../Form.tsx';
import { including } from '../FormFields.tsx';
import { type Values, valuesOf } from '../form-values.ts';
import { formatCount } from '../format.ts';
import { LeftOutList } from '../LeftOutList.tsx';
import { ErrorNotice, Notice } from '../Notice.tsx';
import { AfterFetchFields, afterFetchOf, useIfExistsOptions, usePlaces } from '../SendDialog.tsx';
import { toast } from '../Toasts.tsx';
import { FileTree } from './FileTree.tsx';
import { FollowDialog } from './FollowDialog.tsx';
import { bytesOf, type TreeNode } from './file-tree.ts';
import { filterMatcher, MAX_FILTER_LENGTH } from './filter.ts';
import { Summary } from './Summary.tsx';
import { followChoiceOf, type Ticks, ticksOfFilter, withTick } from './selection.ts';

/** These get a folder of their own name. */
const NAMED_KINDS: Preview['kind'][] = ['index', 'folder', 'feed', 'repository'];

interface ChoiceProps {
  source: Pick<GroupRequestInput, 'url' | 'headers' | 'checksum' | 'from' | 'path' | 'transfer'>;
  /** The link, where `source` names a transfer. */
  url?: string;
  target?: Pick<GroupRequestInput, 'destination' | 'folder' | 'startAt' | 'ifExists'>;
  /** A question above the files. */
  children?: ReactNode;
  /** Called before it closes, once the files are on their way. */
  onTaken?(): void;
  onClose(): void;
}

function settingsIn(values: Values): Pick<GroupRequestInput, 'ifExists' | 'afterFetch' | 'moveTo'> {
  return { ifExists: values('ifExists') as IfExists, ...afterFetchOf(values) };
}

function PreviewGaps({ preview, isAll }: { preview: Preview; isAll: boolean }): ReactNode {
  const { items, total, problem, leftOutCount } = preview;
  return (
    <>
      {problem && (
        <Notice tone="warn">
          {problem}
          {!isAll && ' You get only the ticked files, and nothing from a part that was not listed.'}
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
          Only the first {items.length.toLocaleString()} files can be filtered and ticked. With all of them ticked, you
          get all {total.toLocaleString()}.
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
  onTaken,
  onClose,
}: ChoiceProps & { preview: Preview }): ReactNode {
  const { items, total, problem, kind, name, hasChecksum } = preview;
  const [filter, setFilter] = useState('');
  const [ownTicks, setOwnTicks] = useState<Ticks | null>(null);
  const [destination, setDestination] = useState(target.destination ?? '');
  const [folder, setFolder] = useState(joinPath(target.folder ?? '', NAMED_KINDS.includes(kind) ? name : ''));
  /** The form's other settings, as they were when Follow was pressed. */
  const [following, setFollowing] = useState<Pick<GroupRequestInput, 'ifExists' | 'afterFetch' | 'moveTo'> | null>(
    null,
  );
  const offersNow = useCapabilities().data?.immediate && !target.startAt;
  const places = usePlaces();
  const ifExistsOptions = useIfExistsOptions(destination);
  const isOnServer = useIsOnServer(destination);
  const space = useReply('space', { query: { location: destination } }, { enabled: isOnServer }).data;
  const shown = useMemo(() => {
    const matches = filterMatcher(filter);
    return items.filter(({ path }) => matches(path));
  }, [items, filter]);
  const ticks = ownTicks ?? ticksOfFilter(shown);
  const chosen = items.filter(({ path }) => ticks.paths.has(path));
  const shownItems = new Set(shown);
  const hidden = chosen.filter((item) => !shownItems.has(item));
  const isAll = chosen.length === items.length && (ownTicks !== null || filter.trim() === '');
  const filterField = useRef<HTMLInputElement>(null);
  useEffect(() => filterField.current?.focus({ preventScroll: true }), []);

  function tick(node: Pick<TreeNode, 'path' | 'items'>, isTicked: boolean): void {
    setOwnTicks(withTick(ticks, node, isTicked));
  }

  function finish(): void {
    onTaken?.();
    onClose();
  }

  async function take(values: Values, { key, submitter }: Submission): Promise<void> {
    const asked = offersNow && submitter !== 'queue' ? 'now' : 'queue';
    if (chosen.length === 0 && !(isAll && problem)) throw new Error('Tick at least one file.');
    // A checksum without a file name is accepted only for a single chosen file.
    const takesAll = isAll && !(hasChecksum && total === 1 && !problem);
    const request = {
      ...source,
      ...settingsIn(values),
      only: takesAll ? undefined : chosen.map(({ path }) => path),
      destination: destination || undefined,
      folder,
      startAt: target.startAt,
    };
    const group = await submitGroup(request, asked, key);
    if (source.from || (asked === 'now' && group.mode === 'background'))
      toast(`${name} is on its way. See it under Downloads.`);
    finish();
  }

  const buttons = (
    <>
      <Button icon={Rss} onClick={({ currentTarget: { form } }) => setFollowing(form && settingsIn(valuesOf(form)))}>
        Follow
      </Button>
      {offersNow && (
        <Button name="queue" onClick={({ currentTarget }) => submitBy(currentTarget)}>
          Queue
        </Button>
      )}
    </>
  );
  const { headers, from, path: fromFolder } = source;
  return (
    <Form submitLabel={offersNow ? 'Download now' : 'Queue'} extra={buttons} onSubmit={take}>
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
        <FileTree items={shown} ticked={ticks.paths} onTick={tick} />
      ) : (
        <p className="quiet">No files were found.</p>
      )}
      {hidden.length > 0 && (
        <div className="cluster spread">
          <p className="quiet">The filter hides {formatCount(hidden.length, 'ticked file')}.</p>
          <Button className="plain" onClick={() => tick({ path: '', items: hidden }, false)}>
            Untick hidden files
          </Button>
        </div>
      )}
      <PreviewGaps preview={preview} isAll={isAll} />
      <Summary
        count={isAll ? total : chosen.length}
        bytes={isAll ? preview.totalBytes : bytesOf(chosen)}
        areAllSized={chosen.every(({ size }) => size !== null) && !(isAll && problem)}
        freeBytes={isOnServer ? (space?.freeBytes ?? null) : null}
      />
      <div className="columns">
        {(places.length > 1 || destination) && (
          <SelectField
            name="destination"
            label="To"
            options={including(places, destination)}
            value={destination}
            onChange={({ target: { value } }) => setDestination(value)}
          />
        )}
        <TextField
          name="folder"
          label="Folder"
          placeholder={destination || 'My files'}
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
      {following && (
        <FollowDialog
          settings={{
            name: name.slice(0, 60),
            url: source.url ?? url,
            headers: headers ?? undefined,
            from,
            fromFolder,
            destination: destination || undefined,
            folder,
            ...following,
            ...followChoiceOf(preview, filter, shown, ticks),
          }}
          preview={preview}
          tickedCount={chosen.length}
          transfer={source.transfer}
          onFollowed={finish}
          onClose={() => setFollowing(null)}
        />
      )}
    </Form>
  );
}

/** Shows the files that a link or a folder stands for, to download those that are ticked, or to follow it. */
export function ChoiceDialog({ children, ...props }: ChoiceProps): ReactNode {
  const once = { gcTime: 0, staleTime: Number.POSITIVE_INFINITY, retry: false, placeholderData: keepPreviousData };
  const { data, error } = useReply('previewGroup', { body: props.source }, once);
  return (
    <Dialog title={data ? `Choose from ${data.name}` : 'Choose files'} wide onClose={props.onClose}>
      {children}
      {!data && !error && <Notice tone="busy">Listing the files…</Notice>}
      <ErrorNotice error={error} />
      {data && <ChoiceForm preview={data} {...props} />}
    </Dialog>
  );
}

import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { formatLocation, hasEnded, limits, OPEN_STATUSES, type Transfer } from '@towline/shared';
import { Search, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { FieldErrorsContext, SelectField, TextField } from '../../ui/Field.tsx';
import { formatBytes, formatCount, formatDateTime, joinDetails, startOfDay } from '../../ui/format.ts';
import { EmptyState, ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { currentHrefWith, detailHref, replaceRoute, useRoute } from '../../ui/route.ts';
import { SearchField } from '../../ui/SearchField.tsx';
import { teamWarning } from '../../ui/Team.tsx';
import { toastError } from '../../ui/Toasts.tsx';
import { transferDisplayState } from '../../ui/transfer-state.ts';

const STATUSES: [string, string][] = [
  ['', 'Any'],
  ['done', 'Done'],
  ['failed', 'Failed'],
  ['cancelled', 'Cancelled'],
  [OPEN_STATUSES.join(','), 'Not finished'],
];

function HistoryRow({ transfer }: { transfer: Transfer }): ReactNode {
  const { id, name, url, folder, status, bytes, createdAt } = transfer;
  const { label, tone } = transferDisplayState(transfer);
  const deleting = useApiMutation('forget', 'list', 'overview');
  const { may, destinationOf, teamOf } = useRights();
  const team = teamOf(transfer)?.name;
  const keptBytes = status === 'done' || !hasEnded(transfer) ? 0 : bytes;
  function deleteFromHistory(): void {
    if (keptBytes === 0 && !team) deleting.mutate({ id }, { onError: toastError });
    else
      void askToConfirm({
        title: `Delete ${name} from the history?`,
        text: `${keptBytes > 0 ? `The ${formatBytes(keptBytes)} that are kept for a retry will be deleted too.` : 'The file itself is not deleted.'}${teamWarning(team)}`,
        submitLabel: 'Delete',
        danger: true,
        run: () => deleting.mutateAsync({ id }),
      });
  }
  const source = decodeURIComponent(new URL(url).host);
  return (
    <li>
      <div className="grow">
        <a className="text-link" href={detailHref(id)}>
          {name}
        </a>{' '}
        <span className={`badge ${tone}`}>{label}</span>
        <p className="quiet">
          {joinDetails([
            source && `from ${source}`,
            `to ${formatLocation(destinationOf(transfer), folder)}`,
            transfer.sentBy && `by ${transfer.sentBy}`,
            status === 'done' && formatBytes(bytes),
            keptBytes > 0 && `${formatBytes(keptBytes)} kept for a retry`,
            formatDateTime(createdAt),
          ])}
        </p>
      </div>
      {hasEnded(transfer) && may('manager', transfer) && (
        <IconButton icon={Trash2} label="Delete from history" subject={name} onClick={deleteFromHistory} />
      )}
    </li>
  );
}

export function HistoryPage(): ReactNode {
  const { query } = useRoute();
  const [search = '', status = '', from = '', to = ''] = ['search', 'status', 'from', 'to'].map(
    (key) => query.get(key) ?? '',
  );
  const group = query.get('group') ?? undefined;
  const groupName = useApiQuery('getGroup', { id: group ?? '' }, { enabled: Boolean(group) }).data?.name;
  const filter = { search, status, group, since: startOfDay(from), before: startOfDay(to, 1) };
  const isDateRangeReversed = filter.since && filter.before && from > to;
  const isInATeam = useRights().teams.length > 0;
  const clear = useApiMutation('clearHistory', 'list', 'overview');
  const clearHistory = (): unknown =>
    askToConfirm({
      title: 'Clear your whole history?',
      text: `All finished, failed and cancelled transfers will be deleted from the history, including those that the filters hide. Files that are kept for a retry are deleted too, including complete files that were never delivered. Your saved files are not deleted.${isInATeam ? ' The history of your teams is kept.' : ''}`,
      submitLabel: 'Clear history',
      danger: true,
      run: () => clear.mutateAsync({}),
    });
  const setFilter = (key: string, value: string): void => replaceRoute(currentHrefWith({ [key]: value }));
  const dateFieldProps = { type: 'date', max: '9998-12-31' };

  const listing = useInfiniteQuery({
    queryKey: ['list', filter],
    queryFn: ({ pageParam: cursor, signal }) => api.call('list', { query: { ...filter, cursor }, signal }),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    // Poll, because the server pushes no update when another tab deletes history entries.
    refetchInterval: 10_000,
  });
  const { error, hasNextPage, fetchNextPage } = listing;
  // Show the previous filter's rows while the new rows load, but not while the query is paused by an outage.
  const data = listing.isPlaceholderData && listing.isPaused ? undefined : listing.data;
  const total = data?.pages[0]?.total;

  return (
    <section className="stack">
      <div className="cluster spread">
        <h1>History</h1>
        <Button className="plain" onClick={clearHistory}>
          Clear history
        </Button>
      </div>
      {group && (
        <Notice tone="idle">
          Showing only the files of {groupName ?? 'one group'}. <a href={currentHrefWith({ group: '' })}>Show all</a>
        </Notice>
      )}
      <search className="columns narrow">
        <SearchField
          placeholder="Name, folder or link"
          maxLength={limits.urlLength}
          value={search}
          onSearch={(words) => setFilter('search', words)}
        />
        <SelectField
          label="Status"
          options={STATUSES}
          value={status}
          onChange={({ target }) => setFilter('status', target.value)}
        />
        <TextField
          label="Added from"
          {...dateFieldProps}
          value={from}
          onChange={({ target }) => setFilter('from', target.value)}
        />
        <FieldErrorsContext value={isDateRangeReversed ? { to: 'This date is before the start date.' } : {}}>
          <TextField
            name="to"
            label="Added until"
            {...dateFieldProps}
            value={to}
            onChange={({ target }) => setFilter('to', target.value)}
          />
        </FieldErrorsContext>
      </search>
      <ErrorNotice error={error} />
      <p className="quiet" role="status">
        {total !== undefined && formatCount(total, 'transfer')}
      </p>
      {data && (
        <div className="card">
          {total === 0 && <EmptyState icon={Search} title="Nothing found" />}
          <ul className="rows">
            {data.pages.flatMap(({ items }) =>
              items.map((transfer) => <HistoryRow key={transfer.id} transfer={transfer} />),
            )}
          </ul>
        </div>
      )}
      {hasNextPage && <Button onClick={() => fetchNextPage()}>Show more</Button>}
    </section>
  );
}

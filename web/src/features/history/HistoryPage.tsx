import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { hasEnded, limits, OPEN_STATUSES, type Transfer } from '@towline/shared';
import { Search, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { FieldErrorsContext, SelectField, TextField } from '../../ui/Field.tsx';
import { formatBytes, formatCount, formatDateTime, startOfDay } from '../../ui/format.ts';
import { EmptyState, ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { RemoveButton } from '../../ui/RemoveButton.tsx';
import { currentHrefWith, detailHref, replaceRoute, useRoute } from '../../ui/route.ts';
import { SearchField } from '../../ui/SearchField.tsx';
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
  const { id, name, url, destination, status, bytes, createdAt } = transfer;
  const { label, tone } = transferDisplayState(transfer);
  const deleting = useApiMutation('forget', 'list', 'overview');
  const { may, destinationOf } = useRights();
  const mayDelete = hasEnded(transfer) && may('manager', transfer);
  const keptBytes = status === 'done' ? 0 : bytes;
  return (
    <li>
      <div className="grow">
        <a className="text-link" href={detailHref(id)}>
          {name}
        </a>
        <p className="quiet">
          {[
            decodeURIComponent(new URL(url).host),
            destination && `to ${destinationOf(transfer)}`,
            transfer.sentBy && `by ${transfer.sentBy}`,
            status === 'done' && formatBytes(bytes),
            hasEnded(transfer) && keptBytes > 0 && `${formatBytes(keptBytes)} kept for a retry`,
            formatDateTime(createdAt),
          ]
            .filter(Boolean)
            .join(' · ')}
        </p>
      </div>
      <span className={`badge ${tone}`}>{label}</span>
      {mayDelete && keptBytes > 0 && (
        <RemoveButton label="Delete from history" name={name} onRemove={() => deleting.mutateAsync({ id })}>
          The {formatBytes(keptBytes)} that it keeps for a retry are deleted with it.
        </RemoveButton>
      )}
      {mayDelete && keptBytes === 0 && (
        <IconButton
          icon={Trash2}
          label="Delete from history"
          subject={name}
          onClick={() => deleting.mutate({ id }, { onError: toastError })}
        />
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
  const [clearing, setClearing] = useState(false);
  const clear = useApiMutation('clearHistory', 'list', 'overview');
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
        <Button className="plain" onClick={() => setClearing(true)}>
          Clear history
        </Button>
      </div>
      {group && (
        <Notice tone="idle">
          Only the files of {groupName ?? 'one group'}. <a href={currentHrefWith({ group: '' })}>Show all</a>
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
        <FieldErrorsContext value={isDateRangeReversed ? { to: 'This is before the first day.' } : {}}>
          <TextField
            name="to"
            label="Up to and including"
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
      {clearing && (
        <FormDialog
          title="Clear your whole history?"
          submitLabel="Clear history"
          danger
          onClose={() => setClearing(false)}
          onSubmit={() => clear.mutateAsync({})}
        >
          <p>
            Every transfer that has ended is forgotten, whatever the filters show, and any bytes that it keeps for a
            retry are deleted. Your files stay{isInATeam && ', and so does your teams’ history'}.
          </p>
        </FormDialog>
      )}
    </section>
  );
}

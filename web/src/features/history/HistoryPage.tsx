import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { DAY, hasEnded, OPEN_STATUSES, type Transfer } from '@towline/shared';
import { Search, Trash2 } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { api } from '../../api/client.ts';
import { useChange } from '../../api/hooks.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import { formatBytes, formatCount, formatMoment } from '../../ui/format.ts';
import { Empty, ErrorNotice } from '../../ui/Notice.tsx';
import { detailHref, useRoute } from '../../ui/route.ts';
import { toastError } from '../../ui/Toasts.tsx';
import { stateOf } from '../../ui/transfer-state.ts';

const TYPING_PAUSE_MS = 200;
const STATUSES: [string, string][] = [
  ['', 'Any'],
  ['done', 'Done'],
  ['failed', 'Failed'],
  ['cancelled', 'Cancelled'],
  [OPEN_STATUSES.join(','), 'Not finished'],
];
const PERIODS: [string, string][] = [
  ['', 'Any time'],
  ['1', 'Last 24 hours'],
  ['7', 'Last 7 days'],
  ['30', 'Last 30 days'],
  ['365', 'Last year'],
];

function HistoryRow({ transfer }: { transfer: Transfer }): ReactNode {
  const { id, name, url, destination, status, bytes, createdAt } = transfer;
  const { word, tone } = stateOf(transfer);
  const forgetting = useChange('forget', 'list', 'overview');
  return (
    <li>
      <div className="grow">
        <a className="text-link" href={detailHref(id)}>
          {name}
        </a>
        <p className="quiet">
          {[
            decodeURIComponent(new URL(url).host),
            destination && `to ${destination}`,
            status === 'done' && formatBytes(bytes),
            formatMoment(createdAt),
          ]
            .filter(Boolean)
            .join(' · ')}
        </p>
      </div>
      <span className={`badge ${tone}`}>{word}</span>
      {hasEnded(transfer) && (
        <IconButton
          icon={Trash2}
          label="Delete from history"
          subject={name}
          onClick={() => forgetting.mutate({ id }, { onError: toastError })}
        />
      )}
    </li>
  );
}

export function HistoryPage(): ReactNode {
  const route = useRoute();
  const [typed, setTyped] = useState('');
  const [filter, setFilter] = useState({ search: '', status: route.query.get('status') ?? '', days: '' });
  const [clearing, setClearing] = useState(false);
  const clear = useChange('clearHistory', 'list', 'overview');
  useEffect(() => {
    const timer = setTimeout(() => setFilter((current) => ({ ...current, search: typed })), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const { data, error, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: ['list', filter],
    queryFn: ({ pageParam: cursor, signal }) => {
      const { search, status, days } = filter;
      const since = days ? new Date(Date.now() - Number(days) * DAY).toISOString() : undefined;
      return api.call('list', { query: { search, status, since, cursor }, signal });
    },
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
  });
  const total = data?.pages[0]?.total;

  return (
    <section className="stack">
      <div className="cluster spread">
        <h1>History</h1>
        <Button className="plain" onClick={() => setClearing(true)}>
          Clear history
        </Button>
      </div>
      <search className="columns">
        <TextField
          label="Search"
          type="search"
          placeholder="Name, folder or link"
          maxLength={200}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <SelectField
          label="Status"
          options={STATUSES}
          value={filter.status}
          onChange={({ target }) => setFilter({ ...filter, status: target.value })}
        />
        <SelectField
          label="Added"
          options={PERIODS}
          value={filter.days}
          onChange={({ target }) => setFilter({ ...filter, days: target.value })}
        />
      </search>
      <ErrorNotice error={error} />
      <p className="quiet" role="status">
        {total !== undefined && formatCount(total, 'transfer')}
      </p>
      {data && (
        <div className="card">
          {total === 0 && <Empty icon={Search} title="Nothing found" />}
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
          <p>Every transfer that has ended is forgotten, whatever the filters show. Your files stay.</p>
        </FormDialog>
      )}
    </section>
  );
}

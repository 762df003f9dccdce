import type { Channel, Feed } from '@towline/shared';
import { FileClock, FileDown, FileUp, Plus, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { FeedBadge } from '../../ui/FeedBadge.tsx';
import { Menu, type MenuAction } from '../../ui/Menu.tsx';
import { NobodyNotifiedNote } from '../../ui/NoChannelNotice.tsx';
import { EmptyState, ErrorNotice } from '../../ui/Notice.tsx';
import { expectedFileHref, useSubpage } from '../../ui/route.ts';
import { SearchField } from '../../ui/SearchField.tsx';
import { TeamBadge } from '../../ui/Team.tsx';
import { describeAcknowledgement, describeExpectation, describeFeedState } from './describe-feed.ts';
import { FeedDialog } from './FeedDialog.tsx';
import { FeedMenu } from './FeedMenu.tsx';
import { FeedPage } from './FeedPage.tsx';
import { ImportDialog } from './ImportDialog.tsx';

const ROWS_PER_PAGE = 50;
const MAX_WITHOUT_SEARCH = 10;

function FeedRow({ feed, channels }: { feed: Feed; channels: Channel[] }): ReactNode {
  const { id, name, team, problem, acknowledged, unheard } = feed;
  return (
    <li>
      <div className="grow">
        <a className="text-link" href={expectedFileHref(id)}>
          {name}
        </a>{' '}
        <TeamBadge team={team} />
        <FeedBadge feed={feed} />
        <p className="quiet">{describeExpectation(feed, channels)}</p>
        <p className="quiet">{describeFeedState(feed)}</p>
        {acknowledged && <p className="row-note">{describeAcknowledgement(feed)}</p>}
        {problem && <p className="row-note">The folder cannot be listed. {problem}</p>}
        {unheard && <NobodyNotifiedNote when="the file is missing" />}
      </div>
      <FeedMenu feed={feed} />
    </li>
  );
}

function exportAction(team: string | null): MenuAction {
  const href = api.url('exportFeeds', { query: { team: team ?? undefined } });
  return { label: team ? `Export the team ${team} as CSV` : 'Export as CSV', icon: FileDown, href, isDownload: true };
}

function FeedList(): ReactNode {
  const { data, error } = useApiQuery('listFeeds', {}, { refetchInterval: 5000 });
  const channels = useApiQuery('listChannels', {}).data?.items ?? [];
  const [dialog, setDialog] = useState<'add' | 'import' | null>(null);
  const [search, setSearch] = useState('');
  const [limit, setLimit] = useState(ROWS_PER_PAGE);
  const feeds = data?.items ?? [];
  const matches = feeds
    .filter(({ name, pattern }) => `${name} ${pattern}`.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => Number(b.status === 'missing') - Number(a.status === 'missing'));
  return (
    <section className="stack">
      <div className="cluster spread">
        <h1>Expected files</h1>
        <div className="cluster">
          <Button icon={Plus} onClick={() => setDialog('add')}>
            Expect a file
          </Button>
          <Menu
            label="Import and export"
            actions={[
              { label: 'Import from CSV', icon: FileUp, run: () => setDialog('import') },
              ...[...new Set(data?.items.map(({ team }) => team))].map(exportAction),
            ]}
          />
        </div>
      </div>
      <ErrorNotice error={error} />
      {(feeds.length > MAX_WITHOUT_SEARCH || search) && (
        <SearchField placeholder="Name or pattern" value={search} onSearch={setSearch} />
      )}
      <div className="card">
        {data?.items.length === 0 && (
          <EmptyState icon={FileClock} title="No expected files">
            Tell Towline which file should arrive in a folder, and by what time. Towline alerts you when the file is
            missing.
          </EmptyState>
        )}
        {feeds.length > 0 && matches.length === 0 && <EmptyState icon={Search} title="Nothing found" />}
        <ul className="rows">
          {matches.slice(0, limit).map((feed) => (
            <FeedRow key={feed.id} feed={feed} channels={channels} />
          ))}
        </ul>
      </div>
      {matches.length > limit && <Button onClick={() => setLimit(limit + ROWS_PER_PAGE)}>Show more</Button>}
      {dialog === 'add' && <FeedDialog feed={null} onClose={() => setDialog(null)} />}
      {dialog === 'import' && <ImportDialog onClose={() => setDialog(null)} />}
    </section>
  );
}

/** The page calls a feed an "expected file". */
export function FeedsPage(): ReactNode {
  const id = useSubpage();
  return id ? <FeedPage key={id} id={id} /> : <FeedList />;
}

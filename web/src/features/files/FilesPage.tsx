import { useInfiniteQuery } from '@tanstack/react-query';
import { joinPath } from '@towline/shared';
import { FolderOpen, FolderPlus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useChange } from '../../api/hooks.ts';
import { Breadcrumbs } from '../../ui/Breadcrumbs.tsx';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import { Empty, ErrorNotice } from '../../ui/Notice.tsx';
import { hrefOf, useRoute } from '../../ui/route.ts';
import { EntryRow } from './EntryRow.tsx';
import { SpaceUsed } from './SpaceUsed.tsx';

export function FilesPage(): ReactNode {
  const path = useRoute().query.get('path') ?? '';
  const [making, setMaking] = useState(false);
  const makeFolder = useChange('makeFolder', 'listFolder');
  const { data, error, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: ['listFolder', 'pages', path],
    queryFn: ({ pageParam }) => api.call('listFolder', { query: { path, offset: pageParam } }),
    initialPageParam: 0,
    getNextPageParam: ({ items, total }, _pages, offset) =>
      offset + items.length < total ? offset + items.length : null,
  });
  const entries = data?.pages.flatMap(({ items }) => items);

  return (
    <section className="stack">
      <div className="cluster spread">
        <h1>Files</h1>
        <SpaceUsed />
      </div>
      <div className="cluster spread">
        <Breadcrumbs
          top="My files"
          path={path}
          onOpen={(folder) => location.assign(hrefOf('files', { path: folder }))}
        />
        <Button icon={FolderPlus} onClick={() => setMaking(true)}>
          New folder
        </Button>
      </div>
      <ErrorNotice error={error} />
      {entries && (
        <div className="card">
          {entries.length === 0 && <Empty icon={FolderOpen} title="This folder is empty" />}
          <ul className="rows">
            {entries.map((entry) => (
              <EntryRow key={entry.name} entry={entry} path={joinPath(path, entry.name)} />
            ))}
          </ul>
        </div>
      )}
      {hasNextPage && <Button onClick={() => fetchNextPage()}>Show more</Button>}
      {making && (
        <FormDialog
          title="New folder"
          submitLabel="Make folder"
          onClose={() => setMaking(false)}
          onSubmit={(values) => makeFolder.mutateAsync({ body: { path, name: values('name') } })}
        >
          <TextField name="name" label="Name" required />
        </FormDialog>
      )}
    </section>
  );
}

import { useServerFolders } from '../../api/connections.ts';
import { including } from '../../ui/FormFields.tsx';
import './files.css';
import { FolderPlus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useChange } from '../../api/hooks.ts';
import { Breadcrumbs } from '../../ui/Breadcrumbs.tsx';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import { hereWith, hrefOf, replaceRoute, useRoute } from '../../ui/route.ts';
import { SearchField } from '../../ui/SearchField.tsx';
import { Listing, type View } from './Listing.tsx';
import { SpaceUsed } from './SpaceUsed.tsx';
import { TrashList } from './TrashList.tsx';

type Order = { key: string; label: string } & Pick<View, 'sort' | 'descending'>;

const BY_NAME: Order = { key: '', label: 'Name, A to Z', sort: 'name', descending: 'false' };
const ORDERS: Order[] = [
  BY_NAME,
  { key: 'z-a', label: 'Name, Z to A', sort: 'name', descending: 'true' },
  { key: 'newest', label: 'Newest first', sort: 'modified', descending: 'true' },
  { key: 'oldest', label: 'Oldest first', sort: 'modified', descending: 'false' },
  { key: 'largest', label: 'Largest first', sort: 'size', descending: 'true' },
  { key: 'smallest', label: 'Smallest first', sort: 'size', descending: 'false' },
];

function showFromTop(changes: Record<string, string>): void {
  replaceRoute(hereWith({ ...changes, offset: '', at: '' }));
}

export function FilesPage(): ReactNode {
  const { query } = useRoute();
  const place = query.get('location') ?? '';
  const places = including(
    [['', 'My files'], ...useServerFolders().map((name): [string, string] => [name, name])],
    place,
  );
  const [path, search] = [query.get('path') ?? '', query.get('search') ?? ''];
  const { key: order, sort, descending } = ORDERS.find(({ key }) => key === query.get('sort')) ?? BY_NAME;
  const [isTrash, offset] = [query.get('view') === 'trash', Number(query.get('offset')) || 0];
  const [making, setMaking] = useState(false);
  const makeFolder = useChange('makeFolder', 'listFolder');

  return (
    <section className="stack">
      <div className="cluster spread">
        <h1>Files</h1>
        <SpaceUsed location={place} />
      </div>
      {places.length > 1 && (
        <nav className="tabs" aria-label="Locations">
          {places.map(([name, label]) => (
            <a
              key={name}
              href={hrefOf('files', { location: name, sort: order, view: isTrash ? 'trash' : '' })}
              aria-current={name === place ? 'page' : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
      )}
      <div className="cluster spread">
        <Breadcrumbs
          top={place || 'My files'}
          path={isTrash ? 'Trash' : path}
          onOpen={(folder) =>
            location.assign(hrefOf('files', { location: place, path: isTrash ? '' : folder, sort: order }))
          }
        />
        {!isTrash && (
          <div className="cluster">
            <a className="button plain" href={hrefOf('files', { location: place, view: 'trash', sort: order })}>
              <Trash2 aria-hidden />
              Trash
            </a>
            <Button icon={FolderPlus} onClick={() => setMaking(true)}>
              New folder
            </Button>
          </div>
        )}
      </div>
      {isTrash ? (
        <TrashList key={place} location={place} offset={offset} />
      ) : (
        <>
          <search className="files-search">
            <SearchField
              placeholder="Here and below"
              value={search}
              onSearch={(words) => showFromTop({ search: words })}
            />
            <SelectField
              label="Sort by"
              options={ORDERS.map(({ key, label }) => [key, label])}
              value={order}
              onChange={({ target }) => showFromTop({ sort: target.value })}
            />
          </search>
          <Listing
            key={JSON.stringify([place, path, search.trim()])}
            view={{ location: place, path, search: search.trim(), sort, descending }}
            order={order}
            offset={offset}
            at={query.get('at') ?? undefined}
          />
        </>
      )}
      {making && (
        <FormDialog
          title="New folder"
          submitLabel="Make folder"
          onClose={() => setMaking(false)}
          onSubmit={(values) =>
            makeFolder.mutateAsync({ query: { location: place }, body: { path, name: values('name') } })
          }
        >
          <TextField name="name" label="Name" required />
        </FormDialog>
      )}
    </section>
  );
}

import { formatLocation } from '@towline/shared';
import { useServerFolders } from '../../api/connections.ts';
import { including } from '../../ui/FormFields.tsx';
import './files.css';
import { FolderPlus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApiMutation } from '../../api/hooks.ts';
import { Breadcrumbs } from '../../ui/Breadcrumbs.tsx';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import { currentHrefWith, pageHref, replaceRoute, useRoute } from '../../ui/route.ts';
import { SearchField } from '../../ui/SearchField.tsx';
import { Listing, type ListingQuery } from './Listing.tsx';
import { SpaceUsed } from './SpaceUsed.tsx';
import { TrashList } from './TrashList.tsx';

type SortOption = { key: string; label: string } & Pick<ListingQuery, 'sort' | 'descending'>;

const BY_NAME: SortOption = { key: '', label: 'Name, A to Z', sort: 'name', descending: 'false' };
const SORT_OPTIONS: SortOption[] = [
  BY_NAME,
  { key: 'z-a', label: 'Name, Z to A', sort: 'name', descending: 'true' },
  { key: 'newest', label: 'Newest first', sort: 'modified', descending: 'true' },
  { key: 'oldest', label: 'Oldest first', sort: 'modified', descending: 'false' },
  { key: 'largest', label: 'Largest first', sort: 'size', descending: 'true' },
  { key: 'smallest', label: 'Smallest first', sort: 'size', descending: 'false' },
];

function updateQueryAndResetPage(changes: Record<string, string>): void {
  replaceRoute(currentHrefWith({ ...changes, offset: '', at: '' }));
}

export function FilesPage(): ReactNode {
  const { query } = useRoute();
  const locationName = query.get('location') ?? '';
  const locationOptions = including(
    [['', 'My files'], ...useServerFolders().map((name): [string, string] => [name, name])],
    locationName,
  );
  const [path, search] = [query.get('path') ?? '', query.get('search') ?? ''];
  const { key: sortKey, sort, descending } = SORT_OPTIONS.find(({ key }) => key === query.get('sort')) ?? BY_NAME;
  const [isTrash, offset] = [query.get('view') === 'trash', Number(query.get('offset')) || 0];
  const [isCreatingFolder, setIsCreatingFolder] = useState(false);
  const makeFolder = useApiMutation('makeFolder', 'listFolder');

  return (
    <section className="stack">
      <div className="cluster spread">
        <h1>Files</h1>
        {!isTrash && (
          <div className="cluster">
            <a
              className="button plain"
              href={pageHref('files', { location: locationName, view: 'trash', sort: sortKey })}
            >
              <Trash2 aria-hidden />
              Trash
            </a>
            <Button icon={FolderPlus} onClick={() => setIsCreatingFolder(true)}>
              New folder
            </Button>
          </div>
        )}
      </div>
      {locationOptions.length > 1 && (
        <nav className="tabs" aria-label="Locations">
          {locationOptions.map(([name, label]) => (
            <a
              key={name}
              href={pageHref('files', { location: name, sort: sortKey, view: isTrash ? 'trash' : '' })}
              aria-current={name === locationName ? 'page' : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
      )}
      <div className="cluster spread">
        <Breadcrumbs
          rootLabel={formatLocation(locationName)}
          path={isTrash ? 'Trash' : path}
          onOpen={(folder) =>
            location.assign(pageHref('files', { location: locationName, path: isTrash ? '' : folder, sort: sortKey }))
          }
        />
        <SpaceUsed location={locationName} />
      </div>
      {isTrash ? (
        <TrashList key={locationName} location={locationName} offset={offset} />
      ) : (
        <>
          <search className="files-search hidden-labels">
            <SearchField
              placeholder="Search"
              value={search}
              onSearch={(words) => updateQueryAndResetPage({ search: words })}
            />
            <SelectField
              label="Sort by"
              options={SORT_OPTIONS.map(({ key, label }) => [key, label])}
              value={sortKey}
              onChange={({ target }) => updateQueryAndResetPage({ sort: target.value })}
            />
          </search>
          <Listing
            key={JSON.stringify([locationName, path, search.trim()])}
            view={{ location: locationName, path, search: search.trim(), sort, descending }}
            sortKey={sortKey}
            offset={offset}
            at={query.get('at') ?? undefined}
          />
        </>
      )}
      {isCreatingFolder && (
        <FormDialog
          title="New folder"
          submitLabel="Create folder"
          onClose={() => setIsCreatingFolder(false)}
          onSubmit={(values) =>
            makeFolder.mutateAsync({ query: { location: locationName }, body: { path, name: values('name') } })
          }
        >
          <TextField name="name" label="Name" required />
        </FormDialog>
      )}
    </section>
  );
}

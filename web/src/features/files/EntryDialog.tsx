import { folderOf, type OwnEntry, TRASH_DAYS } from '@towline/shared';
import type { FocusEvent, ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useConnections } from '../../api/connections.ts';
import { changeEntries } from '../../api/files.ts';
import { useApiMutation } from '../../api/hooks.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import { FolderPicker } from '../../ui/FolderPicker.tsx';
import { formatCount } from '../../ui/format.ts';
import { SendDialog } from '../../ui/SendDialog.tsx';
import { teamWarning } from '../../ui/Team.tsx';
import { deleteWithUndo } from './trash.ts';

const MAX_NAMES_SHOWN = 10;

/**
 * The action that a dialog was opened for. `entries` is a snapshot from that time, and does not change when the listing
 * is refreshed.
 */
export interface EntryAction {
  action: 'send' | 'rename' | 'move' | 'delete';
  entries: OwnEntry[];
}

interface EntryDialogProps {
  location: string;
  entryAction: EntryAction;
  /** Called with the entries that were renamed, moved or deleted. */
  onRemoved(entries: OwnEntry[]): void;
  onClose(): void;
}

function selectNameWithoutExtension({ target }: FocusEvent<HTMLInputElement>): void {
  if (target.value === target.defaultValue) target.setSelectionRange(0, target.value.search(/(?<=.)(\.tar)?\.\w+$|$/));
}

export function EntryDialog({
  location,
  entryAction: { action, entries },
  onRemoved,
  onClose,
}: EntryDialogProps): ReactNode {
  const renaming = useApiMutation('renameFile', 'listFolder', 'session');
  const query = { location };
  const connection = useConnections().find((candidate) => candidate.name === location);
  const { name, path, kind, stamp } = entries[0] as OwnEntry;
  const subject = entries.length === 1 ? name : formatCount(entries.length, 'item');

  switch (action) {
    case 'send':
      return <SendDialog from={location} path={path} stamp={stamp} onClose={onClose} />;
    case 'rename':
      return (
        <FormDialog
          title={`Rename ${kind}`}
          submitLabel="Rename"
          onClose={onClose}
          onSubmit={(values) =>
            renaming.mutateAsync({ query, body: { path, stamp, name: values('name') } }).then(() => onRemoved(entries))
          }
        >
          <TextField name="name" label="New name" defaultValue={name} onFocus={selectNameWithoutExtension} required />
        </FormDialog>
      );
    case 'move':
      return (
        <FolderPicker
          title={`Move ${subject}`}
          submitLabel="Move here"
          connection={connection}
          initialPath={folderOf(path)}
          onClose={onClose}
          onPick={(to) =>
            changeEntries(entries, (batch) => api.call('moveFiles', { query, body: { entries: batch, to } }), onRemoved)
          }
        />
      );
    case 'delete':
      return (
        <FormDialog
          title={`Delete ${subject}?`}
          submitLabel="Delete"
          danger
          onClose={onClose}
          onSubmit={() => deleteWithUndo(location, entries, onRemoved)}
        >
          <ul className="quiet grow">
            {entries.slice(0, MAX_NAMES_SHOWN).map((entry) => (
              <li key={entry.path}>
                {entry.path}
                {entry.kind === 'folder' && ' and all its contents'}
              </li>
            ))}
            {entries.length > MAX_NAMES_SHOWN && <li>And {formatCount(entries.length - MAX_NAMES_SHOWN, 'other')}.</li>}
          </ul>
          <p>
            You can restore {entries.length === 1 ? 'it' : 'them'} from the trash for {TRASH_DAYS} days, unless the disk
            runs out of space.{teamWarning(connection?.team)}
          </p>
        </FormDialog>
      );
  }
}

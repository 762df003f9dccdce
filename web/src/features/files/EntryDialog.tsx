import { folderOf, type OwnEntry, TRASH_DAYS } from '@towline/shared';
import type { FocusEvent, ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useConnections } from '../../api/connections.ts';
import { changeEntries } from '../../api/files.ts';
import { useChange } from '../../api/hooks.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import { FolderPicker } from '../../ui/FolderPicker.tsx';
import { formatCount } from '../../ui/format.ts';
import { SendDialog } from '../../ui/SendDialog.tsx';
import { deleteWithUndo } from './trash.ts';

const MAX_NAMES_SHOWN = 10;

/** What a dialog was opened for. Its entries are as they were listed then, whatever the page shows later. */
export interface Task {
  action: 'send' | 'rename' | 'move' | 'delete';
  entries: OwnEntry[];
}

interface EntryDialogProps {
  location: string;
  task: Task;
  /** Called with the entries that are no longer where they were. */
  onGone(entries: OwnEntry[]): void;
  onClose(): void;
}

function selectStem({ target }: FocusEvent<HTMLInputElement>): void {
  if (target.value === target.defaultValue) target.setSelectionRange(0, target.value.search(/(?<=.)(\.tar)?\.\w+$|$/));
}

export function EntryDialog({ location, task: { action, entries }, onGone, onClose }: EntryDialogProps): ReactNode {
  const renaming = useChange('renameFile', 'listFolder', 'session');
  const query = { location };
  const connection = useConnections().find((one) => one.name === location);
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
            renaming.mutateAsync({ query, body: { path, stamp, name: values('name') } }).then(() => onGone(entries))
          }
        >
          <TextField name="name" label="New name" defaultValue={name} onFocus={selectStem} required />
        </FormDialog>
      );
    case 'move':
      return (
        <FolderPicker
          title={`Move ${subject}`}
          submitLabel="Move here"
          connection={connection}
          startAt={folderOf(path)}
          onClose={onClose}
          onPick={(to) =>
            changeEntries(entries, (batch) => api.call('moveFiles', { query, body: { entries: batch, to } }), onGone)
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
          onSubmit={() => deleteWithUndo(location, entries, onGone)}
        >
          <ul className="quiet grow">
            {entries.slice(0, MAX_NAMES_SHOWN).map((entry) => (
              <li key={entry.path}>
                {entry.path}
                {entry.kind === 'folder' && ', and everything in it'}
              </li>
            ))}
            {entries.length > MAX_NAMES_SHOWN && <li>And {formatCount(entries.length - MAX_NAMES_SHOWN, 'other')}.</li>}
          </ul>
          <p>
            You can restore {entries.length === 1 ? 'it' : 'them'} from the trash for {TRASH_DAYS} days, unless the disk
            needs the room.
          </p>
        </FormDialog>
      );
  }
}

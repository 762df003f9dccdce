import type { DefaultLocation } from '@towline/shared';
import { FolderOpen } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useConnections } from '../../api/connections.ts';
import { useChange } from '../../api/hooks.ts';
import { useDefaultLocation } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import { FolderPicker } from '../../ui/FolderPicker.tsx';
import { including } from '../../ui/FormFields.tsx';
import { Section } from '../../ui/Section.tsx';
import { usePlaces } from '../../ui/SendDialog.tsx';

function PlaceDialog({ own, onClose }: { own: DefaultLocation; onClose(): void }): ReactNode {
  const [place, setPlace] = useState({ destination: own.destination ?? '', folder: own.folder });
  const [picking, setPicking] = useState(false);
  const connection = useConnections().find(({ name }) => name === place.destination);
  const places = including(usePlaces(), place.destination);
  const changing = useChange('changeDefaultLocation', 'session');
  const save = (): Promise<unknown> =>
    changing.mutateAsync({ body: { ...place, destination: place.destination || null } });
  return (
    <FormDialog title="Where downloads go" submitLabel="Save" onClose={onClose} onSubmit={save}>
      {places.length > 1 && (
        <SelectField
          name="destination"
          label="Location"
          options={places}
          value={place.destination}
          onChange={({ target }) => setPlace({ destination: target.value, folder: '' })}
        />
      )}
      <TextField
        name="folder"
        label="Folder"
        placeholder={place.destination || 'My files'}
        value={place.folder}
        onChange={({ target }) => setPlace({ ...place, folder: target.value })}
        beside={
          <Button icon={FolderOpen} onClick={() => setPicking(true)}>
            Browse
          </Button>
        }
      />
      {picking && (
        <FolderPicker
          connection={connection}
          onPick={(folder) => setPlace({ ...place, folder })}
          onClose={() => setPicking(false)}
        />
      )}
    </FormDialog>
  );
}

export function DefaultPlace(): ReactNode {
  const own = useDefaultLocation();
  const [changing, setChanging] = useState(false);
  return (
    <Section
      title="Where downloads go"
      about="From this page, the command line and extensions, unless you say otherwise."
      action={
        <Button aria-label="Change where downloads go" onClick={() => setChanging(true)}>
          Change
        </Button>
      }
    >
      <p className="grow">{[own.destination ?? 'My files', own.folder].filter(Boolean).join('/')}</p>
      {changing && <PlaceDialog own={own} onClose={() => setChanging(false)} />}
    </Section>
  );
}

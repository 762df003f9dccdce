import { type DefaultLocation, formatLocation } from '@towline/shared';
import { FolderOpen } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useConnections } from '../../api/connections.ts';
import { useApiMutation } from '../../api/hooks.ts';
import { useDefaultLocation } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import { FolderPicker } from '../../ui/FolderPicker.tsx';
import { including } from '../../ui/FormFields.tsx';
import { Section } from '../../ui/Section.tsx';
import { useLocationOptions } from '../../ui/transfer-fields.tsx';

function DefaultLocationDialog({
  defaultLocation,
  onClose,
}: {
  defaultLocation: DefaultLocation;
  onClose(): void;
}): ReactNode {
  const [newLocation, setNewLocation] = useState({
    destination: defaultLocation.destination ?? '',
    folder: defaultLocation.folder,
  });
  const [picking, setPicking] = useState(false);
  const connection = useConnections().find(({ name }) => name === newLocation.destination);
  const locationOptions = including(useLocationOptions(), newLocation.destination);
  const changing = useApiMutation('changeDefaultLocation', 'session');
  const save = (): Promise<unknown> =>
    changing.mutateAsync({ body: { ...newLocation, destination: newLocation.destination || null } });
  return (
    <FormDialog title="Default location" submitLabel="Save" onClose={onClose} onSubmit={save}>
      {locationOptions.length > 1 && (
        <SelectField
          name="destination"
          label="Location"
          options={locationOptions}
          value={newLocation.destination}
          onChange={({ target }) => setNewLocation({ destination: target.value, folder: '' })}
        />
      )}
      <TextField
        name="folder"
        label="Folder"
        placeholder={formatLocation(newLocation.destination)}
        value={newLocation.folder}
        onChange={({ target }) => setNewLocation({ ...newLocation, folder: target.value })}
        beside={
          <Button icon={FolderOpen} onClick={() => setPicking(true)}>
            Browse
          </Button>
        }
      />
      {picking && (
        <FolderPicker
          connection={connection}
          onPick={(folder) => setNewLocation({ ...newLocation, folder })}
          onClose={() => setPicking(false)}
        />
      )}
    </FormDialog>
  );
}

export function DefaultLocationSection(): ReactNode {
  const defaultLocation = useDefaultLocation();
  const [changing, setChanging] = useState(false);
  return (
    <Section
      title="Default location"
      description="Downloads from this page, the command line and browser extensions are saved here unless you choose another location."
      action={
        <Button aria-label="Change the default location" onClick={() => setChanging(true)}>
          Change
        </Button>
      }
    >
      <p className="grow">{formatLocation(defaultLocation.destination, defaultLocation.folder)}</p>
      {changing && <DefaultLocationDialog defaultLocation={defaultLocation} onClose={() => setChanging(false)} />}
    </Section>
  );
}

import { DAY, type ServerSettings } from '@towline/shared';
import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, queryClient } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextArea, TextField } from '../../ui/Field.tsx';
import { Form, type Submission } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { formatCount } from '../../ui/format.ts';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Section.tsx';
import { TimeZoneField } from '../../ui/TimeZoneField.tsx';
import { toast } from '../../ui/Toasts.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { amountToFieldValue, MEGA, parseAmount } from './amounts.ts';

const SPEED_FIELD_PROPS = { type: 'number', min: 0.001, step: 'any', placeholder: 'No limit' };

function readSettings(values: FormValues): Partial<ServerSettings> {
  const speedPeriods = values.all('period').map((_key, index) => ({
    from: values(`speedPeriods.${index}.from`),
    to: values(`speedPeriods.${index}.to`),
    bytesPerSecond: parseAmount(values(`speedPeriods.${index}.bytesPerSecond`), MEGA),
  }));
  return {
    bytesPerSecond: parseAmount(values('bytesPerSecond'), MEGA),
    speedPeriods,
    summaryAt: values('summaryAt'),
    timeZone: values('timeZone'),
    historyDays: parseAmount(values('historyDays'), 1),
    allowHosts: values('allowHosts').match(/[^\s,]+/g) ?? [],
  };
}

async function wouldDeleteHistory(days: number | null | undefined): Promise<boolean> {
  const endedAt = days && (await api.call('oldestHistory')).endedAt;
  return Boolean(endedAt && Date.parse(endedAt) < Date.now() - days * DAY);
}

interface SettingsFormProps {
  settings: ServerSettings;
  onEdit(): void;
  onSaved(settings: ServerSettings): void;
}

function SettingsForm({ settings, onEdit, onSaved }: SettingsFormProps): ReactNode {
  const [periods, setPeriods] = useState(settings.speedPeriods.map((period, key) => ({ ...period, key })));
  const [unconfirmedSettings, setUnconfirmedSettings] = useState<Partial<ServerSettings> | null>(null);
  const { merge } = useEdit(settings, () => api.call('settings'));
  const addPeriod = (): void =>
    setPeriods([...periods, { from: '08:00', to: '18:00', bytesPerSecond: null, key: Date.now() }]);

  async function store(body: Partial<ServerSettings>): Promise<void> {
    onSaved(await api.call('changeSettings', { body }));
    toast('The settings have been saved.');
  }

  async function save(values: FormValues, { initial }: Submission): Promise<void> {
    const body = await merge(readSettings(initial), readSettings(values));
    if (values('historyDays') !== initial('historyDays') && (await wouldDeleteHistory(body.historyDays)))
      setUnconfirmedSettings(body);
    else await store(body);
  }

  return (
    <Form submitLabel="Save settings" onSubmit={save} onEdit={onEdit}>
      <div className="columns">
        <TextField
          name="bytesPerSecond"
          label="Speed limit in MB/s"
          hint="The limit applies to all downloads together."
          {...SPEED_FIELD_PROPS}
          defaultValue={amountToFieldValue(settings.bytesPerSecond, MEGA)}
        />
        <TextField
          name="historyDays"
          label="Days to keep history"
          hint="Only history entries are deleted, never files."
          type="number"
          min={1}
          placeholder="No limit"
          defaultValue={settings.historyDays ?? ''}
        />
      </div>
      <div className="columns">
        <TextField
          name="summaryAt"
          label="Time of the daily summary"
          type="time"
          defaultValue={settings.summaryAt}
          required
        />
        <TimeZoneField name="timeZone" defaultValue={settings.timeZone} />
      </div>
      {periods.map(({ key, from, to, bytesPerSecond }, index) => (
        <div key={key} className="columns">
          <input type="hidden" name="period" value={key} />
          <TextField
            name={`speedPeriods.${index}.from`}
            label="From"
            type="time"
            defaultValue={from}
            autoFocus={key >= settings.speedPeriods.length}
            required
          />
          <TextField name={`speedPeriods.${index}.to`} label="Until" type="time" defaultValue={to} required />
          <TextField
            name={`speedPeriods.${index}.bytesPerSecond`}
            label="Speed limit for this period in MB/s"
            {...SPEED_FIELD_PROPS}
            defaultValue={amountToFieldValue(bytesPerSecond, MEGA)}
            beside={<Button onClick={() => setPeriods(periods.filter((period) => period.key !== key))}>Remove</Button>}
          />
        </div>
      ))}
      <div>
        <Button icon={Plus} onClick={addPeriod}>
          Add a speed limit for a time of day
        </Button>
      </div>
      <TextArea
        name="allowHosts"
        label="Allowed private hosts"
        placeholder={'nas.lan\n192.168.1.20:8080\n10.0.0.0/8'}
        hint="Towline connects only to public addresses and to the hosts in this list. Every user can reach the listed hosts. Enter one name, address or range on each line."
        defaultValue={settings.allowHosts.join('\n')}
      />
      {unconfirmedSettings && (
        <FormDialog
          title={`Delete the history that is older than ${formatCount(unconfirmedSettings.historyDays ?? 0, 'day')}?`}
          submitLabel="Save and delete"
          danger
          onClose={() => setUnconfirmedSettings(null)}
          onSubmit={() => store(unconfirmedSettings)}
        >
          <p>
            Older transfers will be deleted from every user’s history immediately. This cannot be undone. Saved files
            are not deleted.
          </p>
        </FormDialog>
      )}
    </Form>
  );
}

export function ServerSettingsSection(): ReactNode {
  const { data, error } = useApiQuery('settings', {}, { gcTime: 0 });
  /**
   * Null until the user edits the form, which until then shows the latest stored settings. After an edit, this holds
   * the settings that the form started from.
   */
  const [settingsBeingEdited, setSettingsBeingEdited] = useState<ServerSettings | null>(null);
  const shownSettings = settingsBeingEdited ?? data;
  function showSaved(saved: ServerSettings): void {
    queryClient.setQueriesData({ queryKey: ['settings'] }, saved);
    setSettingsBeingEdited(null);
  }
  return (
    <Section title="Server">
      {shownSettings ? (
        <SettingsForm
          key={JSON.stringify(shownSettings)}
          settings={shownSettings}
          onEdit={() => setSettingsBeingEdited(shownSettings)}
          onSaved={showSaved}
        />
      ) : (
        <ErrorNotice error={error} />
      )}
    </Section>
  );
}

import { useMutation } from '@tanstack/react-query';
import { cronOf, readHeaders, type Schedule, type ScheduleSettingsInput, timeOfCron } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useConnections } from '../../api/connections.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField } from '../../ui/Field.tsx';
import type { Values } from '../../ui/Form.tsx';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { IF_EXISTS_OPTIONS, usePlaces } from '../../ui/SendDialog.tsx';
import { DAYS_OFF, type FieldSpec, including, readSpecs, SpecFields } from '../../ui/SpecFields.tsx';
import { LOCAL_TIME_ZONE } from '../../ui/TimeZoneField.tsx';
import { Plan } from './Plan.tsx';

const DATES = 'May hold {date} or {yesterday:YYYYMMDD}.';

const WHEN: FieldSpec[] = [
  { name: 'name', label: 'Name', required: true },
  { name: 'cron', label: 'When', required: true, placeholder: '06:00', hint: 'A time of day, or cron.' },
  { name: 'timezone', label: 'Time zone', kind: 'zone' },
];
const FROM_LINK: FieldSpec[] = [
  { name: 'url', label: 'Link', required: true, hint: DATES },
  { name: 'fileName', label: 'Save as', placeholder: 'As the site names it' },
];
const FROM_CONNECTION: FieldSpec[] = [
  { name: 'fromFolder', label: 'Its folder' },
  { name: 'pattern', label: 'Pattern', placeholder: '*', hint: DATES },
  { name: 'settle', label: 'Unchanged for', placeholder: '30s' },
];
const ON_A_CONNECTION: FieldSpec[] = [{ name: 'ifExists', label: 'If that name is taken', options: IF_EXISTS_OPTIONS }];
const MORE: FieldSpec[] = [
  ...DAYS_OFF,
  { name: 'waitFor', label: 'Wait for a late file for', placeholder: '2h' },
  { name: 'askEvery', label: 'Asking every', placeholder: '5m' },
  { name: 'headers', label: "Headers for the link's site", kind: 'key' },
  { name: 'alertIfNothing', label: 'Alert if a run finds nothing', kind: 'flag' },
  { name: 'enabled', label: 'Enabled', kind: 'flag' },
];

export function ScheduleDialog({ schedule, onClose }: { schedule: Schedule | null; onClose(): void }): ReactNode {
  const stored = schedule
    ? { ...schedule, cron: timeOfCron(schedule.cron) }
    : { timezone: LOCAL_TIME_ZONE, enabled: true, alertIfNothing: true };
  const [from, setFrom] = useState(String(schedule?.from ?? ''));
  const sources: [string, string][] = [
    ['', 'A link'],
    ...useConnections().map(({ name }): [string, string] => [name, `New files on ${name}`]),
  ];
  const source = from ? FROM_CONNECTION : FROM_LINK;
  const [destination, setDestination] = useState(String(schedule?.destination ?? ''));
  const places = usePlaces();
  const target: FieldSpec[] = [{ name: 'folder', label: 'Folder' }, ...(destination ? ON_A_CONNECTION : [])];

  function settingsOf(values: Values): ScheduleSettingsInput {
    const read = readSpecs([...WHEN, ...source, ...target, ...MORE], values);
    return {
      ...read,
      cron: cronOf(values('cron')),
      from: from || undefined,
      destination: destination || undefined,
      headers: values('headers') ? readHeaders(values('headers').split('\n')) : undefined,
    } as ScheduleSettingsInput;
  }

  const preview = useMutation({
    mutationFn: async (values: Values) =>
      api.call('previewSchedule', { body: { ...settingsOf(values), name: 'preview' } }),
  });
  async function save(values: Values): Promise<void> {
    const body = settingsOf(values);
    await (schedule ? api.call('changeSchedule', { id: schedule.id, body }) : api.call('addSchedule', { body }));
    refresh('listSchedules');
  }

  return (
    <FormDialog
      title={schedule ? `Change ${schedule.name}` : 'New schedule'}
      wide
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
      onFilledIn={preview.mutate}
    >
      <SpecFields specs={WHEN} stored={stored} />
      <SelectField
        label="Fetch"
        options={including(sources, from)}
        value={from}
        onChange={({ target: { value } }) => setFrom(value)}
      />
      <SpecFields specs={source} stored={stored} />
      <SelectField
        label="To"
        options={including(places, destination)}
        value={destination}
        onChange={({ target: { value } }) => setDestination(value)}
      />
      <SpecFields specs={target} stored={stored} />
      <details>
        <summary>Days off, late files and more</summary>
        <SpecFields specs={MORE} stored={stored} />
      </details>
      <ErrorNotice error={preview.error} />
      {preview.data && <Plan title="Next runs" runs={preview.data.items} />}
    </FormDialog>
  );
}

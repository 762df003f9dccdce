import {
  type FormField,
  formFieldsOf,
  readCron,
  readHeaders,
  type Schedule,
  type ScheduleSettingsInput,
  scheduleSettingsSchema,
  splitZone,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useConnections, useIsOnServer } from '../../api/connections.ts';
import { readFirstRun } from '../../ui/choice/FollowDialog.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, SelectField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import { FormControl, FormFields, including, readFields } from '../../ui/FormFields.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { LOCAL_TIME_ZONE } from '../../ui/format.ts';
import { NoChannelNotice } from '../../ui/NoChannelNotice.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { PlannedRuns } from '../../ui/schedule/PlannedRuns.tsx';
import { confirmTeamChange, readTeam, TeamField, toOptionValue } from '../../ui/Team.tsx';
import { typedScheduleOf } from '../../ui/timing.ts';
import { AfterFetchFields, DestinationField, readAfterFetch, useIfExistsOptions } from '../../ui/transfer-fields.tsx';
import { useEdit } from '../../ui/use-edit.ts';

/**
 * The `firstRun` option that represents the files selected in a preview. It is shown until the first run has fetched
 * them.
 */
const SELECTED_FILES_OPTION = 'The selected files';

const FIELDS = formFieldsOf(scheduleSettingsSchema);
const NAME_AND_TIME_FIELDS = [FIELDS.name, FIELDS.cron, FIELDS.timezone];

function sourceFields(from: string, follows: boolean): FormField[] {
  const source = from ? [FIELDS.fromFolder, FIELDS.pattern, FIELDS.settle] : [FIELDS.url];
  if (follows) return [...source, FIELDS.firstRun, FIELDS.include, FIELDS.exclude];
  return from ? source : [...source, FIELDS.fileName];
}

/** Returns only the advanced settings that have an effect on this source. */
function moreFields(from: string, follows: boolean, url: string): FormField[] {
  const [followsLink, isFtp] = [follows && !from, /^\s*ftp/i.test(url)];
  return [
    FIELDS.businessDaysOnly,
    FIELDS.holidays,
    FIELDS.waitFor,
    FIELDS.askEvery,
    followsLink && FIELDS.pattern,
    followsLink && isFtp && FIELDS.settle,
    !from && !isFtp && FIELDS.headers,
    !follows && FIELDS.alertIfNothing,
    FIELDS.enabled,
  ].flatMap((field) => field || []);
}

function defaultIfExists(destination: string): string {
  return destination ? 'fail' : 'keep_both';
}

function readSettings(values: FormValues): ScheduleSettingsInput {
  const [from, destination, follow] = [values('from'), values('destination'), values('follow') === 'on'];
  const advanced = moreFields(from, follow, values('url'));
  return {
    ...readFields(
      [
        ...NAME_AND_TIME_FIELDS,
        ...sourceFields(from, follow),
        FIELDS.folder,
        FIELDS.ifExists,
        FIELDS.keepLast,
        ...advanced,
      ],
      values,
    ),
    ...readAfterFetch(values),
    team: readTeam(values),
    follow,
    firstRun: readFirstRun(values),
    cron: values.read('cron', (typed) => readCron(splitZone(typed).text)),
    timezone: splitZone(values('cron')).timezone ?? values('timezone'),
    from: from || undefined,
    destination: destination || undefined,
    headers: values.read('headers', (text) => (text ? readHeaders(text.split('\n')) : undefined)),
  } as ScheduleSettingsInput;
}

async function preview(values: FormValues, id: string | undefined): Promise<ReactNode> {
  const body = readSettings(values);
  const { items, warning } = await api.call('previewSchedule', {
    body: { ...body, name: 'preview' },
    query: { schedule: id },
  });
  return (
    <>
      <PlannedRuns title="Next runs" runs={items} timezone={body.timezone.trim()} />
      {warning && <Notice tone="warn">{warning}</Notice>}
    </>
  );
}

export function ScheduleDialog({
  schedule: initialSchedule,
  onClose,
}: {
  schedule: Schedule | null;
  onClose(): void;
}): ReactNode {
  const { snapshot: schedule, merge } = useEdit(initialSchedule, () =>
    api.call('getSchedule', { id: initialSchedule?.id ?? '' }),
  );
  const stored = schedule
    ? {
        ...schedule,
        cron: typedScheduleOf(schedule.cron),
        firstRun: typeof schedule.firstRun === 'object' ? SELECTED_FILES_OPTION : String(schedule.firstRun),
      }
    : { timezone: LOCAL_TIME_ZONE, enabled: true, alertIfNothing: true };
  const [from, setFrom] = useState((schedule && toOptionValue(schedule, schedule.from)) ?? '');
  const sources: [string, string][] = [
    ['', 'A link'],
    ...useConnections().map(({ name }): [string, string] => [name, `New files on ${name}`]),
  ];
  const storedDestination = (schedule && toOptionValue(schedule, schedule.destination)) ?? '';
  const [destination, setDestination] = useState(storedDestination);
  const isOnServer = useIsOnServer(destination);
  const ifExistsField = { ...FIELDS.ifExists, options: useIfExistsOptions(destination) };
  const [follows, setFollows] = useState(Boolean(schedule?.follow));
  const ifExists = (destination === storedDestination && schedule?.ifExists) || defaultIfExists(destination);

  const [url, setUrl] = useState(String(schedule?.url ?? ''));
  const [team, setTeam] = useState(schedule?.team ?? null);
  const [isEdited, setIsEdited] = useState(false);

  async function save(values: FormValues, { initial }: Submission): Promise<void> {
    const read = (form: FormValues): ScheduleSettingsInput =>
      ({
        ...readSettings(form),
        ...(form('firstRun') === SELECTED_FILES_OPTION && { firstRun: schedule?.firstRun }),
      }) as ScheduleSettingsInput;
    const body = read(values);
    const explicitFields = body.headers ? ['url'] : [];
    if (schedule)
      await api.call('changeSchedule', { id: schedule.id, body: await merge(read(initial), body, explicitFields) });
    else await api.call('addSchedule', { body });
    refresh('listSchedules', 'session');
  }

  return (
    <FormDialog
      title={schedule ? `Edit ${schedule.name}` : 'New schedule'}
      wide
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
      confirm={confirmTeamChange}
      onEdit={(values) => {
        setUrl(values('url'));
        setTeam(readTeam(values));
        setIsEdited(true);
      }}
      dryRun={{ run: (values) => preview(values, schedule?.id) }}
    >
      <FormFields fields={NAME_AND_TIME_FIELDS} stored={stored} />
      <TeamField team={schedule?.team} />
      <SelectField
        name="from"
        label="Source"
        options={including(sources, from)}
        value={from}
        onChange={({ target: { value } }) => setFrom(value)}
      />
      <FormFields fields={sourceFields(from, follows)} stored={stored} />
      <Checkbox
        name="follow"
        label={
          from ? 'Include subfolders' : 'The link is a folder, a podcast or a page of links: download its new files'
        }
        checked={follows}
        onChange={({ target: { checked } }) => setFollows(checked)}
      />
      {from && <AfterFetchFields stored={stored} />}
      <div className="columns">
        <DestinationField value={destination} onChange={setDestination} />
        <FormControl field={FIELDS.folder} value={schedule?.folder} />
      </div>
      <div className="columns">
        {/* The key resets this field, and only this field, when the destination has another default. */}
        <FormControl key={defaultIfExists(destination)} field={ifExistsField} value={ifExists} />
        {isOnServer && <FormControl field={FIELDS.keepLast} value={schedule?.keepLast} />}
      </div>
      <details>
        <summary>Business days, late files and other options</summary>
        <FormFields fields={moreFields(from, follows, url)} stored={stored} />
      </details>
      <NoChannelNotice team={team} stored={schedule} />
      {!isEdited && schedule?.warning && <Notice tone="warn">{schedule.warning}</Notice>}
    </FormDialog>
  );
}

import {
  readCron,
  readHeaders,
  type Schedule,
  type ScheduleSettingsInput,
  splitZone,
  timeOfCron,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useConnections, useIsOnServer } from '../../api/connections.ts';
import { FIRST_RUN, firstRunOf, GLOBS, KEEP_LAST } from '../../ui/choice/FollowDialog.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, SelectField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import type { Values } from '../../ui/form-values.ts';
import { LOCAL_TIME_ZONE } from '../../ui/format.ts';
import { Notice } from '../../ui/Notice.tsx';
import {
  AfterFetchFields,
  afterFetchOf,
  IF_EXISTS_OPTIONS,
  useIfExistsOptions,
  usePlaces,
} from '../../ui/SendDialog.tsx';
import { DAYS_OFF, type FieldSpec, including, readSpecs, SpecFields } from '../../ui/SpecFields.tsx';
import { asOffered, TeamField, teamIn } from '../../ui/Team.tsx';
import { UnheardNotice } from '../../ui/UnheardNotice.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { Plan } from './Plan.tsx';

/** Stands for the files that were ticked in a preview, until the first run has taken them. */
const TICKED = 'The ticked files';
const DATES = 'May hold {date} or {yesterday:YYYYMMDD}.';

const WHEN: FieldSpec[] = [
  { name: 'name', label: 'Name', required: true },
  {
    name: 'cron',
    label: 'When',
    required: true,
    placeholder: '06:00',
    hint: 'A time of day, “every 4 hours”, or cron.',
  },
  { name: 'timezone', label: 'Time zone', kind: 'zone' },
];
const LINK: FieldSpec = { name: 'url', label: 'Link', required: true, hint: DATES };
const FILE_NAME: FieldSpec = { name: 'fileName', label: 'Save as', placeholder: 'As the site names it' };
const FROM_FOLDER: FieldSpec = { name: 'fromFolder', label: 'Its folder' };
const PATTERN: FieldSpec = { name: 'pattern', label: 'Pattern', placeholder: '*', hint: DATES };
const SETTLE: FieldSpec = { name: 'settle', label: 'Unchanged for', kind: 'duration', placeholder: '30s' };
const FOLLOWING: FieldSpec[] = [FIRST_RUN, ...GLOBS];
const IF_EXISTS: FieldSpec = { name: 'ifExists', label: 'If that name is taken', options: IF_EXISTS_OPTIONS };
const WAITING: FieldSpec[] = [
  { name: 'waitFor', label: 'Wait for a late file for', kind: 'duration', placeholder: '2h' },
  { name: 'askEvery', label: 'Asking every', kind: 'duration', placeholder: '5m' },
];
const HEADERS: FieldSpec = {
  name: 'headers',
  label: "Headers for the link's site",
  kind: 'key',
  hint: 'Left empty, stored ones stay while the site does.',
};
const ALERT_IF_NOTHING: FieldSpec = { name: 'alertIfNothing', label: 'Alert if a run finds nothing', kind: 'flag' };
const ENABLED: FieldSpec = { name: 'enabled', label: 'Enabled', kind: 'flag' };

function sourceSpecs(from: string, follows: boolean): FieldSpec[] {
  return [...(from ? [FROM_FOLDER, PATTERN, SETTLE] : [LINK]), ...(follows ? FOLLOWING : from ? [] : [FILE_NAME])];
}

/** Offers only the settings that have an effect on this source. */
function moreSpecs(from: string, follows: boolean, url: string): FieldSpec[] {
  const [followsLink, isFtp] = [follows && !from, /^\s*ftp/i.test(url)];
  return [
    ...DAYS_OFF,
    ...WAITING,
    followsLink && PATTERN,
    followsLink && isFtp && SETTLE,
    !from && !isFtp && HEADERS,
    !follows && ALERT_IF_NOTHING,
    ENABLED,
  ].flatMap((spec) => spec || []);
}

const FOLDER: FieldSpec = { name: 'folder', label: 'Folder' };

function defaultIfExists(destination: string): string {
  return destination ? 'fail' : 'keep_both';
}

function settingsOf(values: Values): ScheduleSettingsInput {
  const [from, destination, follow] = [values('from'), values('destination'), values('follow') === 'on'];
  const more = moreSpecs(from, follow, values('url'));
  return {
    ...readSpecs([...WHEN, ...sourceSpecs(from, follow), FOLDER, IF_EXISTS, KEEP_LAST, ...more], values),
    ...afterFetchOf(values),
    team: teamIn(values),
    follow,
    firstRun: firstRunOf(values),
    cron: values.read('cron', (typed) => readCron(splitZone(typed).text)),
    timezone: splitZone(values('cron')).timezone ?? values('timezone'),
    from: from || undefined,
    destination: destination || undefined,
    headers: values.read('headers', (text) => (text ? readHeaders(text.split('\n')) : undefined)),
  } as ScheduleSettingsInput;
}

async function preview(values: Values, id: string | undefined): Promise<ReactNode> {
  const body = settingsOf(values);
  const { items, warning } = await api.call('previewSchedule', {
    body: { ...body, name: 'preview' },
    query: { schedule: id },
  });
  return (
    <>
      <Plan title="Next runs" runs={items} timezone={body.timezone.trim()} />
      {warning && <Notice tone="warn">{warning}</Notice>}
    </>
  );
}

export function ScheduleDialog({
  schedule: given,
  onClose,
}: {
  schedule: Schedule | null;
  onClose(): void;
}): ReactNode {
  const { opened: schedule, merge } = useEdit(given, () => api.call('getSchedule', { id: given?.id ?? '' }));
  const stored = schedule
    ? {
        ...schedule,
        cron: timeOfCron(schedule.cron),
        firstRun: typeof schedule.firstRun === 'object' ? TICKED : String(schedule.firstRun),
      }
    : { timezone: LOCAL_TIME_ZONE, enabled: true, alertIfNothing: true };
  const [from, setFrom] = useState((schedule && asOffered(schedule, schedule.from)) ?? '');
  const sources: [string, string][] = [
    ['', 'A link'],
    ...useConnections().map(({ name }): [string, string] => [name, `New files on ${name}`]),
  ];
  const storedDestination = (schedule && asOffered(schedule, schedule.destination)) ?? '';
  const [destination, setDestination] = useState(storedDestination);
  const isOnServer = useIsOnServer(destination);
  const ifExistsSpec = { ...IF_EXISTS, options: useIfExistsOptions(destination) };
  const [follows, setFollows] = useState(Boolean(schedule?.follow));
  const ifExists = (destination === storedDestination && schedule?.ifExists) || defaultIfExists(destination);
  const places = usePlaces();
  const [url, setUrl] = useState(String(schedule?.url ?? ''));
  const [team, setTeam] = useState(schedule?.team ?? null);
  const [isEdited, setIsEdited] = useState(false);

  async function save(values: Values, { initial }: Submission): Promise<void> {
    const read = (form: Values): ScheduleSettingsInput =>
      ({
        ...settingsOf(form),
        ...(form('firstRun') === TICKED && { firstRun: schedule?.firstRun }),
      }) as ScheduleSettingsInput;
    const body = read(values);
    const meant = body.headers ? ['url'] : [];
    if (schedule) await api.call('changeSchedule', { id: schedule.id, body: await merge(read(initial), body, meant) });
    else await api.call('addSchedule', { body });
    refresh('listSchedules');
  }

  return (
    <FormDialog
      title={schedule ? `Change ${schedule.name}` : 'New schedule'}
      wide
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
      onEdit={(values) => {
        setUrl(values('url'));
        setTeam(teamIn(values));
        setIsEdited(true);
      }}
      trial={{ run: (values) => preview(values, schedule?.id) }}
    >
      <SpecFields specs={WHEN} stored={stored} />
      <TeamField team={schedule?.team} />
      <SelectField
        name="from"
        label="Fetch"
        options={including(sources, from)}
        value={from}
        onChange={({ target: { value } }) => setFrom(value)}
      />
      <SpecFields specs={sourceSpecs(from, follows)} stored={stored} />
      <Checkbox
        name="follow"
        label={from ? 'Also from the folders inside it' : 'It is a folder, a feed or a page: fetch its new files'}
        checked={follows}
        onChange={({ target: { checked } }) => setFollows(checked)}
      />
      {from && <AfterFetchFields stored={stored} />}
      <SelectField
        name="destination"
        label="To"
        options={including(places, destination)}
        value={destination}
        onChange={({ target: { value } }) => setDestination(value)}
      />
      <SpecFields specs={[FOLDER]} stored={stored} />
      <SpecFields
        key={defaultIfExists(destination)}
        specs={isOnServer ? [ifExistsSpec, KEEP_LAST] : [ifExistsSpec]}
        stored={{ ...stored, ifExists }}
      />
      <details>
        <summary>Days off, late files and more</summary>
        <SpecFields specs={moreSpecs(from, follows, url)} stored={stored} />
      </details>
      <UnheardNotice team={team} stored={schedule} />
      {!isEdited && schedule?.warning && <Notice tone="warn">{schedule.warning}</Notice>}
    </FormDialog>
  );
}

import {
  type Channel,
  type Feed,
  type FeedSettingsInput,
  type FormField,
  feedSettingsSchema,
  formFieldsOf,
  readTiming,
  referenceTo,
  splitZone,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { useSession } from '../../api/session.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import type { Submission } from '../../ui/Form.tsx';
import { FormFields, readFields, type Stored } from '../../ui/FormFields.tsx';
import { type FormValues, readField } from '../../ui/form-values.ts';
import { LOCAL_TIME_ZONE } from '../../ui/format.ts';
import { NoChannelNotice } from '../../ui/NoChannelNotice.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { confirmTeamChange, readTeam, TeamField, toOptionValue } from '../../ui/Team.tsx';
import { describeInterval, typedTimeOf } from '../../ui/timing.ts';
import { useLocationOptions } from '../../ui/transfer-fields.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { describeExpectation } from './describe-feed.ts';

/**
 * The option value for the user's home. It cannot collide with a connection, because connection names contain no
 * control characters.
 */
const HOME_OPTION_VALUE = '\u0001';

const CONTROL_NAMES = { cron: 'due', every: 'due', forwardTo: 'forward', 'forwardTo.folder': 'forwardFolder' };

const FIELDS = formFieldsOf(feedSettingsSchema);

/** The answers that decide which fields apply. */
interface Answers {
  watch?: unknown;
  escalateAfter?: unknown;
  forward?: unknown;
}

const DUE_FIELD: FormField = {
  name: 'due',
  label: 'Due by',
  required: true,
  placeholder: '06:00',
  hint: 'A time of day, “Mondays at 09:00”, “every 4 hours”, or a cron expression.',
};

/** The few fields that every user needs. `due` exists only in the form. */
function mainFields(locationOptions: [string, string][]): FormField[] {
  return [
    FIELDS.name,
    { ...FIELDS.connection, options: locationOptions },
    FIELDS.folder,
    FIELDS.pattern,
    DUE_FIELD,
    FIELDS.timezone,
    FIELDS.businessDaysOnly,
  ];
}

/** The sections that are closed at first. `forward` and `forwardFolder` exist only in the form. */
function optionalSections(
  { watch, escalateAfter, forward }: Answers,
  locationOptions: [string, string][],
  channels: [string, string][],
): [title: string, fields: FormField[]][] {
  const forwardOptions = locationOptions.map(([name, label]): [string, string] => [name || HOME_OPTION_VALUE, label]);
  return [
    [
      'Contacts and alerts',
      [
        FIELDS.contact,
        FIELDS.owner,
        { ...FIELDS.channels, options: channels },
        FIELDS.escalateAfter,
        ...(escalateAfter ? [{ ...FIELDS.escalateTo, options: channels }] : []),
      ],
    ],
    ['Grace period and holidays', [FIELDS.grace, FIELDS.holidays]],
    [
      'What counts as an arrival',
      [
        FIELDS.watch,
        ...(watch === 'transfers' ? [] : [FIELDS.settle, FIELDS.marker]),
        FIELDS.minBytes,
        FIELDS.minCount,
        FIELDS.emptyMeansNothingToday,
      ],
    ],
    [
      'Forwarding',
      [
        {
          name: 'forward',
          label: 'Forward each arrived file to',
          options: [['', 'Do not forward'], ...forwardOptions],
        },
        ...(forward ? [{ name: 'forwardFolder', label: 'Destination folder' }] : []),
      ],
    ],
  ];
}

function readAnswers(values: FormValues): Answers {
  return { watch: values('watch'), escalateAfter: values('escalateAfter'), forward: values('forward') };
}

function toForm(feed: Feed): Stored {
  const forwardTo = feed.forwardTo as { destination: string | null; folder: string } | undefined;
  const forward = forwardTo && {
    forward: toOptionValue(feed, forwardTo.destination) ?? HOME_OPTION_VALUE,
    forwardFolder: forwardTo.folder,
  };
  return {
    // Without a time zone, the server fills in dates in UTC.
    timezone: 'UTC',
    ...feed,
    connection: toOptionValue(feed, feed.connection),
    channels: (feed.channels as string[]).map((name) => toOptionValue(feed, name)),
    escalateTo: (feed.escalateTo as string[]).map((name) => toOptionValue(feed, name)),
    due: feed.every ? describeInterval(feed.every) : typedTimeOf(feed.cron),
    ...forward,
  };
}

function fromForm({ due, forward, forwardFolder, ...rest }: Stored): FeedSettingsInput {
  const { text, timezone = rest.timezone } = splitZone(String(due));
  const timing = { every: undefined, cron: undefined, ...readField('due', text, readTiming), timezone };
  const forwardTo = forward && { destination: forward === HOME_OPTION_VALUE ? null : forward, folder: forwardFolder };
  return { ...rest, ...timing, forwardTo } as FeedSettingsInput;
}

/** Returns null while the fields that the sentence needs are empty or invalid. */
function describeDraft(readSettings: () => FeedSettingsInput, channels: Channel[]): string | null {
  try {
    const settings = readSettings();
    return settings.pattern ? describeExpectation(settings, channels) : null;
  } catch {
    return null;
  }
}

function hasAnyValue(...lists: unknown[]): boolean {
  return lists.flat().some(Boolean);
}

export function FeedDialog({ feed: initialFeed, onClose }: { feed: Feed | null; onClose(): void }): ReactNode {
  const { snapshot: feed, merge } = useEdit(initialFeed, () => api.call('getFeed', { id: initialFeed?.id ?? '' }));
  const { may } = useRights();
  const userName = useSession()?.user?.name;
  const locationOptions = useLocationOptions();
  const channels = useApiQuery('listChannels', {}).data?.items ?? [];
  const channelOptions = channels
    .filter((channel) => may('operator', channel))
    .map((channel): [string, string] => [referenceTo(channel), referenceTo(channel)]);
  /** Null until the user edits the form. */
  const [edited, setEdited] = useState<FormValues | null>(null);
  const stored: Stored = feed ? toForm(feed) : { timezone: LOCAL_TIME_ZONE, owner: userName };

  function readSettings(values: FormValues): FeedSettingsInput {
    const sections = optionalSections(readAnswers(values), locationOptions, channelOptions);
    const fields = [...mainFields(locationOptions), ...sections.flatMap(([, sectionFields]) => sectionFields)];
    return fromForm({ ...readFields(fields, values), team: readTeam(values) });
  }

  async function save(values: FormValues, { initial }: Submission): Promise<void> {
    const body = readSettings(values);
    if (feed) await api.call('changeFeed', { id: feed.id, body: await merge(readSettings(initial), body) });
    else await api.call('addFeed', { body });
    refresh('listFeeds', 'getFeed', 'status', 'session');
  }

  const sentence = edited
    ? describeDraft(() => readSettings(edited), channels)
    : feed && describeExpectation(feed, channels);
  const hadSelectedChannel = hasAnyValue(feed?.channels, feed?.escalateTo);
  const hasSelectedChannel = edited
    ? hasAnyValue(edited.all('channels'), edited.all('escalateTo'))
    : hadSelectedChannel;
  return (
    <FormDialog
      title={feed ? `Edit ${feed.name}` : 'Expect a file'}
      wide
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
      confirm={confirmTeamChange}
      onEdit={(values) => setEdited(() => values)}
      controlNames={CONTROL_NAMES}
    >
      <FormFields fields={mainFields(locationOptions)} stored={stored} />
      <TeamField team={feed?.team} />
      {sentence && <Notice tone="busy">{sentence}</Notice>}
      {optionalSections(edited ? readAnswers(edited) : stored, locationOptions, channelOptions).map(
        ([title, fields]) => (
          <details key={title}>
            <summary>{title}</summary>
            <FormFields fields={fields} stored={stored} />
          </details>
        ),
      )}
      {!hasSelectedChannel && (
        <NoChannelNotice
          team={edited ? readTeam(edited) : (feed?.team ?? null)}
          stored={hadSelectedChannel ? null : feed}
        />
      )}
    </FormDialog>
  );
}

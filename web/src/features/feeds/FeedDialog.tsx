import {
  type Feed,
  type FeedSettingsInput,
  type FormField,
  feedSettingsSchema,
  formFieldsOf,
  invalidField,
  readTiming,
  referenceTo,
  splitZone,
  timeOfCron,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import type { Submission } from '../../ui/Form.tsx';
import { FormFields, readFields, type Stored } from '../../ui/FormFields.tsx';
import { type FormValues, readField } from '../../ui/form-values.ts';
import { LOCAL_TIME_ZONE } from '../../ui/format.ts';
import { NoChannelNotice } from '../../ui/NoChannelNotice.tsx';
import { useLocationOptions } from '../../ui/SendDialog.tsx';
import { readTeam, TeamField, toOptionValue } from '../../ui/Team.tsx';
import { useEdit } from '../../ui/use-edit.ts';

/**
 * The option value for the user's home. It cannot collide with a connection, because connection names contain no
 * control characters.
 */
const HOME_OPTION_VALUE = '\u0001';

const CONTROL_NAMES = { cron: 'due', every: 'due', forwardTo: 'forward', 'forwardTo.folder': 'forwardFolder' };

const FIELDS = formFieldsOf(feedSettingsSchema);
const ARRIVAL_FIELDS = [
  FIELDS.watch,
  FIELDS.settle,
  FIELDS.marker,
  FIELDS.minBytes,
  FIELDS.minCount,
  FIELDS.emptyMeansNothingToday,
];

/** `due`, `forward` and `forwardFolder` exist only in the form. `toForm` and `fromForm` convert them. */
function fieldsFor(
  locationOptions: [string, string][],
  channels: [string, string][],
): { main: FormField[]; alertsAndForwarding: FormField[] } {
  const main: FormField[] = [
    FIELDS.name,
    { ...FIELDS.connection, options: locationOptions },
    FIELDS.folder,
    FIELDS.pattern,
    {
      name: 'due',
      label: 'Due',
      required: true,
      placeholder: '06:00',
      hint: 'A time of day, “every 4 hours”, or cron.',
    },
    FIELDS.timezone,
    FIELDS.grace,
    FIELDS.owner,
    FIELDS.contact,
  ];
  const alertsAndForwarding: FormField[] = [
    { ...FIELDS.channels, options: channels },
    FIELDS.escalateAfter,
    { ...FIELDS.escalateTo, options: channels },
    {
      name: 'forward',
      label: 'Forward arrivals to',
      options: [
        ['', 'Nowhere'],
        ...locationOptions.map(([name, label]): [string, string] => [name || HOME_OPTION_VALUE, label]),
      ],
    },
    { name: 'forwardFolder', label: 'Into this folder' },
  ];
  return { main, alertsAndForwarding };
}

function toForm(feed: Feed): Stored {
  const forwardTo = feed.forwardTo as { destination: string | null; folder: string } | undefined;
  const forward = forwardTo && {
    forward: toOptionValue(feed, forwardTo.destination) ?? HOME_OPTION_VALUE,
    forwardFolder: forwardTo.folder,
  };
  return {
    timezone: LOCAL_TIME_ZONE,
    ...feed,
    connection: toOptionValue(feed, feed.connection),
    channels: (feed.channels as string[]).map((name) => toOptionValue(feed, name)),
    escalateTo: (feed.escalateTo as string[]).map((name) => toOptionValue(feed, name)),
    due: feed.every ? `every ${feed.every}` : timeOfCron(feed.cron),
    ...forward,
  };
}

function fromForm({ due, forward, forwardFolder, ...rest }: Stored): FeedSettingsInput {
  const { text, timezone = rest.timezone } = splitZone(String(due));
  const timing = { every: undefined, cron: undefined, ...readField('due', text, readTiming), timezone };
  if (forwardFolder && !forward)
    throw invalidField('forwardFolder', 'Choose where arrivals are forwarded to, or leave this folder empty.');
  const forwardTo = forward && { destination: forward === HOME_OPTION_VALUE ? null : forward, folder: forwardFolder };
  return { ...rest, ...timing, forwardTo } as FeedSettingsInput;
}

function hasAnyValue(...lists: unknown[]): boolean {
  return lists.flat().some(Boolean);
}

export function FeedDialog({ feed: initialFeed, onClose }: { feed: Feed | null; onClose(): void }): ReactNode {
  const { snapshot: feed, merge } = useEdit(initialFeed, () => api.call('getFeed', { id: initialFeed?.id ?? '' }));
  const { may } = useRights();
  const [team, setTeam] = useState(feed?.team ?? null);
  const [hasSelectedChannel, setHasSelectedChannel] = useState(hasAnyValue(feed?.channels, feed?.escalateTo));
  const channels = useApiQuery('listChannels', {}).data?.items.filter((channel) => may('operator', channel));
  const { main, alertsAndForwarding } = fieldsFor(
    useLocationOptions(),
    channels?.map(referenceTo).map((name) => [name, name]) ?? [],
  );
  const stored = feed ? toForm(feed) : { timezone: LOCAL_TIME_ZONE };
  const sections: [string, FormField[]][] = [
    ['Days off', [FIELDS.businessDaysOnly, FIELDS.holidays]],
    ['What counts as an arrival', ARRIVAL_FIELDS],
    ['Alerts and forwarding', alertsAndForwarding],
  ];

  const readSettings = (values: FormValues): FeedSettingsInput =>
    fromForm({ ...readFields([...main, ...sections.flatMap(([, fields]) => fields)], values), team: readTeam(values) });

  async function save(values: FormValues, { initial }: Submission): Promise<void> {
    const body = readSettings(values);
    if (feed) await api.call('changeFeed', { id: feed.id, body: await merge(readSettings(initial), body) });
    else await api.call('addFeed', { body });
    refresh('listFeeds', 'status');
  }

  return (
    <FormDialog
      title={feed ? `Change ${feed.name}` : 'New feed'}
      wide
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
      onEdit={(values) => {
        setTeam(readTeam(values));
        setHasSelectedChannel(hasAnyValue(values.all('channels'), values.all('escalateTo')));
      }}
      controlNames={CONTROL_NAMES}
    >
      <FormFields fields={main} stored={stored} />
      <TeamField team={feed?.team} />
      {sections.map(([title, fields]) => (
        <details key={title}>
          <summary>{title}</summary>
          <FormFields fields={fields} stored={stored} />
        </details>
      ))}
      {!hasSelectedChannel && (
        <NoChannelNotice team={team} stored={hasAnyValue(feed?.channels, feed?.escalateTo) ? null : feed} />
      )}
    </FormDialog>
  );
}

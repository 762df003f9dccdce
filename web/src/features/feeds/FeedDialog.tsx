import {
  type Feed,
  type FeedSettingsInput,
  type FormField,
  feedSettingsSchema,
  formFieldsOf,
  invalidField,
  readWhen,
  referenceTo,
  splitZone,
  timeOfCron,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useReply } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import type { Submission } from '../../ui/Form.tsx';
import { FormFields, readFields, type Stored } from '../../ui/FormFields.tsx';
import { readField, type Values } from '../../ui/form-values.ts';
import { LOCAL_TIME_ZONE } from '../../ui/format.ts';
import { usePlaces } from '../../ui/SendDialog.tsx';
import { asOffered, TeamField, teamIn } from '../../ui/Team.tsx';
import { UnheardNotice } from '../../ui/UnheardNotice.tsx';
import { useEdit } from '../../ui/use-edit.ts';

/** A connection's name has no control character, so this can be none. */
const OWN_FILES = '\u0001';

const CONTROL_NAMES = { cron: 'due', every: 'due', forwardTo: 'forward', 'forwardTo.folder': 'forwardFolder' };

const FIELDS = formFieldsOf(feedSettingsSchema);
const WHAT_COUNTS = [
  FIELDS.watch,
  FIELDS.settle,
  FIELDS.marker,
  FIELDS.minBytes,
  FIELDS.minCount,
  FIELDS.emptyMeansNothingToday,
];

/** `due`, `forward` and `forwardFolder` exist only in the form. `toForm` and `fromForm` convert them. */
function fieldsFor(
  places: [string, string][],
  channels: [string, string][],
): { main: FormField[]; afterwards: FormField[] } {
  const main: FormField[] = [
    FIELDS.name,
    { ...FIELDS.connection, options: places },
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
  const afterwards: FormField[] = [
    { ...FIELDS.channels, options: channels },
    FIELDS.escalateAfter,
    { ...FIELDS.escalateTo, options: channels },
    {
      name: 'forward',
      label: 'Forward arrivals to',
      options: [['', 'Nowhere'], ...places.map(([name, label]): [string, string] => [name || OWN_FILES, label])],
    },
    { name: 'forwardFolder', label: 'Into this folder' },
  ];
  return { main, afterwards };
}

function toForm(feed: Feed): Stored {
  const forwardTo = feed.forwardTo as { destination: string | null; folder: string } | undefined;
  const forward = forwardTo && {
    forward: asOffered(feed, forwardTo.destination) ?? OWN_FILES,
    forwardFolder: forwardTo.folder,
  };
  return {
    timezone: LOCAL_TIME_ZONE,
    ...feed,
    connection: asOffered(feed, feed.connection),
    channels: (feed.channels as string[]).map((name) => asOffered(feed, name)),
    escalateTo: (feed.escalateTo as string[]).map((name) => asOffered(feed, name)),
    due: feed.every ? `every ${feed.every}` : timeOfCron(feed.cron),
    ...forward,
  };
}

function fromForm({ due, forward, forwardFolder, ...rest }: Stored): FeedSettingsInput {
  const { text, timezone = rest.timezone } = splitZone(String(due));
  const timing = { every: undefined, cron: undefined, ...readField('due', text, readWhen), timezone };
  if (forwardFolder && !forward)
    throw invalidField('forwardFolder', 'Choose where arrivals are forwarded to, or leave this folder empty.');
  const forwardTo = forward && { destination: forward === OWN_FILES ? null : forward, folder: forwardFolder };
  return { ...rest, ...timing, forwardTo } as FeedSettingsInput;
}

function namesAny(...lists: unknown[]): boolean {
  return lists.flat().some(Boolean);
}

export function FeedDialog({ feed: given, onClose }: { feed: Feed | null; onClose(): void }): ReactNode {
  const { opened: feed, merge } = useEdit(given, () => api.call('getFeed', { id: given?.id ?? '' }));
  const { may } = useRights();
  const [team, setTeam] = useState(feed?.team ?? null);
  const [namesChannel, setNamesChannel] = useState(namesAny(feed?.channels, feed?.escalateTo));
  const channels = useReply('listChannels', {}).data?.items.filter((channel) => may('operator', channel));
  const { main, afterwards } = fieldsFor(usePlaces(), channels?.map(referenceTo).map((name) => [name, name]) ?? []);
  const stored = feed ? toForm(feed) : { timezone: LOCAL_TIME_ZONE };
  const groups: [string, FormField[]][] = [
    ['Days off', [FIELDS.businessDaysOnly, FIELDS.holidays]],
    ['What counts as an arrival', WHAT_COUNTS],
    ['Alerts and forwarding', afterwards],
  ];

  const settingsOf = (values: Values): FeedSettingsInput =>
    fromForm({ ...readFields([...main, ...groups.flatMap(([, fields]) => fields)], values), team: teamIn(values) });

  async function save(values: Values, { initial }: Submission): Promise<void> {
    const body = settingsOf(values);
    if (feed) await api.call('changeFeed', { id: feed.id, body: await merge(settingsOf(initial), body) });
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
        setTeam(teamIn(values));
        setNamesChannel(namesAny(values.all('channels'), values.all('escalateTo')));
      }}
      controlNames={CONTROL_NAMES}
    >
      <FormFields fields={main} stored={stored} />
      <TeamField team={feed?.team} />
      {groups.map(([title, fields]) => (
        <details key={title}>
          <summary>{title}</summary>
          <FormFields fields={fields} stored={stored} />
        </details>
      ))}
      {!namesChannel && <UnheardNotice team={team} stored={namesAny(feed?.channels, feed?.escalateTo) ? null : feed} />}
    </FormDialog>
  );
}

import {
  type Feed,
  type FeedSettingsInput,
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
import { readField, type Values } from '../../ui/form-values.ts';
import { LOCAL_TIME_ZONE } from '../../ui/format.ts';
import { usePlaces } from '../../ui/SendDialog.tsx';
import { DAYS_OFF, type FieldSpec, readSpecs, SpecFields, type Stored } from '../../ui/SpecFields.tsx';
import { asOffered, TeamField, teamIn } from '../../ui/Team.tsx';
import { UnheardNotice } from '../../ui/UnheardNotice.tsx';
import { useEdit } from '../../ui/use-edit.ts';

/** A connection's name has no control character, so this can be none. */
const OWN_FILES = '\u0001';

const CONTROL_NAMES = { cron: 'due', every: 'due', forwardTo: 'forward', 'forwardTo.folder': 'forwardFolder' };

const WHAT_COUNTS: FieldSpec[] = [
  {
    name: 'watch',
    label: 'Look at',
    options: [
      ['folder', 'The folder'],
      ['transfers', "Towline's transfers to it"],
    ],
    hint: 'Choose transfers if files are collected at once.',
  },
  { name: 'settle', label: 'Unchanged for', kind: 'duration', placeholder: '30s' },
  { name: 'marker', label: 'Or its marker file', placeholder: '{name}.done' },
  { name: 'minBytes', label: 'At least this many bytes', kind: 'number', placeholder: '1' },
  { name: 'minCount', label: 'At least this many files', kind: 'number', placeholder: '1' },
  { name: 'emptyMeansNothingToday', label: 'An empty file means “nothing today”', kind: 'flag' },
];

function specsFor(
  places: [string, string][],
  channels: [string, string][],
): { main: FieldSpec[]; afterwards: FieldSpec[] } {
  const main: FieldSpec[] = [
    { name: 'name', label: 'Name', required: true },
    { name: 'connection', label: 'Where', options: places },
    { name: 'folder', label: 'Folder', hint: 'May hold a date, as in in/{date}.' },
    {
      name: 'pattern',
      label: 'Pattern',
      required: true,
      placeholder: 'SETTLE_*.csv',
      hint: 'A date, as in SETTLE_{yesterday:YYYYMMDD}.csv, credits a late file to its own day.',
    },
    {
      name: 'due',
      label: 'Due',
      required: true,
      placeholder: '06:00',
      hint: 'A time of day, “every 4 hours”, or cron.',
    },
    { name: 'timezone', label: 'Time zone', kind: 'zone' },
    { name: 'grace', label: 'Grace', kind: 'duration', placeholder: 'None', hint: 'Such as 30m.' },
    { name: 'owner', label: 'Owner', required: true, hint: 'Who acts when it is missing.' },
    { name: 'contact', label: 'Contact at the partner' },
  ];
  const afterwards: FieldSpec[] = [
    {
      name: 'channels',
      label: 'Tell these channels',
      kind: 'several',
      options: channels,
      hint: 'If you select none, all channels that receive problems are notified.',
    },
    { name: 'escalateAfter', label: 'Escalate after', kind: 'duration', placeholder: 'Never', hint: 'Such as 4h.' },
    { name: 'escalateTo', label: 'Then also tell', kind: 'several', options: channels },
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
  const { main, afterwards } = specsFor(usePlaces(), channels?.map(referenceTo).map((name) => [name, name]) ?? []);
  const stored = feed ? toForm(feed) : { timezone: LOCAL_TIME_ZONE };
  const groups: [string, FieldSpec[]][] = [
    ['Days off', DAYS_OFF],
    ['What counts as an arrival', WHAT_COUNTS],
    ['Alerts and forwarding', afterwards],
  ];

  const settingsOf = (values: Values): FeedSettingsInput =>
    fromForm({ ...readSpecs([...main, ...groups.flatMap(([, specs]) => specs)], values), team: teamIn(values) });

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
      <SpecFields specs={main} stored={stored} />
      <TeamField team={feed?.team} />
      {groups.map(([title, specs]) => (
        <details key={title}>
          <summary>{title}</summary>
          <SpecFields specs={specs} stored={stored} />
        </details>
      ))}
      {!namesChannel && <UnheardNotice team={team} stored={namesAny(feed?.channels, feed?.escalateTo) ? null : feed} />}
    </FormDialog>
  );
}

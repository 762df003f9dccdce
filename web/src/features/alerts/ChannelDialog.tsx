import {
  type AlertType,
  type Channel,
  type ChannelChanges,
  type ChannelSettingsInput,
  TROUBLE_TYPES,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useChange } from '../../api/hooks.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, SelectField, TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import type { Values } from '../../ui/form-values.ts';
import { Notice } from '../../ui/Notice.tsx';
import { type FieldSpec, readSpecs, SpecFields } from '../../ui/SpecFields.tsx';
import { TeamField, teamIn } from '../../ui/Team.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { useConfirmation } from './use-confirmation.ts';

export const CHANNEL_NAMES: Record<Channel['type'], string> = {
  email: 'E-mail',
  webhook: 'Webhook',
  ntfy: 'ntfy',
  slack: 'Slack',
};

const FIELDS: Record<Channel['type'], FieldSpec[]> = {
  email: [
    { name: 'to', label: 'To', kind: 'list', required: true },
    { name: 'from', label: 'From', required: true },
    { name: 'host', label: 'Mail server', required: true },
    { name: 'port', label: 'Port', kind: 'number', placeholder: '587' },
    { name: 'username', label: 'User name' },
    { name: 'password', label: 'Password', kind: 'secret' },
  ],
  webhook: [
    { name: 'url', label: 'Address', required: true },
    {
      name: 'secret',
      label: 'Signing secret',
      kind: 'secret',
      hint: 'With one, each request is signed. Standard Webhooks libraries need it in Base64.',
    },
  ],
  ntfy: [
    { name: 'url', label: "The topic's address", required: true, placeholder: 'https://ntfy.sh/my-topic' },
    { name: 'token', label: 'Access token', kind: 'secret' },
  ],
  slack: [{ name: 'url', label: "The incoming webhook's address", required: true }],
};

const TROUBLE = 'Trouble: failures, missing feeds and their recovery';
const TOPICS: [label: string, types: AlertType[]][] = [
  [TROUBLE, TROUBLE_TYPES],
  ['The daily summary', ['summary.daily']],
  ['Finished background downloads', ['transfer.done']],
  ['An event for each saved file, for a script', ['file.saved']],
];

/** A channel's address and secrets cannot be shown, so left empty they stay as they are. */
function specsFor(type: Channel['type'], isStored: boolean): FieldSpec[] {
  return FIELDS[type].map((spec) =>
    isStored && (spec.name === 'url' || spec.kind === 'secret')
      ? { ...spec, required: false, placeholder: 'Unchanged' }
      : spec,
  );
}

function flattened(channel: Channel): Channel {
  return { ...channel, ...channel.mail };
}

interface Props {
  channel: Channel | null;
  /** All channels that the user can see. */
  channels: Channel[];
  onClose(): void;
}

export function ChannelDialog({ channel, channels, onClose }: Props): ReactNode {
  const { merge } = useEdit(channel && flattened(channel), () =>
    api.call('getChannel', { id: channel?.id ?? '' }).then(flattened),
  );
  const [type, setType] = useState<Channel['type']>(channel?.type ?? 'email');
  const [adding, changing] = [
    useChange('addChannel', 'listChannels', 'listFeeds', 'listSchedules'),
    useChange('changeChannel', 'listChannels', 'listFeeds', 'listSchedules'),
  ];
  const wanted = channel?.events ?? [...TROUBLE_TYPES, 'summary.daily'];
  const [team, setTeam] = useState(channel?.team ?? null);
  const [wantsTrouble, setWantsTrouble] = useState(TROUBLE_TYPES.some((one) => wanted.includes(one)));
  const confirmation = useConfirmation();
  const isOnlyTroubleChannel = !channels.some(
    (other) =>
      other.id !== channel?.id && other.team === team && other.events.some((one) => TROUBLE_TYPES.includes(one)),
  );
  const stored = channel?.type === type ? { ...channel.mail } : {};
  const specs = specsFor(type, channel?.type === type);

  const topics = TOPICS.filter(([, types]) => type === 'webhook' || !types.includes('file.saved'));

  function settingsOf(values: Values): ChannelChanges {
    // A finer choice that was made through the API stays.
    const chosen = (types: AlertType[], own = types.filter((one) => wanted.includes(one))): AlertType[] =>
      own.length > 0 ? own : types;
    const events = TOPICS.flatMap(([label, types]) => (values(label) ? chosen(types) : []));
    const emptied = channel &&
      type === 'email' && {
        ...(!values('port') && { port: null }),
        ...(!values('username') && { username: null, password: values('password') || null }),
      };
    return { name: values('name'), team: teamIn(values), type, events, ...readSpecs(specs, values), ...emptied };
  }

  async function save(values: Values, { initial }: Submission): Promise<unknown> {
    if (!channel) return adding.mutateAsync({ body: settingsOf(values) as ChannelSettingsInput });
    const meant = values('password') ? ['host', 'port', 'username'] : [];
    const body = await merge({ ...settingsOf(initial), type: channel.type }, settingsOf(values), meant);
    return confirmation.send((query) => changing.mutateAsync({ id: channel.id, body, query }));
  }

  return (
    <FormDialog
      title={channel ? `Change ${channel.name}` : 'New channel'}
      submitLabel={confirmation.isAsking ? 'Save anyway' : 'Save'}
      onClose={onClose}
      onSubmit={save}
      onEdit={(values) => {
        confirmation.reset();
        setTeam(teamIn(values));
        setWantsTrouble(Boolean(values(TROUBLE)));
      }}
    >
      <div className="columns">
        <TextField name="name" label="Name" defaultValue={channel?.name} required />
        <SelectField
          label="Type"
          options={Object.entries(CHANNEL_NAMES)}
          value={type}
          onChange={({ target }) => setType(target.value as Channel['type'])}
        />
      </div>
      <TeamField team={channel?.team} />
      <SpecFields key={type} specs={specs} stored={stored} />
      {topics.map(([label, types]) => (
        <Checkbox key={label} name={label} label={label} defaultChecked={types.some((one) => wanted.includes(one))} />
      ))}
      {channel?.inherited ? (
        <Notice tone="idle">
          This channel came from a removed user, and may still reach that user. It receives only the alarms of what was
          handed over with it. If you select a topic or change the address, it can receive all other alerts too.
        </Notice>
      ) : (
        !wantsTrouble &&
        isOnlyTroubleChannel && (
          <Notice tone="idle">
            No other channel receives problem alerts, so alarms may still be sent to this channel.
          </Notice>
        )
      )}
    </FormDialog>
  );
}

import {
  type AlertType,
  CHANNEL_TYPES,
  type Channel,
  type ChannelChanges,
  type ChannelSettingsInput,
  channelFieldsOf,
  type FormField,
  TROUBLE_TYPES,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useChange } from '../../api/hooks.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, SelectField, TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import { FormFields, readFields } from '../../ui/FormFields.tsx';
import type { Values } from '../../ui/form-values.ts';
import { Notice } from '../../ui/Notice.tsx';
import { TeamField, teamIn } from '../../ui/Team.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { useConfirmation } from './use-confirmation.ts';

const TROUBLE = 'Trouble: failures, missing feeds and their recovery';
const TOPICS: [label: string, types: AlertType[]][] = [
  [TROUBLE, TROUBLE_TYPES],
  ['The daily summary', ['summary.daily']],
  ['Finished background downloads', ['transfer.done']],
  ['An event for each saved file, for a script', ['file.saved']],
];

/** The API returns no settings except those of e-mail, and no secrets. Such a field stays as it is if it is left empty. */
function fieldsFor(type: Channel['type'], isStored: boolean): FormField[] {
  return channelFieldsOf(type).map((field) =>
    isStored && (type !== 'email' || field.kind === 'secret')
      ? { ...field, required: false, placeholder: 'Unchanged' }
      : field,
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
  const fields = fieldsFor(type, channel?.type === type);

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
    return { name: values('name'), team: teamIn(values), type, events, ...readFields(fields, values), ...emptied };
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
          options={Object.entries(CHANNEL_TYPES).map(([value, { title }]) => [value, title])}
          value={type}
          onChange={({ target }) => setType(target.value as Channel['type'])}
        />
      </div>
      <TeamField team={channel?.team} />
      <FormFields key={type} fields={fields} stored={stored} />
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

import {
  type AlertType,
  CHANNEL_TYPES,
  type Channel,
  type ChannelChanges,
  type ChannelSettingsInput,
  channelFieldsOf,
  type FormField,
  PROBLEM_ALERT_TYPES,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation } from '../../api/hooks.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, SelectField, TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import { FormFields, readFields } from '../../ui/FormFields.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { Notice } from '../../ui/Notice.tsx';
import { confirmTeamChange, readTeam, TeamField } from '../../ui/Team.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { useConfirmation } from './use-confirmation.ts';

const PROBLEMS_TOPIC = 'Problems: failed transfers, missing files and recoveries';
const TOPICS: [label: string, types: AlertType[]][] = [
  [PROBLEMS_TOPIC, PROBLEM_ALERT_TYPES],
  ['Daily summary', ['summary.daily']],
  ['Finished background downloads', ['transfer.done']],
  ['One event for each saved file (for scripts)', ['file.saved']],
];

/** The API returns no settings except those of e-mail, and no secrets. Such a field stays as it is if it is left empty. */
function fieldsFor(type: Channel['type'], isStored: boolean): FormField[] {
  return channelFieldsOf(type).map((field) =>
    isStored && (type !== 'email' || field.kind === 'secret')
      ? { ...field, required: false, placeholder: 'Unchanged', isRemovable: !field.required && type !== 'email' }
      : field,
  );
}

function flattenMailSettings(channel: Channel): Channel {
  return { ...channel, ...channel.mail };
}

interface Props {
  channel: Channel | null;
  /** All channels that the user can see. */
  channels: Channel[];
  onClose(): void;
}

export function ChannelDialog({ channel, channels, onClose }: Props): ReactNode {
  const { merge } = useEdit(channel && flattenMailSettings(channel), () =>
    api.call('getChannel', { id: channel?.id ?? '' }).then(flattenMailSettings),
  );
  const [type, setType] = useState<Channel['type']>(channel?.type ?? 'email');
  const [adding, changing] = [
    useApiMutation('addChannel', 'listChannels', 'listFeeds', 'listSchedules'),
    useApiMutation('changeChannel', 'listChannels', 'listFeeds', 'listSchedules'),
  ];
  const subscribedTypes = channel?.events ?? [...PROBLEM_ALERT_TYPES, 'summary.daily'];
  const [team, setTeam] = useState(channel?.team ?? null);
  const [receivesProblems, setReceivesProblems] = useState(
    PROBLEM_ALERT_TYPES.some((alertType) => subscribedTypes.includes(alertType)),
  );
  const confirmation = useConfirmation();
  const isOnlyProblemChannel = !channels.some(
    (other) =>
      other.id !== channel?.id &&
      other.team === team &&
      other.events.some((alertType) => PROBLEM_ALERT_TYPES.includes(alertType)),
  );
  const stored = channel?.type === type ? { ...channel.mail } : {};
  const fields = fieldsFor(type, channel?.type === type);

  const topics = TOPICS.filter(([, types]) => type === 'webhook' || !types.includes('file.saved'));

  function settingsOf(values: FormValues): ChannelChanges {
    // Keep a subset of a topic's alert types if the subset was selected through the API.
    const typesToSave = (
      types: AlertType[],
      subscribedSubset = types.filter((alertType) => subscribedTypes.includes(alertType)),
    ): AlertType[] => (subscribedSubset.length > 0 ? subscribedSubset : types);
    const events = TOPICS.flatMap(([label, types]) => (values(label) ? typesToSave(types) : []));
    const clearedFields = channel &&
      type === 'email' && {
        ...(!values('port') && { port: null }),
        ...(!values('username') && { username: null, password: values('password') || null }),
      };
    return {
      name: values('name'),
      team: readTeam(values),
      type,
      events,
      ...readFields(fields, values),
      ...clearedFields,
    };
  }

  async function save(values: FormValues, { initial }: Submission): Promise<unknown> {
    if (!channel) return adding.mutateAsync({ body: settingsOf(values) as ChannelSettingsInput });
    const explicitFields = values('password') ? ['host', 'port', 'username'] : [];
    const body = await merge({ ...settingsOf(initial), type: channel.type }, settingsOf(values), explicitFields);
    return confirmation.send((query) => changing.mutateAsync({ id: channel.id, body, query }));
  }

  return (
    <FormDialog
      title={channel ? `Edit ${channel.name}` : 'New channel'}
      submitLabel={confirmation.needsConfirmation ? 'Save anyway' : 'Save'}
      onClose={onClose}
      onSubmit={save}
      confirm={confirmTeamChange}
      onEdit={(values) => {
        confirmation.reset();
        setTeam(readTeam(values));
        setReceivesProblems(Boolean(values(PROBLEMS_TOPIC)));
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
      <fieldset className="field">
        <legend>Send to this channel</legend>
        {topics.map(([label, types]) => (
          <Checkbox
            key={label}
            name={label}
            label={label}
            defaultChecked={types.some((alertType) => subscribedTypes.includes(alertType))}
          />
        ))}
      </fieldset>
      {channel?.inherited ? (
        <Notice tone="idle">
          This channel belonged to a removed user, and may still reach that user. It receives only the alerts of the
          items that were handed over with it. If you select a type of alert or change the address, the channel can
          receive all other alerts too.
        </Notice>
      ) : (
        !receivesProblems &&
        isOnlyProblemChannel && (
          <Notice tone="idle">
            No other channel receives problem alerts, so Towline may still send them to this channel.
          </Notice>
        )
      )}
    </FormDialog>
  );
}

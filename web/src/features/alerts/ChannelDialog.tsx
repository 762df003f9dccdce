import { type AlertType, type Channel, type ChannelSettingsInput, TROUBLE_TYPES } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { useChange } from '../../api/hooks.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, SelectField, TextField } from '../../ui/Field.tsx';
import type { Values } from '../../ui/Form.tsx';
import { type FieldSpec, readSpecs, SpecFields } from '../../ui/SpecFields.tsx';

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
    { name: 'secret', label: 'Signing secret', kind: 'secret', hint: 'With one, each request is signed.' },
  ],
  ntfy: [
    { name: 'url', label: "The topic's address", required: true, placeholder: 'https://ntfy.sh/my-topic' },
    { name: 'token', label: 'Access token', kind: 'secret' },
  ],
  slack: [{ name: 'url', label: "The incoming webhook's address", required: true }],
};

const TOPICS: [label: string, types: AlertType[]][] = [
  ['Trouble: failures, missing feeds and their recovery', TROUBLE_TYPES],
  ['The daily summary', ['summary.daily']],
  ['Finished background downloads', ['transfer.done']],
];

/** A channel's address is a secret and cannot be shown, so left empty it stays as it is. */
function specsFor(type: Channel['type'], isStored: boolean): FieldSpec[] {
  return FIELDS[type].map((spec) =>
    isStored && spec.name === 'url' ? { ...spec, required: false, placeholder: 'Unchanged' } : spec,
  );
}

export function ChannelDialog({ channel, onClose }: { channel: Channel | null; onClose(): void }): ReactNode {
  const [type, setType] = useState<Channel['type']>(channel?.type ?? 'email');
  const [adding, changing] = [
    useChange('addChannel', 'listChannels'),
    useChange('changeChannel', 'listChannels', 'listFeeds'),
  ];
  const wanted = channel?.events ?? [...TROUBLE_TYPES, 'summary.daily'];
  const stored = channel?.type === type ? { id: channel.id, ...channel.mail } : {};
  const specs = specsFor(type, 'id' in stored);

  function save(values: Values): Promise<unknown> {
    // A finer choice that was made through the API stays.
    const chosen = (types: AlertType[], own = types.filter((one) => wanted.includes(one))): AlertType[] =>
      own.length > 0 ? own : types;
    const events = TOPICS.flatMap(([label, types]) => (values(label) ? chosen(types) : []));
    const body = { name: values('name'), type, events, ...readSpecs(specs, values) };
    if (!channel) return adding.mutateAsync({ body: body as ChannelSettingsInput });
    const emptied = type === 'email' && {
      ...(!values('port') && { port: null }),
      ...(!values('username') && { username: null, password: null }),
    };
    return changing.mutateAsync({ id: channel.id, body: { ...body, ...emptied } });
  }

  return (
    <FormDialog
      title={channel ? `Change ${channel.name}` : 'New channel'}
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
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
      <SpecFields key={type} specs={specs} stored={stored} />
      {TOPICS.map(([label, types]) => (
        <Checkbox key={label} name={label} label={label} defaultChecked={types.some((one) => wanted.includes(one))} />
      ))}
    </FormDialog>
  );
}

import {
  type Channel,
  type ChannelChanges,
  type ChannelSettings,
  channelFieldsOf,
  channelSettingsSchema,
  invalidField,
  parseInput,
} from '@towline/shared';

/** Identifies the server and account to which the channel's token or password is sent. */
function credentialTargetOf(settings: ChannelSettings): string {
  return settings.type === 'email'
    ? `${settings.host} ${settings.port} ${settings.username}`
    : new URL(settings.url).origin;
}

/**
 * Whether a change sends the channel's messages to another address, where other people may read them. `before` is null
 * if the stored settings cannot be read.
 */
export function hasAddressChanged(before: ChannelSettings | null, after: ChannelSettings): boolean {
  const addressOf = (settings: ChannelSettings): string =>
    settings.type === 'email' ? `${settings.host} ${settings.to.join()}` : settings.url;
  return !before || addressOf(before) !== addressOf(after);
}

/** The part of the channel's address that is safe to display. */
export function displayAddressOf(settings: ChannelSettings): string {
  return settings.type === 'email' ? settings.to.join(', ') : new URL(settings.url).host;
}

export function mailSettingsOf(settings: ChannelSettings | null): Channel['mail'] {
  if (settings?.type !== 'email') return null;
  const { host, port, username = null, from, to } = settings;
  return { host, port, username, from, to };
}

/**
 * Applies changes to a channel's stored settings. An omitted field keeps its value, and null clears the field. If the
 * server or account changes, the token or password must be entered again. Otherwise a user could obtain the secret by
 * changing the address. `stored` is null if the stored settings cannot be read.
 */
export function applyChannelChanges(
  stored: ChannelSettings | null,
  channel: Pick<Channel, 'name' | 'type'>,
  changes: ChannelChanges,
): ChannelSettings {
  const type = changes.type ?? channel.type;
  const fields: ChannelChanges = {
    ...(stored?.type === type && stored),
    ...changes,
    name: changes.name ?? channel.name,
    type,
  };
  // A stored password is removed together with its user name.
  if (type === 'email' && !fields.username && changes.password === undefined) fields.password = null;
  const settings = parseInput(
    channelSettingsSchema,
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)),
  );
  const kept = channelFieldsOf(type).find(
    ({ name, role }) => role === 'secret' && fields[name] && changes[name] === undefined,
  );
  if (kept && stored && credentialTargetOf(stored) !== credentialTargetOf(settings))
    throw invalidField(kept.name, `Enter the ${kept.name} again, because the server or account has changed.`);
  return settings;
}

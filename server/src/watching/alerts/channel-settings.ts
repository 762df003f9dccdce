import {
  type Channel,
  type ChannelChanges,
  type ChannelSettings,
  channelFieldsOf,
  channelSettingsSchema,
  invalidField,
  parseInput,
} from '@towline/shared';

/** The server and account that its token or password is sent to. */
function recipientOf(settings: ChannelSettings): string {
  return settings.type === 'email'
    ? `${settings.host} ${settings.port} ${settings.username}`
    : new URL(settings.url).origin;
}

/** Whether other people may read its messages after a change. `before` is null if it cannot be read. */
export function isRedirected(before: ChannelSettings | null, after: ChannelSettings): boolean {
  const addressOf = (settings: ChannelSettings): string =>
    settings.type === 'email' ? `${settings.host} ${settings.to.join()}` : settings.url;
  return !before || addressOf(before) !== addressOf(after);
}

/** What can be shown of its address. */
export function targetOf(settings: ChannelSettings): string {
  return settings.type === 'email' ? settings.to.join(', ') : new URL(settings.url).host;
}

export function mailOf(settings: ChannelSettings | null): Channel['mail'] {
  if (settings?.type !== 'email') return null;
  const { host, port, username = null, from, to } = settings;
  return { host, port, username, from, to };
}

/**
 * A field that is left out stays, and null empties it. A token or password must be given again for another server or
 * account, or changing the address would be a way to read it. `stored` is null if it cannot be read.
 */
export function changedSettings(
  stored: ChannelSettings | null,
  own: Pick<Channel, 'name' | 'type'>,
  changes: ChannelChanges,
): ChannelSettings {
  const type = changes.type ?? own.type;
  const fields: ChannelChanges = {
    ...(stored?.type === type && stored),
    ...changes,
    name: changes.name ?? own.name,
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
  if (kept && stored && recipientOf(stored) !== recipientOf(settings))
    throw invalidField(kept.name, `For another server or account, give the ${kept.name} again.`);
  return settings;
}

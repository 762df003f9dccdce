// Who a user expects to hear an alarm. It knows nothing of how Towline works.
//
// An owner is a user or `TEAM`. A thing has the channels that were `chosen` for it, and the `former` channels that its
// owner has moved to the team. It `reliesOn` a former channel that was its only one. A channel of a removed user
// `cameWith` some things, and is sure to have `served` some of those.

export const TEAM = { name: 'ops' };

export const mayUseTeam = (user) => ['operator', 'manager'].includes(user.role);

/** If any channel is available, the thing's alarm must be heard. */
export function isAvailable(channel, thing) {
  if (channel.owner === thing.owner) return !channel.cameWith || channel.served.has(thing);
  return channel.owner === TEAM && thing.reliesOn === channel && mayUseTeam(thing.owner);
}

/** Whoever reads this channel may see the thing, or the thing's owner has chosen to tell them. */
export function mayHear(channel, thing, channels) {
  const isChosen = thing.chosen.has(channel);
  // A removed user may still read their channel.
  if (channel.cameWith && !channel.cameWith.has(thing) && !channel.wasEdited && !isChosen) return false;
  if (channel.owner === thing.owner) return true;
  if (thing.owner === TEAM) return Boolean(channel.owner.role);
  const hasOwn = channels.some((other) => other.owner === thing.owner && !other.cameWith);
  return channel.owner === TEAM && mayUseTeam(thing.owner) && (isChosen || (thing.former.has(channel) && !hasOwn));
}

/** An alarm that a team has heard may be ended there, although a member has since made the thing their own. */
export function mayHearEnd(channel, thing) {
  return thing.heardBy.has(channel) && channel.owner === TEAM && mayUseTeam(thing.owner);
}

// Who a user expects to hear an alarm. It knows nothing of how Towline works.
//
// An owner is a user or `TEAM`. A thing has the channels that were `chosen` for it. A channel of a removed user
// `cameWith` some things, and is sure to have `served` some of those.

export const TEAM = { name: 'ops' };

const mayUseTeam = (user) => ['operator', 'manager'].includes(user.role);

/** If any channel is available, the thing's alarm must be heard. */
export function isAvailable(channel, thing) {
  return channel.owner === thing.owner && (!channel.cameWith || channel.served.has(thing));
}

/** Whoever reads this channel may see the thing, or the thing's owner has chosen to tell them. */
export function mayHear(channel, thing) {
  const isChosen = thing.chosen.has(channel);
  // A removed user may still read their channel.
  if (channel.cameWith && !channel.cameWith.has(thing) && !channel.wasEdited && !isChosen) return false;
  if (channel.owner === thing.owner) return true;
  if (thing.owner === TEAM) return Boolean(channel.owner.role);
  return channel.owner === TEAM && mayUseTeam(thing.owner) && isChosen;
}

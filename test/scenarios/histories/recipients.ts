// Models which channels a user expects to receive an alarm, independently of Towline's implementation.
// An owner is a user or `TEAM`. `thing.chosen` has the channels that were selected for a feed or schedule. For a
// removed user's channel, `cameWith` has the things that were handed over with it, and `served` has the subset that the
// channel is certain to have served.

export const TEAM = { name: 'ops' };

const mayUseTeam = (user) => ['operator', 'manager'].includes(user.role);

/** If any channel is available, the thing's alarm must reach a channel. */
export function isAvailable(channel, thing) {
  return channel.owner === thing.owner && (!channel.cameWith || channel.served.has(thing));
}

/** True if this channel's readers may see the thing, or if the thing's owner has chosen to notify them. */
export function mayReceive(channel, thing) {
  const isChosen = thing.chosen.has(channel);
  // A removed user may still read their channel.
  if (channel.cameWith && !channel.cameWith.has(thing) && !channel.wasEdited && !isChosen) return false;
  if (channel.owner === thing.owner) return true;
  if (thing.owner === TEAM) return Boolean(channel.owner.role);
  return channel.owner === TEAM && mayUseTeam(thing.owner) && isChosen;
}

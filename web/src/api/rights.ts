// The signed-in user's permissions. The page uses them to hide actions that the server would refuse.
import { hasRole, type Membership, referenceTo, type TeamRole, type Transfer } from '@towline/shared';
import { useSession } from './session.ts';

/** Connections, channels, feeds and schedules have a `team` name. Transfers and groups have an `ownerId`. */
type OwnedResource = { team: string | null } | { ownerId: string };

interface Rights {
  teams: Membership[];
  teamOf(resource: OwnedResource): Membership | undefined;
  may(role: TeamRole, resource: OwnedResource): boolean;
  /**
   * Returns the destination of a transfer or group as the reference to use in requests, which is `TEAM/NAME` if a team
   * owns it.
   */
  destinationOf(transfer: { ownerId: string; destination: string | null }): string | null;
}

export function useRights(): Rights {
  const user = useSession()?.user;
  const teams = user?.teams ?? [];
  const teamOf: Rights['teamOf'] = (resource) =>
    teams.find(({ id, name }) => ('team' in resource ? name === resource.team : id === resource.ownerId));
  const isOwn = (resource: OwnedResource): boolean =>
    'team' in resource ? resource.team === null : resource.ownerId === user?.id;
  return {
    teams,
    teamOf,
    may: (role, resource) => isOwn(resource) || hasRole(teamOf(resource)?.role, role),
    destinationOf: (transfer) =>
      transfer.destination && referenceTo({ name: transfer.destination, team: teamOf(transfer)?.name }),
  };
}

/** Whether the transfer's link is fetched with this user's saved logins. */
export function useIsSender({ sentBy, ownerId }: Transfer): boolean {
  const user = useSession()?.user;
  return sentBy ? sentBy === user?.name : ownerId === user?.id;
}

/**
 * Whether the user may change the transfer's link. The link is fetched with its sender's login, so only the sender may
 * change it. Without `sentBy`, the user must own the transfer or be a manager of its team.
 */
export function useMayChangeLink(transfer: Transfer): boolean {
  const [user, { may }] = [useSession()?.user, useRights()];
  return transfer.sentBy ? transfer.sentBy === user?.name && may('operator', transfer) : may('manager', transfer);
}

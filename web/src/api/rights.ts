// The signed-in user's permissions. The page uses them to hide actions that the server would refuse.
import { type Group, hasRole, type Membership, referenceTo, type TeamRole, type Transfer } from '@towline/shared';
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

/** Whether this user sent the transfer or group. Links are fetched with the sender's saved logins. */
export function useIsSender(row: Transfer | Group): boolean {
  const user = useSession()?.user;
  if ('senderId' in row) return row.senderId === user?.id;
  return row.sentBy ? row.sentBy === user?.name : row.ownerId === user?.id;
}

/**
 * Whether the user may change the transfer's link. The link is fetched with its sender's login, so only the sender may
 * change it. Without `sentBy`, the user must own the transfer or be a manager of its team.
 */
export function useMayChangeLink(transfer: Transfer): boolean {
  const [isSender, { may }] = [useIsSender(transfer), useRights()];
  return transfer.sentBy ? isSender && may('operator', transfer) : may('manager', transfer);
}

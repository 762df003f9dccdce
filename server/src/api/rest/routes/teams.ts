import type { teamEndpoints } from '@towline/shared';
import type { Services } from '../../services.ts';
import type { RoutesFor } from '../route.ts';

export function teamRoutes({ teams, auditTrail }: Services): RoutesFor<typeof teamEndpoints> {
  return {
    listTeams: async ({ user }) => ({ items: await teams.all(user) }),
    addTeam: ({ user, body }) => teams.add(user, body),
    getTeam: ({ user, id }) => teams.withId(user, id),
    changeTeam: ({ user, id, body }) => teams.change(user, id, body),
    removeTeam: ({ user, id }) => teams.remove(user, id),
    listNonMembers: async ({ user, id }) => ({ items: await teams.nonMembers(user, id) }),
    setMember: ({ user, id, userName, body }) => teams.setRole(user, id, userName, body.role),
    removeMember: ({ user, id, userName }) => teams.setRole(user, id, userName, null),
    listAudit: ({ user, query }) => auditTrail.page(user, query),
  };
}

import { z } from 'zod';
import { auditPageSchema, auditQuerySchema } from '../audit.ts';
import { teamGroupsSchema, teamNameSchema, teamRoleSchema, teamSchema } from '../team.ts';
import type { Endpoint } from './endpoint.ts';

const teamSettingsSchema = z.strictObject({ name: teamNameSchema, groups: teamGroupsSchema.optional() });

export type TeamSettings = z.output<typeof teamSettingsSchema>;

export const teamEndpoints = {
  listTeams: {
    method: 'GET',
    path: '/teams',
    summary: 'List your teams. An admin sees all teams.',
    response: z.object({ items: z.array(teamSchema) }),
  },
  addTeam: {
    method: 'POST',
    path: '/teams',
    summary: 'Create a team.',
    access: 'admin',
    body: teamSettingsSchema.extend({
      joins: z.boolean().optional().describe("Make yourself the team's first manager."),
    }),
    response: teamSchema,
    status: 201,
  },
  getTeam: { method: 'GET', path: '/teams/:id', summary: 'Get a team and its members.', response: teamSchema },
  changeTeam: {
    method: 'PATCH',
    path: '/teams/:id',
    summary: 'Rename a team, or set which single sign-on groups grant its roles.',
    access: 'admin',
    body: teamSettingsSchema.partial(),
    response: teamSchema,
  },
  removeTeam: {
    method: 'DELETE',
    path: '/teams/:id',
    summary: 'Remove a team and its history. The team must have no connections, channels, expected files or schedules.',
    access: 'admin',
  },
  listNonMembers: {
    method: 'GET',
    path: '/teams/:id/non-members',
    summary: "List the users who can be added to a team. Only for the team's managers and for admins.",
    response: z.object({ items: z.array(z.object({ name: z.string() })) }),
  },
  setMember: {
    method: 'PUT',
    path: '/teams/:id/members/:userName',
    summary: "Add a member, or change a member's role. Only for the team's managers and for admins.",
    body: z.strictObject({ role: teamRoleSchema }),
    response: teamSchema,
  },
  removeMember: {
    method: 'DELETE',
    path: '/teams/:id/members/:userName',
    summary: "Remove a member. This stops the member's transfers to and from the team's connections.",
  },
  listAudit: {
    method: 'GET',
    path: '/audit',
    summary:
      'List the audit trail, newest first. An admin sees all entries, and a manager sees the entries of their teams.',
    query: auditQuerySchema,
    response: auditPageSchema,
  },
} as const satisfies Record<string, Endpoint>;

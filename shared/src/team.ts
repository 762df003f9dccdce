import { z } from 'zod';
import { labelSchema } from './label.ts';

/** Each role has all the rights of the roles before it. */
export const teamRoleSchema = z.enum(
  ['viewer', 'operator', 'manager'],
  'The role must be viewer, operator or manager.',
);
export type TeamRole = z.infer<typeof teamRoleSchema>;

export function hasRole(role: TeamRole | null | undefined, needed: TeamRole): boolean {
  return !!role && teamRoleSchema.options.indexOf(role) >= teamRoleSchema.options.indexOf(needed);
}

export const teamNameSchema = labelSchema.regex(/^[^/]*$/, 'A team name cannot contain "/".');

export const teamField = teamNameSchema
  .nullish()
  .describe(
    'The team that owns this item. When updating, omit this field to keep the owner, or send null to become the owner yourself.',
  );

/** Returns the name that refers to this connection or channel unambiguously, even if another one has the same name. */
export function referenceTo({ name, team }: { name: string; team?: string | null | undefined }): string {
  return team ? `${team}/${name}` : name;
}

export const membershipSchema = z.object({ id: z.string(), name: z.string(), role: teamRoleSchema });

export const teamGroupsSchema = z
  .partialRecord(teamRoleSchema, z.string().trim().max(255))
  .describe('The single sign-on group that grants each role.');

export const teamSchema = z.object({
  id: z.string(),
  name: z.string(),
  members: z.array(z.object({ name: z.string(), role: teamRoleSchema, byGroup: z.boolean() })),
  groups: teamGroupsSchema,
});

export type Membership = z.infer<typeof membershipSchema>;
export type TeamGroups = z.infer<typeof teamGroupsSchema>;
export type Team = z.infer<typeof teamSchema>;

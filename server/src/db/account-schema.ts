// The tables of accounts, teams and the audit trail. The conventions are those of schema.ts.
import type { AuditEntry, TeamRole, TokenScope } from '@towline/shared';
import type { Generated } from 'kysely';
import type { Flag } from './watch-schema.ts';

/** Whatever can own things: accounts, and teams, which have neither a password nor a home. */
interface UsersTable {
  id: string;
  is_team: Generated<Flag>;
  name: string;
  /** The name in lower case, since some disks would give `Ann` and `ann` one folder. A team's begins with `team:`. */
  name_key: string;
  /** Empty for none. */
  password_hash: string;
  admin: Flag;
  quota_bytes: number | null;
  /** Finished files: as last counted, plus those saved since. */
  used_bytes: Generated<number>;
  counted_at: Generated<number>;
  hears_of_done: Generated<Flag>;
  summarised_at: number | null;
  created_at: number;
}

/** Browser sessions, API tokens, and links that sign in once. */
interface CredentialsTable {
  id: string;
  secret_hash: string;
  kind: 'session' | 'token' | 'link';
  user_id: string;
  label: string;
  scope: Generated<TokenScope>;
  /** For a session: the origin of the page that signed in. */
  origin: string | null;
  created_at: number;
  last_used_at: number | null;
  expires_at: number | null;
}

interface MembershipsTable {
  user_id: string;
  team_id: string;
  role: TeamRole;
  /** By hand. Only what is above it follows the groups of the sign-on provider. */
  given_role: TeamRole | null;
  /** The `seq` of the team's last alert that this member has seen. */
  seen_until: Generated<number>;
}

/** It holds names and no foreign keys, since it outlasts what it tells of. */
interface AuditTable extends Omit<AuditEntry, 'id' | 'at'> {
  seq: Generated<number>;
  at: number;
  /** The id of the thing, which links its entries across renames. */
  subject_id: string | null;
  team_id: string | null;
  logged: Generated<Flag>;
}

export interface AccountSchema {
  users: UsersTable;
  credentials: CredentialsTable;
  memberships: MembershipsTable;
  /** The groups of the sign-on provider that give a team's roles. */
  team_groups: { team_id: string; role: TeamRole; name: string };
  /** The role that a user's groups `offered` at the last sign-on. `allowed` is lower, or null, after a demotion by hand. */
  group_roles: {
    user_id: string;
    team_id: string;
    offered: TeamRole;
    allowed: TeamRole | null;
    earlier: TeamRole | null;
  };
  /** Who an account is to a sign-on provider. `in_admin_group` is the provider's last answer, if it was asked. */
  identities: { issuer: string; subject: string; name: string; user_id: string; in_admin_group: Flag | null };
  audit: AuditTable;
}

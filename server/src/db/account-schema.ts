// The tables of accounts, teams and the audit trail. The conventions are those of schema.ts.
import type { AuditEntry, TeamRole, TokenScope } from '@towline/shared';
import type { Generated } from 'kysely';
import type { Flag } from './watch-schema.ts';

/** All owners: user accounts, and teams, which have neither a password nor a home. */
interface UsersTable {
  id: string;
  is_team: Generated<Flag>;
  name: string;
  /**
   * The name in lower case, because some file systems would give `Ann` and `ann` the same folder. A team's key starts
   * with `team:`.
   */
  name_key: string;
  /** Empty if the account has no password. */
  password_hash: string;
  admin: Flag;
  /** Set while the account's Nextcloud user may not use Towline. */
  suspended: Generated<Flag>;
  quota_bytes: number | null;
  /** The size of the user's finished files: the last count, plus the files saved since then. */
  used_bytes: Generated<number>;
  counted_at: Generated<number>;
  hears_of_done: Generated<Flag>;
  summarised_at: number | null;
  created_at: number;
}

/** Browser sessions, API tokens, single-use sign-in links, and the short-lived tokens of the dialog in Nextcloud. */
interface CredentialsTable {
  id: string;
  secret_hash: string;
  kind: 'session' | 'token' | 'link' | 'nextcloud';
  user_id: string;
  label: string;
  scope: Generated<TokenScope>;
  /** For a session or a Nextcloud token: the origin of the page that obtained it. */
  origin: string | null;
  created_at: number;
  last_used_at: number | null;
  expires_at: number | null;
}

interface MembershipsTable {
  user_id: string;
  team_id: string;
  role: TeamRole;
  /** The role that was assigned manually. Only a higher `role` depends on the sign-on provider's groups. */
  given_role: TeamRole | null;
  /** The `seq` of the team's last alert that this member has seen. */
  seen_until: Generated<number>;
  /** When this member last cleared the team's finished transfers from their own overview. */
  cleared_at: Generated<number>;
}

/** Stores names and has no foreign keys, because entries outlive their subjects. */
interface AuditTable extends Omit<AuditEntry, 'id' | 'at'> {
  seq: Generated<number>;
  at: number;
  /** The subject's id, which links its entries across renames. */
  subject_id: string | null;
  team_id: string | null;
  logged: Generated<Flag>;
}

/** The accounts that are linked to a Nextcloud user. */
interface NextcloudUsersTable {
  user_id: string;
  /** The user's id in Nextcloud. */
  uid: string;
  /** The random key that the Nextcloud app stores for the user. */
  user_key: string;
  /** The connection to which the dialog's downloads go. */
  connection_id: string | null;
  /** The address that Towline gave to that connection. If the connection has another address, the user has edited it. */
  files_url: string | null;
}

export interface AccountSchema {
  users: UsersTable;
  credentials: CredentialsTable;
  memberships: MembershipsTable;
  /** The sign-on provider's groups that grant a team's roles. */
  team_groups: { team_id: string; role: TeamRole; name: string };
  /**
   * `offered` is the role that the user's groups granted at the last sign-on. `allowed` is lower, or null, after a
   * manual demotion.
   */
  group_roles: {
    user_id: string;
    team_id: string;
    offered: TeamRole;
    allowed: TeamRole | null;
    earlier: TeamRole | null;
  };
  /**
   * An account's identity at a sign-on provider. `in_admin_group` is the provider's last answer, or null if it has not
   * been checked.
   */
  identities: { issuer: string; subject: string; name: string; user_id: string; in_admin_group: Flag | null };
  /** The Nextcloud whose users can use Towline. The table has at most one row. */
  nextcloud: { id: string; url: string; group_id: string; secrets: string };
  nextcloud_users: NextcloudUsersTable;
  used_tickets: { id: string; expires_at: number };
  audit: AuditTable;
}

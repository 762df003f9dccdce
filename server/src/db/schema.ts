// Times are milliseconds since the epoch, flags are 0 or 1, and structures are JSON text.

import type {
  CancelReason,
  Delivery,
  Failure,
  HistoryEvent,
  IfExists,
  TransferMode,
  TransferStatus,
} from '@towline/shared';
import type { Generated, GeneratedAlways, Selectable } from 'kysely';
import type { StepName } from '../model/job.ts';
import type { Location } from '../model/location.ts';
import type { Hold, Outdated } from '../model/transition.ts';
import type { AccountSchema } from './account-schema.ts';
import type { LocalSchema } from './local-schema.ts';
import type { ScheduleSchema } from './schedule-schema.ts';
import type { Flag, WatchSchema } from './watch-schema.ts';

interface TransfersTable {
  seq: Generated<number>;
  id: string;
  /** The owner of the transfer's destination. */
  owner_id: string;
  /**
   * The user who submitted the transfer, or the owner of the schedule or feed that did. The transfer uses the sender's
   * rights, saved logins and keys.
   */
  sender_id: string;
  /** The original sender, who scopes the idempotency key. For a file from a listing, this is the group's id. */
  asker_id: string;
  /** The sender's name, if the sender is not the owner. */
  sent_by: string | null;
  idempotency_key: string | null;
  revision: Generated<number>;
  group_id: string | null;

  /** `link`, `upload`, or the kind of location that holds the source file. */
  source_kind: 'link' | 'upload' | Location['kind'];
  /** The link. For other sources, a URL that is only for display. */
  url: string;
  /** A link's scheme, host and port. Empty for other sources. */
  site: string;
  /** For a file source: the id of its location, and its path in that location. */
  source_id: string | null;
  source_path: string | null;
  secrets: string | null;
  allow_web_page: Flag;
  destination_kind: Location['kind'];
  /** Not a foreign key, because the history outlives a connection. */
  destination_id: string;
  /** The connection's name, only for display. */
  destination: string | null;
  if_exists: IfExists;
  business_key: string | null;
  resend: Flag;
  folder: string;
  requested_name: string | null;
  checksums: string | null;
  /** For a scheduled link: how long to poll for a file that does not exist yet. */
  poll_until: string | null;
  /** `JobOptions`, or null if there are none. */
  options: string | null;
  /** The size from the listing, which may be rounded. */
  listed_bytes: number | null;
  /** What requested the transfer. Null if a user did. */
  ordered_by: 'schedule' | 'feed' | null;
  /**
   * Set if the requesting schedule or feed has since been changed or has withdrawn its request. The transfer stops
   * until it is revised or cancelled.
   */
  outdated: Outdated | null;

  mode: TransferMode;
  status: TransferStatus;
  hold: Hold | null;
  /** Lower ranks run first. `seq` breaks ties. */
  rank: Generated<number>;
  /**
   * The transfer is not claimed before this time. Once the time has passed, a claim sets it to 0, which puts the row in
   * its lane.
   */
  due_at: number;
  /** The cancel flag. On a running transfer, it signals the worker to stop. */
  cancel_reason: CancelReason | null;
  claim_token: string | null;
  claim_expires_at: number | null;
  attempts: Generated<number>;
  retries: Generated<number>;
  furthest_bytes: Generated<number>;
  checkpoint: string | null;
  /**
   * Derived from the checkpoint and the commit, and written together with them. A done transfer keeps its last step.
   */
  step: Generated<StepName>;
  commit_intent: string | null;
  /**
   * Where the next step needs a slot: `site ORIGIN`, `from CONNECTION`, `to CONNECTION`, `download small CONNECTION`,
   * `download large CONNECTION`, or `own` if it needs none.
   */
  lane: GeneratedAlways<string>;
  /** The bytes that a running download may fill, or that a stopped download keeps. */
  reserved_bytes: Generated<number>;
  /** Set if the reserved bytes are staged in a server folder, where they count towards no quota. */
  staged_outside: Generated<Flag>;

  name: string;
  bytes: Generated<number>;
  total_bytes: number | null;
  /**
   * Where the file was saved or delivered. `path`, `folder` and `name` keep their original values, because feeds that
   * count the file rely on them.
   */
  path: string | null;
  /** The file's current path, if it has been renamed or moved in Towline. */
  moved_to: string | null;
  /** The stamp that the file had when it was last known to match `sha256`. */
  file_stamp: string | null;
  /** Set if the file was deleted in Towline, or was found to have different content. */
  file_gone: Generated<Flag>;
  /**
   * Set when done: the key by which a later transfer with the same request finds this row, and the version that the
   * source had.
   */
  fetch_key: string | null;
  file_version: string | null;
  /** The URL of the delivered file in the remote server's web interface. */
  web_url: string | null;
  sha256: string | null;
  delivery: Delivery | null;
  verified: Generated<Flag>;
  /** Null until the transfer is done, and for transfers that were done before this column existed. */
  length_confirmed: Flag | null;
  speeds: string | null;
  dismissed: Generated<Flag>;
  search_text: string;
  error: string | null;
  error_code: Failure['code'] | null;
  created_at: number;
  ended_at: number | null;
}

/** The totals of a group's transfers. Every transaction that changes one of the transfers updates them. */
export interface GroupCounts {
  total: number;
  done: number;
  skipped: number;
  failed: number;
  cancelled: number;
  /** The number of transfers whose size is unknown. */
  unsized: number;
  /** The bytes of the transfers that are done or skipped. */
  bytes: number;
  total_bytes: number;
}

type GroupsTable = { [Count in keyof GroupCounts]: Generated<number> } & {
  id: string;
  /** `owner_id`, `sender_id` and `asker_id` have the same meaning as in `transfers`. */
  owner_id: string;
  sender_id: string;
  asker_id: string;
  idempotency_key: string | null;
  revision: Generated<number>;
  name: string;
  mode: TransferMode;
  /** Only for display: the destination and folder, if all files share them. The id is null for a home. */
  destination_id: string | null;
  folder: string;
  /** When the listing is due. It stays set while the listing is in progress. */
  list_at: number | null;
  list_tries: Generated<number>;
  /** How often the listing has been started since it last finished. Each of those starts was interrupted. */
  list_starts: Generated<number>;
  left_out_count: Generated<number>;
  is_scheduled: Generated<Flag>;
  /** The listing's error. */
  error: string | null;
  paused: Generated<Flag>;
  cancel_reason: CancelReason | null;
  /** The action that is being applied to the group's transfers in batches, and its progress. */
  action: string | null;
  /**
   * When to report failures if the group has not ended by then. Zero once they are reported, and null if there are no
   * new failures.
   */
  report_at: number | null;
  dismissed: Generated<Flag>;
  created_at: number;
  ended_at: number | null;
};

/** A fetched file that still has to be deleted from its connection, or moved to another folder there. */
interface SourceActionsTable {
  transfer_id: string;
  connection_id: string;
  /** The transfer's sender, whose rights are checked. */
  user_id: string;
  path: string;
  /** The file's stamp and hash at the time of the fetch. */
  stamp: string;
  sha256: string;
  /** The target folder. Null to delete the file. */
  move_to: string | null;
  tries: Generated<number>;
  due_at: Generated<number>;
}

interface HistoryTable {
  seq: Generated<number>;
  transfer_seq: number;
  at: number;
  type: HistoryEvent['type'];
  attempt: number;
  bytes: number;
  error: string | null;
  reason: string | null;
}

interface ConnectionsTable {
  id: string;
  owner_id: string;
  name: string;
  settings: string;
  secrets: string;
  max_at_once: number;
  /** The login failure that has put the connection on hold. */
  held: string | null;
  /** Why the last login failed. */
  problem: string | null;
  last_success_at: number | null;
}

interface LedgerTable {
  owner_id: string;
  /** The id of a connection, or of a former connection. */
  connection_id: string;
  business_key: string;
  transfer_id: string;
  path: string;
  sha256: string;
  delivered_at: number | null;
}

interface InstallationSchema {
  /** A single row. The state is `bound` once a data folder carries the installation's id. */
  installation: {
    id: string;
    state: 'new' | 'moving' | 'bound';
    /**
     * The time of the first start after the last restore. Work that was due before then may have been done after the
     * backup was taken.
     */
    restored_at: number | null;
    /** The time of the latest transfer event in the restored backup. */
    known_until: number | null;
    /**
     * Counts the starts and stops of servers. The data folder has the same count, unless the database has been reverted
     * to an older state.
     */
    generation: number;
    /** A value encrypted with the secret key. Null until a server has recorded its key. */
    key_check: string | null;
    /** PostgreSQL only: see postgres/copy-mark.ts. */
    witness: string | null;
  };
}

export interface Schema extends InstallationSchema, AccountSchema, LocalSchema, ScheduleSchema, WatchSchema {
  connections: ConnectionsTable;
  ledger: LedgerTable;
  /** Saved logins for sites. The name is the site's origin. */
  logins: { id: string; owner_id: string; name: string; username: string; secrets: string };
  /**
   * Removed connections. Their ledger keys apply to the successor (`heir_id`), which is the next connection with the
   * same name.
   */
  former_connections: { id: string; owner_id: string; name: string; heir_id: string | null };
  /**
   * A single row: approximately the latest time that the clock has shown, the intervals that it skipped, and whether it
   * is behind.
   */
  clock_mark: { at: number; jumps: string; is_behind: Flag };
  /**
   * Temporary files and open uploads on remote servers. A row with a `resume_key` is kept while its transfer could
   * resume from it.
   */
  leftovers: { connection_id: string; handle: string; transfer_id: string; resume_key: string | null };
  /** A user's default destination for downloads. A null `connection_id` means the user's home. */
  default_locations: { owner_id: string; connection_id: string | null; folder: string };
  transfers: TransfersTable;
  groups: GroupsTable;
  /** A group's listing request, kept until the listing is complete. The id is the group's id. */
  listings: { id: string; owner_id: string; name: string; request: string; secrets: string | null };
  /**
   * A group's `leftOut`, as JSON. It is kept out of `groups`, because that row is read whenever one of the group's
   * files changes.
   */
  left_out: { group_id: string; entries: string };
  source_actions: SourceActionsTable;
  history: HistoryTable;
  settings: { name: string; value: string };
  tallies: { owner_id: string; status: TransferStatus; dismissed: Flag; count: number };
  /** Locks for work that only one node may do at a time. */
  locks: { name: string; token: string; expires_at: number };
}

export type ConnectionRow = Selectable<ConnectionsTable>;
export type UserRow = Selectable<AccountSchema['users']>;
export type TransferRow = Selectable<TransfersTable>;

export type GroupRow = Selectable<GroupsTable>;
export type SourceActionRow = Selectable<SourceActionsTable>;

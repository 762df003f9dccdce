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
import type { StepName } from '../core/job.ts';
import type { Location } from '../core/location.ts';
import type { Hold, Outdated } from '../core/transition.ts';
import type { AccountSchema } from './account-schema.ts';
import type { LocalSchema } from './local-schema.ts';
import type { ScheduleSchema } from './schedule-schema.ts';
import type { Flag, WatchSchema } from './watch-schema.ts';

interface TransfersTable {
  seq: Generated<number>;
  id: string;
  /** The owner of its destination. */
  owner_id: string;
  /** The user who asked for it, or the owner of the schedule or feed that did. It has their rights, saved logins and keys. */
  sender_id: string;
  /** Its first sender, whose idempotency key it has. A listing's file has its group's. */
  asker_id: string;
  /** The sender's name, if that is not its owner. */
  sent_by: string | null;
  idempotency_key: string | null;
  revision: Generated<number>;
  group_id: string | null;

  /** The last two are kinds of location. */
  source_kind: 'link' | 'upload' | Location['kind'];
  /** A link. For another source, only how it is shown. */
  url: string;
  /** A link's scheme, host and port; otherwise empty. */
  site: string;
  /** Of a file: its location's id, and its path there. */
  source_id: string | null;
  source_path: string | null;
  secrets: string | null;
  allow_web_page: Flag;
  destination_kind: Location['kind'];
  /** No foreign key, since the history outlasts a connection. */
  destination_id: string;
  /** A connection's name, only to show. */
  destination: string | null;
  if_exists: IfExists;
  business_key: string | null;
  resend: Flag;
  folder: string;
  requested_name: string | null;
  checksums: string | null;
  /** For a scheduled link: how long to ask for a file that is not there yet. */
  poll_until: string | null;
  /** `JobOptions`, if it has any. */
  options: string | null;
  /** Its size as a listing gave it, which may be rounded. */
  listed_bytes: number | null;
  /** What asked for it, if not a user. */
  ordered_by: 'schedule' | 'feed' | null;
  /** What has become of that since. The transfer does nothing more until it has been revised, or cancelled. */
  outdated: Outdated | null;

  mode: TransferMode;
  status: TransferStatus;
  hold: Hold | null;
  /** Lower goes first; `seq` breaks ties. */
  rank: Generated<number>;
  /** Not claimed before this time. A claim that finds it passed sets it to 0, which puts the row in its lane. */
  due_at: number;
  /** The cancel flag. On a running transfer it asks the worker to stop. */
  cancel_reason: CancelReason | null;
  claim_token: string | null;
  claim_expires_at: number | null;
  attempts: Generated<number>;
  retries: Generated<number>;
  furthest_bytes: Generated<number>;
  checkpoint: string | null;
  /** Follows from the checkpoint and the commit, and is written with them. Once it is done, the last one. */
  step: Generated<StepName>;
  commit_intent: string | null;
  /** What its next step needs room on: `site ORIGIN`, `from CONNECTION`, `to CONNECTION`, or `own` for nothing. */
  lane: GeneratedAlways<string>;
  /** The bytes that a running download may fill, or that a stopped download keeps. */
  reserved_bytes: Generated<number>;
  /** Those bytes are staged in a server folder, so they count towards no quota. */
  staged_outside: Generated<Flag>;

  name: string;
  bytes: Generated<number>;
  total_bytes: number | null;
  /** Where it was saved or delivered. This, `folder` and `name` stay as they were then, for the feeds that count it. */
  path: string | null;
  /** Where its file is now, if that has been renamed or moved in Towline. */
  moved_to: string | null;
  /** The stamp that its file had when it was last known to have the SHA-256. */
  file_stamp: string | null;
  /** Its file was deleted in Towline, or found to have other content. */
  file_gone: Generated<Flag>;
  /** Once done: what a later transfer that asks for the same finds it by, and the version that its source had. */
  fetch_key: string | null;
  file_version: string | null;
  /** Where the far side's own pages show the delivered file. */
  web_url: string | null;
  sha256: string | null;
  delivery: Delivery | null;
  verified: Generated<Flag>;
  /** Null until it is done, and for what was done before this was recorded. */
  length_confirmed: Flag | null;
  speeds: string | null;
  dismissed: Generated<Flag>;
  search_text: string;
  error: string | null;
  error_code: Failure['code'] | null;
  created_at: number;
  ended_at: number | null;
}

/** What a group's transfers add up to. Each transaction that changes one of them keeps these up. */
export interface GroupCounts {
  total: number;
  done: number;
  skipped: number;
  failed: number;
  cancelled: number;
  /** Those whose size is not known. */
  unsized: number;
  /** Of those that are done or skipped. */
  bytes: number;
  total_bytes: number;
}

type GroupsTable = { [Count in keyof GroupCounts]: Generated<number> } & {
  id: string;
  /** As for a transfer. */
  owner_id: string;
  sender_id: string;
  asker_id: string;
  idempotency_key: string | null;
  revision: Generated<number>;
  name: string;
  mode: TransferMode;
  /** Only to show: where its files go, as far as they share that. Null for a home. */
  destination_id: string | null;
  folder: string;
  /** When its listing is due. It stays set while that is under way. */
  list_at: number | null;
  list_tries: Generated<number>;
  /** How often the listing has been started since it last came to an end. Each of those runs was interrupted. */
  list_starts: Generated<number>;
  left_out_count: Generated<number>;
  /** Of its listing. */
  error: string | null;
  paused: Generated<Flag>;
  cancel_reason: CancelReason | null;
  /** What is being done to its transfers, step by step, and how far that has come. */
  action: string | null;
  /** When its failures are reported if it has not ended by then. Zero once they have been, and null without new ones. */
  report_at: number | null;
  dismissed: Generated<Flag>;
  created_at: number;
  ended_at: number | null;
};

/** A fetched file that has yet to be deleted from its connection, or moved there. */
interface SourceActionsTable {
  transfer_id: string;
  connection_id: string;
  /** The transfer's sender, whose rights are checked. */
  user_id: string;
  path: string;
  /** Its state and content as it was fetched. */
  stamp: string;
  sha256: string;
  /** A folder. Null to delete it. */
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
  /** The refused login that holds it. */
  held: string | null;
  /** Why its last login failed. */
  problem: string | null;
  last_success_at: number | null;
}

interface LedgerTable {
  owner_id: string;
  /** Of a connection, or of a former one. */
  connection_id: string;
  business_key: string;
  transfer_id: string;
  path: string;
  sha256: string;
  delivered_at: number | null;
}

interface InstallationSchema {
  /** One row. It is `bound` once a data folder carries its id. */
  installation: {
    id: string;
    state: 'new' | 'moving' | 'bound';
    /** When it first started after its last restore. What was due before may have been done since the backup. */
    restored_at: number | null;
    /** The last thing that happened to a transfer, as far as that backup knew. */
    known_until: number | null;
    /** Counts the servers' starts and stops. The data folder has the same count, unless the database has gone back. */
    generation: number;
    /** A value sealed with the secret key. Null until a server has recorded its key. */
    key_check: string | null;
    /** PostgreSQL only: see postgres/copy-mark.ts. */
    witness: string | null;
  };
}

export interface Schema extends InstallationSchema, AccountSchema, LocalSchema, ScheduleSchema, WatchSchema {
  connections: ConnectionsTable;
  ledger: LedgerTable;
  /** Saved for sites. The name is the site's origin. */
  logins: { id: string; owner_id: string; name: string; username: string; secrets: string };
  /** Removed connections. Their keys in the ledger hold for the heir: the next connection to take the name. */
  former_connections: { id: string; owner_id: string; name: string; heir_id: string | null };
  /** One row: about the latest time that the clock has shown, the spans that it skipped, and whether it is behind. */
  clock_mark: { at: number; jumps: string; is_behind: Flag };
  /** Temporary files and open uploads on far sides. One with a `resume_key` stays while its transfer could go on from it. */
  leftovers: { connection_id: string; handle: string; transfer_id: string; resume_key: string | null };
  /** Where a user's downloads go unless they say otherwise. With no connection, in their home. */
  default_locations: { owner_id: string; connection_id: string | null; folder: string };
  transfers: TransfersTable;
  groups: GroupsTable;
  /** What a group is to list, until that has been listed in full. The id is the group's. */
  listings: { id: string; owner_id: string; name: string; request: string; secrets: string | null };
  /** A group's `leftOut`, as JSON. It is not in `groups`, whose row is read at each change of a file. */
  left_out: { group_id: string; entries: string };
  source_actions: SourceActionsTable;
  history: HistoryTable;
  settings: { name: string; value: string };
  tallies: { owner_id: string; status: TransferStatus; dismissed: Flag; count: number };
  /** Work that only one node may do at a time. */
  locks: { name: string; token: string; expires_at: number };
}

export type ConnectionRow = Selectable<ConnectionsTable>;
export type UserRow = Selectable<AccountSchema['users']>;
export type TransferRow = Selectable<TransfersTable>;

export type GroupRow = Selectable<GroupsTable>;
export type SourceActionRow = Selectable<SourceActionsTable>;

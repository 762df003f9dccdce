import type { AuditTrail } from '../access/audit-trail.ts';
import type { Credentials } from '../access/credentials.ts';
import type { FirstAdmin } from '../access/first-admin.ts';
import type { SavedLogins } from '../access/saved-logins.ts';
import type { SingleSignOn } from '../access/single-sign-on.ts';
import type { Teams } from '../access/teams.ts';
import type { Users } from '../access/users.ts';
import type { SharedCounts } from '../core/leases.ts';
import type { Author } from '../db/audit.ts';
import type { Clock } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import type { ConnectionGate } from '../locations/connections/connection-gate.ts';
import type { ConnectionStore } from '../locations/connections/connection-store.ts';
import type { NextcloudSignIn } from '../locations/connections/nextcloud-sign-in.ts';
import type { DefaultLocations } from '../locations/default-locations.ts';
import type { Quotas } from '../locations/homes/quotas.ts';
import type { FileActions } from '../locations/local/file-actions.ts';
import type { LocalFolders } from '../locations/local/local-folders.ts';
import type { Mounts } from '../locations/local/mounts.ts';
import type { SavedFiles } from '../locations/local/saved-files.ts';
import type { TrashActions } from '../locations/trash/trash-actions.ts';
import type { Changes } from '../queue/changes.ts';
import type { SettingsStore } from '../settings/settings-store.ts';
import type { BulkActions } from '../transfers/bulk-actions.ts';
import type { GroupSubmissions } from '../transfers/groups/group-submissions.ts';
import type { Groups } from '../transfers/groups/groups.ts';
import type { ImmediateMode } from '../transfers/immediate-mode.ts';
import type { TransferLists } from '../transfers/lines.ts';
import type { RestoredWork } from '../transfers/restored-work.ts';
import type { Submissions } from '../transfers/submissions.ts';
import type { TransferActions } from '../transfers/transfer-actions.ts';
import type { TransferReader } from '../transfers/transfer-reader.ts';
import type { Uploads } from '../transfers/uploads.ts';
import type { AlertList } from '../watching/alerts/alert-list.ts';
import type { Channels } from '../watching/alerts/channels.ts';
import type { FeedStore } from '../watching/feeds/feed-store.ts';
import type { ScheduleStore } from '../watching/schedules/schedule-store.ts';
import type { LoopHealth } from '../watching/status/pulse.ts';
import type { StatusReader } from '../watching/status/status-reader.ts';

/** The dependencies of the routes. */
export interface Services {
  clock: Clock;
  log: Log;
  /** Aborts when the server is shutting down, which ends blocking requests. */
  shutdown: AbortSignal;
  users: Users;
  credentials: Credentials;
  firstAdmin: FirstAdmin;
  sso: SingleSignOn | null;
  allowsPasswords: boolean;
  teams: Teams;
  auditTrail: AuditTrail;
  /** Moves all resources that a user has set up to another user or to a team. */
  handOver(author: Author, fromId: string, toId: string): Promise<void>;
  /** The counts of wrong passwords. */
  failures: SharedCounts;
  reader: TransferReader;
  transferLists: TransferLists;
  submissions: Submissions;
  groups: Groups;
  groupSubmissions: GroupSubmissions;
  uploads: Uploads;
  connections: ConnectionStore;
  logins: SavedLogins;
  gate: ConnectionGate;
  nextcloud: NextcloudSignIn;
  defaults: DefaultLocations;
  actions: TransferActions;
  immediate: ImmediateMode;
  changes: Changes;
  bulk: BulkActions;
  restored: RestoredWork;
  files: LocalFolders;
  fileActions: FileActions;
  saved: SavedFiles;
  trash: TrashActions;
  mounts: Mounts;
  quotas: Quotas;
  settings: SettingsStore;
  schedules: ScheduleStore;
  feeds: FeedStore;
  channels: Channels;
  alerts: AlertList;
  status: StatusReader;
  pulse: LoopHealth;
  /** Returns the names of the components that are not working on this node. */
  stopped(): string[];
}

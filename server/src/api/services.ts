import type { AuditTrail } from '../accounts/audit-trail.ts';
import type { Credentials } from '../accounts/credentials.ts';
import type { FirstAdmin } from '../accounts/first-admin.ts';
import type { SavedLogins } from '../accounts/saved-logins.ts';
import type { SettingsStore } from '../accounts/settings/settings-store.ts';
import type { SingleSignOn } from '../accounts/single-sign-on.ts';
import type { Teams } from '../accounts/teams.ts';
import type { Users } from '../accounts/users.ts';
import type { LoopHealth } from '../admin/loop-health.ts';
import type { StatusReader } from '../admin/status-reader.ts';
import type { AlertList } from '../alerts/alert-list.ts';
import type { Channels } from '../alerts/channels.ts';
import type { ConnectionGate } from '../connections/connection-gate.ts';
import type { ConnectionStore } from '../connections/connection-store.ts';
import type { Mounts } from '../connections/mounts.ts';
import type { NextcloudSignIn } from '../connections/nextcloud-sign-in.ts';
import type { Author } from '../db/audit.ts';
import type { FeedStore } from '../feeds/feed-store.ts';
import type { DefaultLocations } from '../files/default-locations.ts';
import type { FileActions } from '../files/file-actions.ts';
import type { LocalFolders } from '../files/local-folders.ts';
import type { Quotas } from '../files/quotas.ts';
import type { SavedFiles } from '../files/saved-files.ts';
import type { TrashActions } from '../files/trash/trash-actions.ts';
import type { Clock } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import type { SharedCounts } from '../model/leases.ts';
import type { Changes } from '../queue/changes.ts';
import type { ScheduleStore } from '../schedules/schedule-store.ts';
import type { BulkActions } from '../transfers/bulk-actions.ts';
import type { GroupSubmissions } from '../transfers/groups/group-submissions.ts';
import type { Groups } from '../transfers/groups/groups.ts';
import type { ImmediateMode } from '../transfers/immediate-mode.ts';
import type { RestoredWork } from '../transfers/restored-work.ts';
import type { Submissions } from '../transfers/submissions.ts';
import type { TransferActions } from '../transfers/transfer-actions.ts';
import type { TransferLists } from '../transfers/transfer-lists.ts';
import type { TransferReader } from '../transfers/transfer-reader.ts';
import type { Uploads } from '../transfers/uploads.ts';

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

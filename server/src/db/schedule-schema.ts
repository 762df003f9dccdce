// The tables of schedules and their runs. The conventions are those of schema.ts.
import { listingKindSchema, type Run } from '@towline/shared';
import type { Generated, Selectable } from 'kysely';
import { z } from 'zod';
import type { Flag } from './watch-schema.ts';

interface SchedulesTable {
  id: string;
  owner_id: string;
  name: string;
  /** Incremented when the owner edits the schedule, so that work which a run prepared before the edit is discarded. */
  revision: Generated<number>;
  /** Excludes the secrets, and the connections, which are in `source_id` and `destination_id`. */
  settings: string;
  secrets: string;
  source_id: string | null;
  destination_id: string | null;
  due_at: number | null;
  /** When `due_at` was computed. */
  timed_at: number;
  /**
   * The first due time since a run last listed the folder completely. Files that are found now may belong to that due
   * time.
   */
  unlisted_since: number | null;
  /**
   * Which kinds of secret `secrets` contains, so that the user can be asked for them if they become unreadable. Null if
   * unknown.
   */
  secret_parts: string | null;
  /**
   * How often the clock has gone back past the schedule's runs. A due time that repeats is a new run with a new key.
   */
  rewinds: Generated<number>;
  /** The hash of the source that the schedule has followed. A run on any other source counts as a first run. */
  followed: string | null;
  /** A `FollowedDocument`: what the link returned at the last successful listing. */
  document: string | null;
  /** An `Outage`, while the schedule has rows in `schedule_failures`. */
  outage: string | null;
  /** An `EmptyAlarm`: the last alarm about an empty folder. It is kept after the outage ends. */
  empty_alarm: string | null;
  /** How many consecutive listings were started without finishing, and when the last of them started. */
  list_starts: Generated<number>;
  list_started_at: Generated<number>;
  /**
   * When an earlier version of Towline last listed the followed source. Null once this version has listed the source
   * completely.
   */
  listed_before_upgrade: number | null;
  /** The hash of the last listing's problem, if the user can accept that problem. */
  acceptable_problem: string | null;
  /** The hash of the problem that the user has accepted. Null once a listing has been complete again. */
  accepted_problem: string | null;
  /**
   * When the paths in `firstRun` were first applied to a listing. Null if they have not been applied, or have been
   * dropped.
   */
  choice_applied_at: number | null;
}

export interface RunRow {
  schedule_id: string;
  due_at: number;
  state: Run['state'];
  backfill: Flag;
  /** The run's due time, or the time of the backfill. */
  asked_at: number;
  ended_at: number | null;
  /** The hash of the link or pattern that the run requested, if known. */
  link_hash: string | null;
  /** When to check the run next. Null once the run has ended, and while it only waits for its transfers. */
  look_at: number | null;
  sightings: string | null;
  files: number;
  note: string | null;
  /** Why the run's listing was incomplete. The run fails once its transfers have ended. */
  problem: string | null;
  /** A sentence about the entries that the listing left out on purpose. Users see it as part of the note. */
  left_out: string | null;
}

/**
 * The files that a schedule has requested, with the state of each file's transfer. Rows outlive the history, so that no
 * file is fetched twice.
 */
interface RunFilesTable {
  schedule_id: string;
  /**
   * The due time of the file's run, if it has one. A file that failed and was requested again belongs to several runs.
   */
  due_at: number | null;
  /**
   * Identifies the file within the schedule: a path with its stamp, the due time for a link, or the file's key in a
   * listing.
   */
  file: string;
  transfer_id: string;
  /**
   * `skipped` means that the file was cancelled after a restore because it was already done, or that a first run
   * skipped it.
   */
  status: 'open' | 'done' | 'unchanged' | 'failed' | 'skipped';
  error: string | null;
  error_code: string | null;
  /** The `SavedFile`, until `keepLast` has handled the file. */
  saved: string | null;
  /** The file's own date. `keepLast` sorts by this column and the next two. */
  dated: Generated<number | null>;
  /** The due time of the first run that requested the file. */
  first_due_at: Generated<number>;
  /** The file's position in that run's listing, oldest first. */
  position: Generated<number>;
}

export type FileAge = Pick<Selectable<RunFilesTable>, 'dated' | 'first_due_at' | 'position'>;

/** The date that a followed index last showed for a file. */
export interface IndexDateRow {
  schedule_id: string;
  /** The key in `run_files` of the file's first version. */
  file: string;
  date: number;
  /** How far the date moved when it last changed. */
  shift: number;
  /** The number of date changes that may have been changes of the file. */
  version: number;
  /** The latest earlier version that was saved, or 0 if none was. */
  saved_version: number;
}

/** A key that a followed repository or Metalink has listed for a path. */
export interface ListedKeyRow {
  schedule_id: string;
  /** The hash of the path. */
  path: string;
  /** The key in `run_files`, without the version. */
  file: string;
  /** Counts how often the path has returned to this key. */
  version: number;
  /** 1 if the path has had another key since this key was last listed. */
  replaced: number;
}

/** The failures in a schedule's current outage. Each of them has been reported. */
interface ScheduleFailuresTable {
  schedule_id: string;
  /** A hash that stays the same when the same failure repeats. */
  cause: string;
  state: 'failed' | 'nothing';
  note: string | null;
  /** The due time of the newest run that failed for this cause. */
  due_at: number;
  failed_at: number;
  /** Null if the run itself failed or found nothing. */
  transfer_id: string | null;
}

export interface ScheduleSchema {
  schedules: SchedulesTable;
  runs: RunRow;
  run_files: RunFilesTable;
  index_dates: IndexDateRow;
  listed_keys: ListedKeyRow;
  schedule_failures: ScheduleFailuresTable;
}

export const followedDocumentSchema = z.object({
  /** The hash of the link, as in `followed`. */
  link: z.string(),
  /** Null only if `isGuess` is set. */
  kind: listingKindSchema.nullable(),
  /** True if the kind was inferred from earlier transfers, because no run has recorded it. */
  isGuess: z.boolean().optional(),
  /** True if the page was recognised as an index only by the proportion of its links that point into its folder. */
  isLikelyIndex: z.boolean().optional(),
  /** The file extensions found on a page or in an index. */
  types: z.array(z.string()).optional(),
  /** How many of the document's files the schedule's patterns selected, and the hash of those patterns. */
  files: z.number(),
  patterns: z.string().optional(),
  /** The user has accepted that all links of this page may be replaced at once. */
  replacesAll: z.boolean().optional(),
  /** Set if the link has since returned a different document. */
  changedTo: z.object({ kind: listingKindSchema }).optional(),
});
export type FollowedDocument = z.infer<typeof followedDocumentSchema>;

export type ScheduleRow = Selectable<SchedulesTable>;

// The tables of schedules and their runs. The conventions are those of schema.ts.
import { listingKindSchema, type Run } from '@towline/shared';
import type { Generated, Selectable } from 'kysely';
import { z } from 'zod';
import type { Flag } from './watch-schema.ts';

interface SchedulesTable {
  id: string;
  owner_id: string;
  name: string;
  /** Grows when its owner changes it, so that a step of a run which began before is not applied. */
  revision: Generated<number>;
  /** Without its secrets, and without its connections, which are the two ids below. */
  settings: string;
  secrets: string;
  source_id: string | null;
  destination_id: string | null;
  due_at: number | null;
  /** When `due_at` was worked out. */
  timed_at: number;
  /** The first due time since a run last listed its folder to the end. What it finds may be that time's. */
  unlisted_since: number | null;
  /** Which of its `secrets` there are, to ask for should they be unreadable. Null if that is not known. */
  secret_parts: string | null;
  /** How often the clock has gone back past its runs. A time that comes again is a new run, with a new key. */
  rewinds: Generated<number>;
  /** The hash of the source that it has followed. A run on any other is a first run. */
  followed: string | null;
  /** A `FollowedDocument`: what its link gave at the last good listing. */
  document: string | null;
  /** An `Outage`, while it has rows in `schedule_failures`. */
  outage: string | null;
  /** An `EmptyAlarm`: the last alarm about an empty folder. It outlasts its outage. */
  empty_alarm: string | null;
  /** How many listings in a row have begun without coming to an end, and when the last of them began. */
  list_starts: Generated<number>;
  list_started_at: Generated<number>;
  /** When an earlier version last listed the followed source. Null once this version has listed all of it. */
  listed_before_upgrade: number | null;
  /** The hash of the last listing's problem, if the user can accept that problem. */
  acceptable_problem: string | null;
  /** The hash of the problem that the user has accepted. Null once a listing has been complete again. */
  accepted_problem: string | null;
  /** When the paths in `firstRun` were first applied to a listing. Null if they have not been, or have been dropped. */
  choice_applied_at: number | null;
}

export interface RunRow {
  schedule_id: string;
  due_at: number;
  state: Run['state'];
  backfill: Flag;
  /** Its due time, or that of the backfill. */
  asked_at: number;
  ended_at: number | null;
  /** Of the link or the pattern that it asked for, if that is known. */
  link_hash: string | null;
  /** Null once it has ended, and while only its transfers can move it on. */
  look_at: number | null;
  sightings: string | null;
  files: number;
  note: string | null;
  /** Why its listing was incomplete. The run fails once its transfers have ended. */
  problem: string | null;
  /** A sentence about the entries that its listing left out on purpose. Users see it as part of the note. */
  left_out: string | null;
}

/** What a schedule has asked for, and how its transfer stands. It outlasts the history, so that no file is taken twice. */
interface RunFilesTable {
  schedule_id: string;
  /** Of its run, if it has one. A file that failed and was asked for again is in several. */
  due_at: number | null;
  /** Tells it from the schedule's others: a path and its stamp, for a link the due time, or what a listing knows it by. */
  file: string;
  transfer_id: string;
  /** `skipped`: cancelled after a restore, as done already, or passed over by a first run. */
  status: 'open' | 'done' | 'unchanged' | 'failed' | 'skipped';
  error: string | null;
  error_code: string | null;
  /** The `SavedFile`, until `keepLast` has dealt with that file. */
  saved: string | null;
  /** The file's own date. `keepLast` sorts by this column and the next two. */
  dated: Generated<number | null>;
  /** The due time of the first run that asked for the file. */
  first_due_at: Generated<number>;
  /** The file's place in that run's listing, oldest first. */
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
  /** Counts the changes of the date that may have been changes of the file. */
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

/** The failures of a schedule's current outage. Each has been reported. */
interface ScheduleFailuresTable {
  schedule_id: string;
  /** A hash that is the same when the same thing fails again. */
  cause: string;
  state: 'failed' | 'nothing';
  note: string | null;
  /** Of the newest run that failed for this cause. */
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
  /** Null only in a guess. */
  kind: listingKindSchema.nullable(),
  /** The kind was worked out from earlier transfers, because no run has recorded it. */
  isGuess: z.boolean().optional(),
  /** The page was recognised as an index only by the share of its links that lead into its folder. */
  isLikelyIndex: z.boolean().optional(),
  /** The extensions of a page's or an index's files. */
  types: z.array(z.string()).optional(),
  /** How many of its files the schedule's patterns selected, and the hash of those patterns. */
  files: z.number(),
  patterns: z.string().optional(),
  /** The user has accepted that all links of this page may be replaced at once. */
  replacesAll: z.boolean().optional(),
  /** The different document that the link has given since. */
  changedTo: z.object({ kind: listingKindSchema }).optional(),
});
export type FollowedDocument = z.infer<typeof followedDocumentSchema>;

export type ScheduleRow = Selectable<SchedulesTable>;

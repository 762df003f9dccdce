import type { Space, User } from '@towline/shared';
import prettyBytes from 'pretty-bytes';
import { type Allowance, UNLIMITED } from '../core/allowance.ts';
import { MINUTE, SECOND } from '../core/clock.ts';
import type { Job } from '../core/job.ts';
import { MiB } from '../core/sizes.ts';
import { TransferError } from '../core/transfer-error.ts';
import { patient } from '../db/patient.ts';
import type { UserRow } from '../db/schema.ts';
import { diskUsage } from '../disk/disk-usage.ts';
import { folderSize } from '../disk/folder-size.ts';
import type { QueueContext } from '../queue/context.ts';
import { reserveBytes } from '../queue/reserve-bytes.ts';
import type { UserFiles } from './user-files.ts';

type Owner = Pick<User, 'id' | 'name'>;

/** A download of unknown size reserves this much at a time, or less when little is left. */
const LARGEST_STEP = 16 * MiB;

/** How much each user stores, and the limit on it. Files can change behind Towline's back, so they are counted anew often. */
export class Quotas {
  readonly #queue: QueueContext;
  /** A download that is under way waits for the database, since its link may not work twice. */
  readonly #waiting: QueueContext;
  readonly #files: UserFiles;
  readonly #counting = new Map<string, Promise<void>>();

  constructor(queue: QueueContext, files: UserFiles, closing: AbortSignal) {
    this.#waiting = { ...queue, database: patient(queue.database, queue.clock, closing) };
    this.#queue = queue;
    this.#files = files;
  }

  async spaceOf(user: Owner): Promise<Space> {
    await this.recount(user, 5 * SECOND);
    const [{ used_bytes, quota_bytes }, disk] = await Promise.all([this.#rowOf(user), diskUsage(this.#files.root)]);
    const freeBytes = Math.max(0, Math.min(disk.freeBytes, (quota_bytes ?? Number.POSITIVE_INFINITY) - used_bytes));
    return { usedBytes: used_bytes, quotaBytes: quota_bytes, freeBytes };
  }

  /** Counts the user's files, unless that was done less than `freshMs` ago. */
  async recount(user: Owner, freshMs = 0): Promise<void> {
    const before = await this.#rowOf(user);
    if (this.#queue.clock.now() - before.counted_at < freshMs) return;
    const counting = this.#counting.get(user.id) ?? this.#count(before).finally(() => this.#counting.delete(user.id));
    this.#counting.set(user.id, counting);
    await counting;
  }

  allowance(job: Job): Allowance {
    if (!job.user.hasQuota) return UNLIMITED;
    let held = 0;
    let reserved = 0;
    const reserve = async (least: number, spare: number): Promise<void> => {
      let answer = await reserveBytes(this.#waiting, job, least, spare);
      if (!answer.granted)
        answer = await this.recount(job.user, SECOND).then(() => reserveBytes(this.#waiting, job, least, spare));
      if (!answer.granted) {
        const finding = `Your storage quota leaves ${prettyBytes(answer.bytes)}, and this file needs ${spare > 0 ? 'more' : prettyBytes(least)}.`;
        throw new TransferError(
          'permanent',
          'quota_exceeded',
          `${finding} Delete some files or ask the admin for more room, then retry.`,
        );
      }
      reserved = answer.bytes;
    };
    return {
      expect: async (present, toCome) => {
        held = present;
        await this.recount(job.user, MINUTE);
        await reserve(present + (toCome ?? 0), 0);
      },
      spend: async (bytes) => {
        held += bytes;
        if (held > reserved) await reserve(held, LARGEST_STEP);
        return bytes;
      },
      release: () => {},
    };
  }

  #rowOf(user: Owner): Promise<UserRow> {
    return this.#queue.database.read
      .selectFrom('users')
      .selectAll()
      .where('id', '=', user.id)
      .executeTakeFirstOrThrow();
  }

  /** Files that are finished during the count are added on top, since it may have missed them. */
  async #count(before: UserRow): Promise<void> {
    const counted = await folderSize(this.#files.homeOf(before));
    await this.#queue.database.write((sql) =>
      sql
        .updateTable('users')
        .set((row) => ({
          used_bytes: row('used_bytes', '+', counted - before.used_bytes),
          counted_at: this.#queue.clock.now(),
        }))
        .where('id', '=', before.id)
        .where('counted_at', '=', before.counted_at)
        .execute(),
    );
  }
}

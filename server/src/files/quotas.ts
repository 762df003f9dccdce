import { Problem, type Space, type User } from '@towline/shared';
import prettyBytes from 'pretty-bytes';
import { z } from 'zod';
import { withRetry } from '../db/database.ts';
import type { Notifier } from '../db/notifier.ts';
import type { UserRow } from '../db/schema.ts';
import { MiB } from '../lib/bytes.ts';
import { MINUTE, SECOND } from '../lib/clock.ts';
import type { Allowance } from '../model/allowance.ts';
import type { Job } from '../model/job.ts';
import { TransferError } from '../model/transfer-error.ts';
import { addUsedBytes, heldBytes, reserveBytes } from '../queue/reserve-bytes.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { type DiskUsage, diskUsage, folderSize } from '../storage/disk/folders.ts';
import type { LocalFolder } from './local-folder.ts';
import type { LocalFolders } from './local-folders.ts';
import type { TrashCleaner } from './trash/trash-cleaner.ts';

type Owner = Pick<User, 'id'>;

/** A download of unknown size reserves this many bytes at a time, or fewer if little quota is left. */
const RESERVATION_STEP_BYTES = 16 * MiB;

const QUOTA_CHANGED = 'quota';

/** Tracks each user's storage use and quota. Other programs can change the files, so they are recounted often. */
export class Quotas {
  readonly #queue: QueueContext;
  /**
   * A queue context that retries during a database outage. A running download waits instead of failing, because its
   * link may work only once.
   */
  readonly #retryingQueue: QueueContext;
  readonly #files: LocalFolders;
  readonly #cleaner: TrashCleaner;
  readonly #runningCounts = new Map<string, Promise<void>>();
  readonly #notifier: Notifier;
  /** The number of quota changes since this node started, by user id. */
  readonly #changeCounts = new Map<string, number>();

  constructor(
    queue: QueueContext,
    files: LocalFolders,
    cleaner: TrashCleaner,
    notifier: Notifier,
    shutdown: AbortSignal,
  ) {
    this.#cleaner = cleaner;
    this.#retryingQueue = { ...queue, database: withRetry(queue.database, queue.clock, shutdown) };
    this.#queue = queue;
    this.#files = files;
    this.#notifier = notifier;
    notifier.on(
      QUOTA_CHANGED,
      z.string(),
      ([ownerId = ''], from) => from !== notifier.nodeId && this.#countChange(ownerId),
    );
  }

  /** Makes the user's running downloads on every node renew their space reservations. */
  async announceChange(ownerId: string): Promise<void> {
    this.#countChange(ownerId);
    await this.#notifier.notify(QUOTA_CHANGED, [ownerId]);
  }

  async spaceOf(user: Owner): Promise<Space> {
    await this.recount(user, 5 * SECOND);
    const [{ used_bytes, quota_bytes }, disk] = await Promise.all([this.#rowOf(user), this.#usageOf(this.#files.root)]);
    const held = await heldBytes(this.#queue.database.read, user.id);
    const remainingQuota = (quota_bytes ?? Number.POSITIVE_INFINITY) - used_bytes - held.keptBytes - held.reservedBytes;
    const freeBytes = Math.max(0, Math.min(disk.freeBytes, remainingQuota));
    return { usedBytes: used_bytes, ...held, quotaBytes: quota_bytes, freeBytes };
  }

  /**
   * Returns the space in a home or a server folder. A server folder has no quota and may share its disk with other
   * data, so the whole disk's usage is reported.
   */
  async spaceIn(user: Owner, folder: LocalFolder): Promise<Space> {
    if (folder.location.kind === 'home') return this.spaceOf(user);
    const { freeBytes, totalBytes } = await this.#usageOf(await folder.locate('', 'folder'));
    return { usedBytes: totalBytes - freeBytes, keptBytes: 0, reservedBytes: 0, quotaBytes: null, freeBytes };
  }

  /** Recounts the size of the user's files, unless the last count is less than `freshMs` old. */
  async recount(user: Owner, freshMs: number): Promise<void> {
    const before = await this.#rowOf(user);
    if (this.#queue.clock.now() - before.counted_at < freshMs) return;
    const runningCount =
      this.#runningCounts.get(user.id) ?? this.#count(before).finally(() => this.#runningCounts.delete(user.id));
    this.#runningCounts.set(user.id, runningCount);
    await runningCount;
  }

  /** Forces a recount the next time the size of the user's files is needed. */
  async expireCount(userId: string): Promise<void> {
    await this.#queue.database.write((sql) =>
      sql.updateTable('users').set({ counted_at: 0 }).where('id', '=', userId).execute(),
    );
  }

  /**
   * Runs `work`, which adds a file of this size to the user's home. Throws instead if the file would exceed the quota.
   */
  async withQuotaFor<T>(user: Owner, size: number, work: () => Promise<T>): Promise<T> {
    if ((await this.#rowOf(user)).quota_bytes !== null) {
      const { quotaBytes, usedBytes, keptBytes, reservedBytes } = await this.spaceOf(user);
      const availableBytes = Math.max(0, Number(quotaBytes) - usedBytes - keptBytes - reservedBytes);
      if (size > availableBytes)
        throw new Problem(
          'no_room',
          `This needs ${prettyBytes(size)}, but only ${prettyBytes(availableBytes)} of your storage quota is free. Free up some space first.`,
        );
    }
    const result = await work();
    await this.#queue.database.write((sql) => addUsedBytes(sql, { id: user.id, size }));
    return result;
  }

  allowance(job: Job): Allowance {
    const sender = { id: job.senderId };
    let hasQuota = job.owner.hasQuota;
    let changeCount = this.#changeCounts.get(sender.id);
    let [held, expected, reserved] = [0, 0, 0];
    const reserve = async (min: number, spare: number): Promise<void> => {
      let reservation = await reserveBytes(this.#retryingQueue, job, min, spare);
      if (!reservation.granted)
        reservation = await this.recount(sender, SECOND).then(() => reserveBytes(this.#retryingQueue, job, min, spare));
      if (!reservation.granted) throw await this.#quotaExceededError(job, reservation.bytes, spare > 0 ? null : min);
      reserved = reservation.bytes;
    };
    const reserveExpected = async (): Promise<void> => {
      await this.recount(sender, MINUTE);
      await reserve(Math.max(held, expected), 0);
    };
    return {
      expect: async (presentBytes, remainingBytes) => {
        [held, expected] = [presentBytes, presentBytes + (remainingBytes ?? 0)];
        if (sender.id !== job.owner.id) hasQuota = (await this.#rowOf(sender)).quota_bytes !== null;
        if (hasQuota) await reserveExpected();
      },
      spend: async (bytes) => {
        held += bytes;
        if (changeCount !== this.#changeCounts.get(sender.id)) {
          [changeCount, hasQuota] = [this.#changeCounts.get(sender.id), true];
          await reserveExpected();
        }
        if (hasQuota && held > reserved) await reserve(held, RESERVATION_STEP_BYTES);
        return bytes;
      },
      release: () => {},
    };
  }

  /** The trash counts as free space, because it is emptied when space is needed. */
  async #usageOf(path: string): Promise<DiskUsage> {
    const [{ freeBytes, totalBytes }, trashBytes] = [await diskUsage(path), await this.#cleaner.bytesOnDiskOf(path)];
    return { freeBytes: Math.min(totalBytes, freeBytes + trashBytes), totalBytes };
  }

  #countChange(ownerId: string): void {
    this.#changeCounts.set(ownerId, (this.#changeCounts.get(ownerId) ?? 0) + 1);
  }

  /** `neededBytes` is null if the file's size is unknown. */
  async #quotaExceededError(job: Job, availableBytes: number, neededBytes: number | null): Promise<TransferError> {
    const { keptBytes, reservedBytes } = await heldBytes(this.#queue.database.read, job.senderId, job.id);
    const sentences = [
      neededBytes === null
        ? `This file does not fit in your Towline storage quota, which has ${prettyBytes(availableBytes)} free.`
        : `This file needs ${prettyBytes(neededBytes)}, but only ${prettyBytes(availableBytes)} of your Towline storage quota is free.`,
      keptBytes > 0 &&
        `Stopped transfers keep ${prettyBytes(keptBytes)} for retries, which you can delete under Files.`,
      reservedBytes > 0 && `Running transfers have reserved ${prettyBytes(reservedBytes)}.`,
      'Free up some space or ask an admin for a larger quota, then retry.',
    ];
    return new TransferError('permanent', 'quota_exceeded', sentences.filter(Boolean).join(' '));
  }

  #rowOf(user: Owner): Promise<UserRow> {
    return this.#queue.database.read
      .selectFrom('users')
      .selectAll()
      .where('id', '=', user.id)
      .executeTakeFirstOrThrow();
  }

  /** Files that are finished during the count are added to the result, because the count may have missed them. */
  async #count(before: UserRow): Promise<void> {
    const counted = await folderSize(this.#files.homeOf(before).root);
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

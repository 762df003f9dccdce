import { Problem, type Space, type User } from '@towline/shared';
import prettyBytes from 'pretty-bytes';
import { z } from 'zod';
import type { Allowance } from '../../core/allowance.ts';
import type { Job } from '../../core/job.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { withRetry } from '../../db/database.ts';
import type { Notifier } from '../../db/notifier.ts';
import type { UserRow } from '../../db/schema.ts';
import { type DiskUsage, diskUsage, folderSize } from '../../disk/folders.ts';
import { MiB } from '../../lib/bytes.ts';
import { MINUTE, SECOND } from '../../lib/clock.ts';
import { addUsedBytes, heldBytes, reserveBytes } from '../../queue/reserve-bytes.ts';
import type { QueueContext } from '../../queue/transaction.ts';
import type { LocalFolder } from '../local/local-folder.ts';
import type { LocalFolders } from '../local/local-folders.ts';
import type { TrashCleaner } from '../trash/trash-cleaner.ts';

type Owner = Pick<User, 'id'>;

/** A download of unknown size reserves this much at a time, or less when little is left. */
const MAX_STEP = 16 * MiB;

const QUOTA_CHANGED = 'quota';

/** How much each user stores, and the limit on it. Files can change behind Towline's back, so they are counted anew often. */
export class Quotas {
  readonly #queue: QueueContext;
  /** A download that is under way waits for the database, since its link may not work twice. */
  readonly #waiting: QueueContext;
  readonly #files: LocalFolders;
  readonly #cleaner: TrashCleaner;
  readonly #counting = new Map<string, Promise<void>>();
  readonly #notifier: Notifier;
  /** By user: how often their quota has been changed since the start. */
  readonly #changes = new Map<string, number>();

  constructor(
    queue: QueueContext,
    files: LocalFolders,
    cleaner: TrashCleaner,
    notifier: Notifier,
    closing: AbortSignal,
  ) {
    this.#cleaner = cleaner;
    this.#waiting = { ...queue, database: withRetry(queue.database, queue.clock, closing) };
    this.#queue = queue;
    this.#files = files;
    this.#notifier = notifier;
    notifier.on(
      QUOTA_CHANGED,
      z.string(),
      ([ownerId = ''], from) => from !== notifier.nodeId && this.#noteChange(ownerId),
    );
  }

  /** Has the user's running downloads, on every node, ask anew for their room. */
  async announceChange(ownerId: string): Promise<void> {
    this.#noteChange(ownerId);
    await this.#notifier.tell(QUOTA_CHANGED, [ownerId]);
  }

  async spaceOf(user: Owner): Promise<Space> {
    await this.recount(user, 5 * SECOND);
    const [{ used_bytes, quota_bytes }, disk] = await Promise.all([this.#rowOf(user), this.#usageOf(this.#files.root)]);
    const held = await heldBytes(this.#queue.database.read, user.id);
    const left = (quota_bytes ?? Number.POSITIVE_INFINITY) - used_bytes - held.keptBytes - held.reservedBytes;
    const freeBytes = Math.max(0, Math.min(disk.freeBytes, left));
    return { usedBytes: used_bytes, ...held, quotaBytes: quota_bytes, freeBytes };
  }

  /** A server folder has no quota, and may share its disk with anything. */
  async spaceIn(user: Owner, folder: LocalFolder): Promise<Space> {
    if (folder.location.kind === 'home') return this.spaceOf(user);
    const { freeBytes, totalBytes } = await this.#usageOf(await folder.locate('', 'folder'));
    return { usedBytes: totalBytes - freeBytes, keptBytes: 0, reservedBytes: 0, quotaBytes: null, freeBytes };
  }

  /** Counts the user's files, unless that was done less than `freshMs` ago. */
  async recount(user: Owner, freshMs: number): Promise<void> {
    const before = await this.#rowOf(user);
    if (this.#queue.clock.now() - before.counted_at < freshMs) return;
    const counting = this.#counting.get(user.id) ?? this.#count(before).finally(() => this.#counting.delete(user.id));
    this.#counting.set(user.id, counting);
    await counting;
  }

  /** Has the files counted anew when their size is next needed. */
  async expireCount(userId: string): Promise<void> {
    await this.#queue.database.write((sql) =>
      sql.updateTable('users').set({ counted_at: 0 }).where('id', '=', userId).execute(),
    );
  }

  /** Runs work that adds a file of this size to the user's files, if the quota has room for it. */
  async adding<T>(user: Owner, size: number, work: () => Promise<T>): Promise<T> {
    if ((await this.#rowOf(user)).quota_bytes !== null) {
      const { quotaBytes, usedBytes, keptBytes, reservedBytes } = await this.spaceOf(user);
      const room = Math.max(0, Number(quotaBytes) - usedBytes - keptBytes - reservedBytes);
      if (size > room)
        throw new Problem(
          'no_room',
          `Your storage quota leaves ${prettyBytes(room)}, and this needs ${prettyBytes(size)}. Make room first.`,
        );
    }
    const result = await work();
    await this.#queue.database.write((sql) => addUsedBytes(sql, { id: user.id, size }));
    return result;
  }

  allowance(job: Job): Allowance {
    const sender = { id: job.senderId };
    let hasQuota = job.owner.hasQuota;
    let changes = this.#changes.get(sender.id);
    let [held, expected, reserved] = [0, 0, 0];
    const reserve = async (min: number, spare: number): Promise<void> => {
      let answer = await reserveBytes(this.#waiting, job, min, spare);
      if (!answer.granted)
        answer = await this.recount(sender, SECOND).then(() => reserveBytes(this.#waiting, job, min, spare));
      if (!answer.granted) throw await this.#refusal(job, answer.bytes, spare > 0 ? 'more' : prettyBytes(min));
      reserved = answer.bytes;
    };
    const reserveExpected = async (): Promise<void> => {
      await this.recount(sender, MINUTE);
      await reserve(Math.max(held, expected), 0);
    };
    return {
      expect: async (present, toCome) => {
        [held, expected] = [present, present + (toCome ?? 0)];
        if (sender.id !== job.owner.id) hasQuota = (await this.#rowOf(sender)).quota_bytes !== null;
        if (hasQuota) await reserveExpected();
      },
      spend: async (bytes) => {
        held += bytes;
        if (changes !== this.#changes.get(sender.id)) {
          [changes, hasQuota] = [this.#changes.get(sender.id), true];
          await reserveExpected();
        }
        if (hasQuota && held > reserved) await reserve(held, MAX_STEP);
        return bytes;
      },
      release: () => {},
    };
  }

  /** The trash gives way when room is needed, so it counts as free. */
  async #usageOf(path: string): Promise<DiskUsage> {
    const [{ freeBytes, totalBytes }, trashBytes] = [await diskUsage(path), await this.#cleaner.bytesOnDiskOf(path)];
    return { freeBytes: Math.min(totalBytes, freeBytes + trashBytes), totalBytes };
  }

  #noteChange(ownerId: string): void {
    this.#changes.set(ownerId, (this.#changes.get(ownerId) ?? 0) + 1);
  }

  async #refusal(job: Job, room: number, needed: string): Promise<TransferError> {
    const { keptBytes, reservedBytes } = await heldBytes(this.#queue.database.read, job.senderId, job.id);
    const sentences = [
      `Your storage quota leaves ${prettyBytes(room)}, and this file needs ${needed}.`,
      keptBytes > 0 && `Stopped transfers keep ${prettyBytes(keptBytes)} of it, which you can drop under Files.`,
      reservedBytes > 0 && `Running ones have ${prettyBytes(reservedBytes)} set aside.`,
      'Make room or ask the admin for more, then retry.',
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

  /** Files that are finished during the count are added on top, since it may have missed them. */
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

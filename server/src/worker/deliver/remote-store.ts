import { folderOf, joinPath, nameOf } from '@towline/shared';
import { orAborted, withGrace } from '../../lib/abort.ts';
import type { DeliverySession } from '../../model/deliveries.ts';
import { numberedName } from '../../model/file-name.ts';
import type { Commit, Job } from '../../model/job.ts';
import type { Draft, Remote } from '../../model/remote.ts';
import { isStagedCopyLost } from '../../model/storage-error.ts';
import {
  deliveryUnknown,
  type Found,
  type Inspection,
  nameTaken,
  type PublishResult,
  type Recovery,
  type Store,
} from '../../model/store.ts';
import {
  fallbackIfRejected,
  isRemoteRejection,
  NothingWrittenError,
  TransferError,
} from '../../model/transfer-error.ts';
import { type AttemptDependencies, STOPPED } from '../step.ts';
import { inspectRemotePath, isPartialCopy } from './inspect-remote.ts';
import { type OutgoingCopy, openCopy } from './outgoing-copy.ts';

/** Without this limit, a server that rejects every new file without a reason would be offered new names forever. */
const MAX_STAGED_NAMES = 100;
const MAX_NUMBER = 10_000;
/** A shutdown waits this long for a rename. An interrupted rename has an unknown outcome if the partner collects the file. */
const PUBLISH_GRACE_MS = 2000;

/**
 * The store of a connection. It uploads the file to a temporary place, whose handle the commit records, and then
 * publishes that upload. A direct write has no temporary place, so its commit has no handle and publishing uploads.
 */
export class RemoteStore implements Store {
  /** The step closes it. */
  outgoing: OutgoingCopy | undefined;
  /** The last temporary upload that was started. */
  temporary: { handle: string; resumeKey: string | null } | undefined;
  /** The temporary upload that this attempt published, which therefore needs no cleanup. */
  usedHandle: string | undefined;
  /** The remote has received parts from which a later attempt can resume. */
  hasAdvanced = false;
  isCopyLost = false;
  readonly #deps: AttemptDependencies;
  readonly #job: Job;
  readonly #copy: Commit;
  readonly #remote: Remote;
  readonly #isDirect: boolean;
  /** Whether a file that is missing after an interrupted write may be sent again, because nobody collects it. */
  readonly #mayResend: boolean;
  readonly #signal: AbortSignal;
  #isSwept = false;
  #stagedNames = 0;

  constructor(deps: AttemptDependencies, job: Job, copy: Commit, session: DeliverySession, signal: AbortSignal) {
    this.#deps = deps;
    this.#job = job;
    this.#copy = copy;
    this.#remote = session.remote;
    this.#isDirect = session.isDirect;
    this.#mayResend = !session.isCollected && job.businessKey === null;
    this.#signal = signal;
  }

  async inspect(copy: Commit, number: number): Promise<Inspection> {
    if (!this.#isSwept) await this.#deps.deliveries.sweep(this.#job, this.#remote, this.#signal);
    this.#isSwept = true;
    if (this.#stagedNames >= MAX_STAGED_NAMES || number > MAX_NUMBER) throw nameTaken(copy.wanted, 'unreadable');
    const path = await this.#pathFor(copy.wanted, number);
    return { commit: { ...copy, path }, found: await this.#compare(path, 'name_taken') };
  }

  async stage({ commit, found }: Inspection): Promise<Commit> {
    this.#isSwept = false;
    this.#stagedNames += 1;
    const outgoing = await this.#openCopy();
    // The first byte of a direct write is visible at once, so the copy is verified before the commit.
    if (this.#isDirect || this.#writesInPlace(commit.path, found === 'other'))
      return outgoing.verify().then(() => commit);
    const handle = await this.#remote.stage(await this.#draftOf(commit.path, outgoing), outgoing, this.#signal);
    await outgoing.checkUnchanged();
    return { ...commit, handle };
  }

  async publish(commit: Commit, replace: boolean): Promise<PublishResult> {
    const { handle, path } = commit;
    if (handle === undefined) return this.#writeDirectly(path, this.outgoing as OutgoingCopy, replace);
    const result = await withGrace(this.#signal, PUBLISH_GRACE_MS, (signal) =>
      this.#remote.publish(handle, path, replace, signal),
    );
    if (result === 'published') {
      this.usedHandle = handle;
      return result;
    }
    // The node of an interrupted commit may have woken up and published the file just now.
    const found = commit === this.#job.commit ? await this.#compare(path) : 'other';
    if (found === 'same') return 'published';
    if (found === 'other' && result === 'taken') return result;
    const finding =
      result === 'gone' ? 'the file does not exist now' : 'does not have permission to read the existing file';
    throw deliveryUnknown(`Towline was interrupted while delivering "${path}", and ${finding}.`);
  }

  async recover({ path, wanted, handle, isPublished }: Commit): Promise<Recovery> {
    const found = isPublished ? 'same' : await this.#compare(path);
    if (found === 'same') return 'published';
    // The transfer's schedule or feed may have been pointed at another folder since.
    if (handle !== undefined) return wanted === this.#copy.wanted ? { isPathTaken: found !== 'free' } : 'unpublished';
    // Writing in place is atomic, so an interrupted write is simply repeated.
    return this.#writesInPlace(path) && !this.#isDirect ? 'unpublished' : this.#repair(path);
  }

  /** A name that the source gave is made fit for the remote. A name that the user gave is never changed. */
  async #pathFor(wanted: string, number: number): Promise<string> {
    const { name, options } = this.#job;
    const fitted = await this.#remote.fitPath?.(wanted, number, this.#signal);
    if (!fitted) return joinPath(folderOf(wanted), numberedName(nameOf(wanted), number));
    const mayDiffer = options.isListed || (name === null && folderOf(fitted.path) === folderOf(wanted));
    if (fitted.objection && !mayDiffer)
      throw new TransferError('permanent', 'name_refused', `${fitted.objection} Use a different name.`);
    return fitted.path;
  }

  /** Throws with `code` if reading another file has removed that file, unless it was to be replaced anyway. */
  async #compare(path: string, code: 'name_taken' | 'outcome_unknown' = 'outcome_unknown'): Promise<Found> {
    // A mailbox removes a file that is read, so a delivery that is uploading ahead waits for its turn if its path is taken.
    const { set } = this.#deps;
    if (set.isReserved()) {
      if (!(await this.#remote.stat(path, this.#signal))) return 'free';
      await orAborted(set.started, this.#signal);
    }
    const looking = inspectRemotePath(this.#remote, path, this.#copy, this.#signal);
    const found = await (this.#isDirect ? looking.catch(fallbackIfRejected('hidden' as const)) : looking);
    if (found !== 'lost') return found;
    if (this.#job.ifExists === 'replace') return 'unreadable';
    const finding = `"${path}" already existed with different content, but it disappeared while Towline was comparing it.`;
    const advice =
      'If the server removes files when they are read, the partner did not receive that file. Tell the partner.';
    throw new TransferError('permanent', code, `${finding} ${advice}`);
  }

  /**
   * Whether the file goes straight to its final name although the connection is not direct. A replacement does so
   * wherever it can, because a file that is moved onto another loses the old file's shares and versions.
   */
  #writesInPlace(path: string, mayHoldFile = true): boolean {
    const isWanted = this.#mayResend || (mayHoldFile && this.#job.ifExists === 'replace');
    return isWanted && Boolean(this.#remote.writesAtomically?.(path, this.#copy.size));
  }

  async #openCopy(): Promise<OutgoingCopy> {
    this.outgoing?.close();
    this.outgoing = await openCopy(this.#deps, this.#copy);
    return this.outgoing;
  }

  /** Uploaded parts are reused only if the staged file still has the stamp that it had when they were read. */
  async #draftOf(path: string, { stamp }: OutgoingCopy): Promise<Draft> {
    const [job, { deliveries }] = [this.#job, this.#deps];
    const key = `${stamp} ${path}`;
    return {
      path,
      attemptId: `${job.id}-${job.token.slice(0, 6)}`,
      resumeHandle: await deliveries.resumableLeftover(job, key),
      recordHandle: async (handle, options) => {
        this.temporary = { handle, resumeKey: options?.isResumable ? key : null };
        if (!(await deliveries.noteLeftover(job, handle, this.temporary.resumeKey))) throw STOPPED;
      },
      reportPartDone: () => {
        this.hasAdvanced = true;
      },
    };
  }

  async #writeDirectly(path: string, outgoing: OutgoingCopy, replace: boolean): Promise<'published' | 'taken'> {
    const draft = await this.#draftOf(path, outgoing);
    const result = await this.#remote.writeDirectly?.(draft, outgoing, replace, this.#signal).catch(async (error) => {
      // Classify the server's error now, because a later attempt could not quote it.
      const isAnswer = error instanceof TransferError && (error.details.httpStatus === 500 || isRemoteRejection(error));
      if (!isAnswer || error instanceof NothingWrittenError || this.#writesInPlace(path)) throw error;
      if (await isPartialCopy(this.#remote, path, outgoing, this.#signal)) throw error;
      if ((await this.#compare(path)) === 'same') return 'written';
      throw deliveryUnknown(`${(error as Error).message} Towline cannot tell whether "${path}" arrived complete.`);
    });
    if (result !== 'written') return 'taken';
    await outgoing.checkUnchanged();
    return 'published';
  }

  /** An interrupted direct write is repeated only if its first part is still there, and so has not been collected. */
  async #repair(path: string): Promise<Recovery> {
    try {
      const outgoing = await this.#openCopy();
      if (this.#remote.writeDirectly && (await isPartialCopy(this.#remote, path, outgoing, this.#signal))) {
        await outgoing.verify();
        if ((await this.#deps.set.beginCommit({ ...this.#copy, path })) !== 'begun') throw STOPPED;
        // It overwrites only this transfer's own first part, so it needs no right to replace files.
        return (await this.#writeDirectly(path, outgoing, true)) === 'published' ? 'published' : 'unpublished';
      }
    } catch (error) {
      if (!isStagedCopyLost(error)) throw error;
      this.isCopyLost = true;
    }
    throw deliveryUnknown(
      `An earlier attempt to deliver "${path}" did not finish, and Towline cannot tell whether all or part of it arrived.`,
    );
  }
}

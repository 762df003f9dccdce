import { type Delivery, folderOf, joinPath, nameOf } from '@towline/shared';
import type { DeliverySession, LedgerEntry } from '../../core/destination.ts';
import { numbered } from '../../core/file-name.ts';
import type { Commit, Job, Outcome, PartialResult, Progress } from '../../core/job.ts';
import type { Content, Draft, Publishing, Remote } from '../../core/remote.ts';
import { patternPath } from '../../core/remote-path.ts';
import { isStagedCopyLost } from '../../core/storage-error.ts';
import { ifRefused, isRefusal, NothingWritten, TransferError } from '../../core/transfer-error.ts';
import { isoTime, SECOND, sleep } from '../../lib/clock.ts';
import { replacing } from '../replacing.ts';
import { type EngineDependencies, STOPPED, type Step } from '../step.ts';
import { OutgoingCopy } from './outgoing-copy.ts';
import { isStartOf, look, type Sight } from './remote-look.ts';

const TIDY_WITHIN_MS = 3 * SECOND;
/** While another delivery is publishing the same path, what it leaves there is waited for. */
const SPOKEN_FOR_MS = 200;
/** A server that will not say why it refuses a new file could otherwise be asked for ever. */
const MAX_REFUSED_NAMES = 100;
const MAX_NUMBER = 10_000;

function outcomeUnknown(finding: string): TransferError {
  return new TransferError(
    'permanent',
    'outcome_unknown',
    `${finding} The other side may have collected it. Ask them, and use "Send again" only if they have not.`,
  );
}

/** Throws unless the ledger's entry is this very file. */
function checkAgainstLedger({ path, sha256, deliveredAt, isUnderWay }: LedgerEntry, copy: Commit): void {
  if (isUnderWay)
    throw new TransferError(
      'transient',
      'already_delivered',
      'Another transfer with the same business key is being delivered.',
    );
  if (deliveredAt === null)
    throw outcomeUnknown(
      `An earlier transfer with the same business key was interrupted while it published "${path}".`,
    );
  if (sha256 === copy.sha256) return;
  const finding = `Other content was delivered under the same business key, as "${path}" at ${isoTime(deliveredAt)}.`;
  throw new TransferError(
    'permanent',
    'already_delivered',
    `${finding} Use "Send again" if this is meant to follow it.`,
  );
}

/** Takes a staged copy to a connection, whole and once. */
export class DeliverStep implements Step {
  readonly #engine: EngineDependencies;
  readonly #job: Job;
  readonly #copy: Commit;
  #session: DeliverySession | undefined;
  /** Set once the queue has recorded it. From then on the file may be visible. */
  #commit: Commit | null;
  #temporary: { handle: string; resumeKey: string | null } | undefined;
  readonly #outgoing: OutgoingCopy;
  /** Whether a later attempt could use the parts that the far side has. */
  #keepsParts = true;
  #hasAdvanced = false;
  /** What this attempt published, which therefore needs no tidying. */
  #usedHandle: string | undefined;
  /** Paths that the far side has said are taken, although it may not let that be seen. */
  readonly #refused = new Set<string>();
  /** Whether the last look found, or could not rule out, a file at the path. */
  #isPathTaken = false;
  /** With `keep_both`, the names with lower numbers are taken. */
  #number = 0;

  constructor(engine: EngineDependencies, job: Job) {
    this.#engine = engine;
    this.#job = job;
    // Once its bytes have been given up, only the commit is left, as evidence.
    this.#copy = (job.checkpoint?.copy ?? job.commit) as Commit;
    this.#commit = job.commit;
    this.#outgoing = new OutgoingCopy(engine, this.#copy);
  }

  progress(): Progress {
    const { size, wanted } = this.#copy;
    const { sentBytes, bytesPerSecond } = this.#outgoing;
    return {
      name: nameOf(wanted),
      bytes: size,
      totalBytes: size,
      sentBytes,
      bytesPerSecond,
      connections: 1,
      speeds: () => this.#job.speeds,
    };
  }

  async run(signal: AbortSignal): Promise<Outcome> {
    const { path, result } = await this.#deliver(signal).catch((error: unknown) => {
      this.#keepsParts = !(error instanceof TransferError && error.kind === 'permanent');
      throw error;
    });
    this.#keepsParts = false;
    const webUrl = await this.#session?.remote.webUrlOf?.(path, AbortSignal.timeout(TIDY_WITHIN_MS)).catch(() => null);
    return {
      kind: 'done',
      commit: { ...this.#copy, path },
      ...(this.#usedHandle && { usedHandle: this.#usedHandle }),
      delivery: result,
      webUrl: webUrl ?? null,
      speeds: this.#job.speeds,
    };
  }

  async partialResult(keepBytes: boolean): Promise<PartialResult> {
    const keeps = (keepBytes || this.#commit !== null) && !this.#outgoing.isLost;
    this.#keepsParts &&= keeps;
    if (!keeps) await this.#engine.staging.discard(this.#copy.staged);
    const { checkpoint, speeds } = this.#job;
    return {
      checkpoint: keeps ? checkpoint : null,
      commit: this.#commit,
      file: null,
      reached: 0,
      hasAdvanced: this.#hasAdvanced,
      speeds,
    };
  }

  async close(isDone: boolean): Promise<void> {
    const { deliveries } = this.#engine;
    const remote = this.#session?.remote;
    // While a commit is open, its temporary file is the evidence that recovery needs. Once published, it is gone.
    const mayHaveLeftovers = !this.#commit || (isDone && !this.#usedHandle);
    try {
      if (!remote || !mayHaveLeftovers) return;
      // If this node was frozen, another may have swept the note away before the file was made.
      if (this.#temporary) await deliveries.noteLeftover(this.#job, this.#temporary.handle, this.#temporary.resumeKey);
      if (!this.#keepsParts) await deliveries.giveUpParts(this.#job);
      await deliveries.sweep(this.#job, remote, AbortSignal.timeout(TIDY_WITHIN_MS));
    } finally {
      remote?.close();
    }
  }

  async #deliver(signal: AbortSignal): Promise<{ path: string; result: Delivery }> {
    const { deliveries, queue } = this.#engine;
    const job = this.#job;
    const entry = job.commit || job.resend ? null : await deliveries.ledgerEntry(job);
    if (entry) {
      checkAgainstLedger(entry, this.#copy);
      return { path: entry.path, result: 'sent_before' };
    }

    this.#session = await deliveries.open(job.destination.id, signal);
    const { remote, marker, isDirect } = this.#session;
    let path = this.#commit && (await this.#recover(remote, this.#commit, signal));
    while (!path) {
      await deliveries.sweep(job, remote, signal);
      const place = await this.#choosePlace(remote, signal);
      if (place.seen === 'same') return { path: place.path, result: 'already_there' };
      const isInPlace = isDirect || (place.seen === 'other' && this.#replacesInPlace(remote, place.path));
      this.#isPathTaken = place.seen !== 'free' || this.#refused.has(place.path);
      path = await (isInPlace
        ? this.#sendDirectly(remote, place.path, signal)
        : this.#send(remote, place.path, signal));
      if (!path) this.#refused.add(place.path);
    }
    this.#commit = { ...(this.#commit as Commit), isPublished: true };
    if (marker) {
      // If the claim has passed on, the marker may have been written, and collected, already.
      if ((await queue.beginCommit(job, this.#commit)) !== 'begun') throw STOPPED;
      const markerPath = patternPath(marker, path, job.id);
      // A marker such as {stem}.txt can have the name of a real file, which must not be emptied.
      const isRealFile = markerPath === path || (await remote.stat(markerPath, signal).catch(ifRefused(null)))?.size;
      if (!isRealFile) await remote.writeEmpty(markerPath, signal);
    }
    return { path, result: 'sent' };
  }

  async #look(remote: Remote, path: string, signal: AbortSignal): Promise<Sight | 'hidden'> {
    const looking = look(remote, path, this.#copy, signal);
    const seen = await (this.#session?.isDirect ? looking.catch(ifRefused('hidden' as const)) : looking);
    if (seen !== 'lost' || this.#job.ifExists === 'replace') return seen;
    const finding = `"${path}" was there with other content, and went while Towline read it to compare.`;
    const advice = 'If the server removes files once they are read, the partner has not got that one. Tell them.';
    throw new TransferError('permanent', this.#commit ? 'outcome_unknown' : 'name_taken', `${finding} ${advice}`);
  }

  #replacesInPlace(remote: Remote, path: string): boolean {
    return this.#job.ifExists === 'replace' && Boolean(remote.replacesInPlace?.(path, this.#copy.size));
  }

  /** A name that the source gave is made fit for the far side. One that was asked for is not changed unasked. */
  async #nextPath(remote: Remote, signal: AbortSignal): Promise<string> {
    const [{ wanted }, { name, options }] = [this.#copy, this.#job];
    const fitted = await remote.fitPath?.(wanted, this.#number, signal);
    if (!fitted) return joinPath(folderOf(wanted), numbered(nameOf(wanted), this.#number));
    const mayDiffer = options.isListed || (name === null && folderOf(fitted.path) === folderOf(wanted));
    if (fitted.objection && !mayDiffer)
      throw new TransferError('permanent', 'remote_error', `${fitted.objection} Send it under another name.`);
    return fitted.path;
  }

  async #choosePlace(remote: Remote, signal: AbortSignal): Promise<{ path: string; seen: Sight | 'hidden' }> {
    for (; ; this.#number += 1) {
      const path = await this.#nextPath(remote, signal);
      const seen = await this.#look(remote, path, signal);
      if (seen === 'collected') {
        // Recorded, so that neither a retry nor the same business key sends a second copy unasked.
        await this.#beginCommit({ ...this.#copy, path }, signal);
        throw outcomeUnknown(`The same file was there as "${path}", and went while Towline read it to compare.`);
      }
      const isFree = (seen === 'free' || seen === 'hidden') && !this.#refused.has(path);
      if (isFree || seen === 'same' || this.#job.ifExists === 'replace') return { path, seen };
      const hasNamesLeft = this.#refused.size < MAX_REFUSED_NAMES && this.#number < MAX_NUMBER;
      if (this.#job.ifExists === 'keep_both' && hasNamesLeft) continue;
      const finding = seen === 'other' ? 'with other content' : 'and cannot be read to compare it';
      throw new TransferError(
        'permanent',
        'name_taken',
        `"${path}" is there already, ${finding}. Choose whether to replace it or to keep both.`,
      );
    }
  }

  /** Parts are used again only while the staged file has the stamp that it had when they were read from it. */
  async #draftOf(path: string, stamp: string): Promise<Draft> {
    const [job, { deliveries }] = [this.#job, this.#engine];
    const key = `${stamp} ${path}`;
    const begun: Draft['begun'] = async (handle, options) => {
      this.#temporary = { handle, resumeKey: options?.isResumable ? key : null };
      if (!(await deliveries.noteLeftover(job, handle, this.#temporary.resumeKey))) throw STOPPED;
    };
    const advanced = (): void => {
      this.#hasAdvanced = true;
    };
    const earlier = await deliveries.resumableLeftover(job, key);
    return { path, attemptId: `${job.id}-${job.token.slice(0, 6)}`, begun, earlier, advanced };
  }

  /** Resolves to the path, or to null if another file took it meanwhile. */
  async #send(remote: Remote, path: string, signal: AbortSignal): Promise<string | null> {
    const commit = {
      ...this.#copy,
      path,
      handle: await this.#outgoing.send(async (content, _verify, stamp) =>
        remote.stage(await this.#draftOf(path, stamp), content, signal),
      ),
    };
    await this.#beginCommit(commit, signal);
    return this.#publish(remote, commit, signal);
  }

  async #beginCommit(commit: Commit, signal: AbortSignal): Promise<void> {
    const { deliveries, queue, clock } = this.#engine;
    let committing = await queue.beginCommit(this.#job, commit);
    for (; committing === 'taken'; committing = await queue.beginCommit(this.#job, commit)) {
      await sleep(clock, SPOKEN_FOR_MS, signal);
      signal.throwIfAborted();
    }
    if (committing !== 'begun') {
      const rival = await deliveries.ledgerEntry(this.#job);
      if (rival && !signal.aborted) checkAgainstLedger({ ...rival, isUnderWay: true }, this.#copy);
      throw STOPPED;
    }
    this.#commit = commit;
  }

  /** The first byte is visible at once, so the copy is checked and the commit recorded before it. It has no handle. */
  #sendDirectly(remote: Remote, path: string, signal: AbortSignal): Promise<string | null> {
    const isRepair = this.#commit !== null;
    return this.#outgoing.send(async (content, verify, stamp) => {
      await verify();
      await this.#beginCommit({ ...this.#copy, path }, signal);
      try {
        const draft = await this.#draftOf(path, stamp);
        const write = async (replace: boolean): Promise<'written' | 'taken' | undefined> =>
          remote.writeDirectly?.(draft, content, replace, signal);
        // A repair overwrites only this transfer's own first part.
        const result = await (isRepair ? write(true) : this.#write(path, write));
        return result === 'written' ? path : this.#withdraw();
      } catch (error) {
        if (!(error instanceof NothingWritten)) return this.#afterFailedWrite(remote, path, content, error, signal);
        if (!isRepair) await this.#withdraw();
        throw error;
      }
    });
  }

  /** The far side's last word is weighed at once, since a later attempt could not quote it. */
  async #afterFailedWrite(
    remote: Remote,
    path: string,
    content: Content,
    error: unknown,
    signal: AbortSignal,
  ): Promise<string> {
    if (this.#replacesInPlace(remote, path)) throw error;
    if (!(error instanceof TransferError && (error.details.httpStatus === 500 || isRefusal(error)))) throw error;
    if (await isStartOf(remote, path, content, signal)) throw error;
    if ((await this.#look(remote, path, signal)) === 'same') return path;
    throw outcomeUnknown(`${error.message} Towline cannot tell what arrived as "${path}".`);
  }

  /** It is written again only if its own first part is seen to lie there still, and so has not been collected. */
  async #repair(remote: Remote, { path }: Commit, signal: AbortSignal): Promise<string | null> {
    const isOwnPart = await this.#outgoing
      .send((content) => isStartOf(remote, path, content, signal))
      .catch((error: unknown) => {
        if (isStagedCopyLost(error)) return false;
        throw error;
      });
    if (isOwnPart && remote.writeDirectly) return this.#sendDirectly(remote, path, signal);
    throw outcomeUnknown(
      `An earlier attempt to deliver "${path}" did not finish, and Towline cannot tell whether all or part of it arrived.`,
    );
  }

  async #recover(remote: Remote, commit: Commit, signal: AbortSignal): Promise<string | null> {
    const seen = commit.isPublished ? 'same' : await this.#look(remote, commit.path, signal);
    if (seen === 'same') return commit.path;
    this.#isPathTaken = seen !== 'free';
    // A file is replaced in place wholly or not at all, so that is simply done again.
    if (commit.handle === undefined)
      return this.#replacesInPlace(remote, commit.path) && !this.#session?.isDirect
        ? this.#withdraw()
        : this.#repair(remote, commit, signal);
    // Its schedule or feed may have been pointed at another folder since.
    return commit.wanted === this.#copy.wanted ? this.#publish(remote, commit, signal) : this.#withdraw();
  }

  async #publish(remote: Remote, commit: Commit, signal: AbortSignal): Promise<string | null> {
    const publish = (replace: boolean): Promise<Publishing> =>
      remote.publish(commit.handle ?? '', commit.path, replace, signal);
    const result = await this.#write(commit.path, publish).catch(async (error: unknown) => {
      if (error instanceof NothingWritten) await this.#withdraw();
      throw error;
    });
    if (result !== 'published' && commit === this.#job.commit) {
      // An earlier claim's node may have woken up and published it just now.
      const seen = await this.#look(remote, commit.path, signal);
      if (seen === 'same') return commit.path;
      if (seen !== 'other' && result === 'taken')
        throw outcomeUnknown(
          `Towline was interrupted while it published "${commit.path}", and may not read the file that is there now.`,
        );
    }
    if (result === 'gone')
      throw outcomeUnknown(
        `Towline was interrupted while it published "${commit.path}", and the file is not there now.`,
      );
    if (result === 'published') {
      this.#usedHandle = commit.handle;
      return commit.path;
    }
    return this.#withdraw();
  }

  /** Every write under a final name passes here. Only a file that was found there, and may be replaced, is overwritten. */
  #write<Result extends string | undefined>(
    path: string,
    write: (replace: boolean) => Promise<Result>,
  ): Promise<Result> {
    const replaces = this.#isPathTaken && this.#job.ifExists === 'replace';
    return replaces ? replacing(this.#engine, this.#job, path, () => write(true)) : write(false);
  }

  async #withdraw(): Promise<null> {
    this.#commit = null;
    await this.#engine.queue.withdrawCommit(this.#job);
    return null;
  }
}

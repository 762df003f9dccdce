import { type Delivery, nameOf } from '@towline/shared';
import type { DeliverySession, LedgerEntry } from '../../core/deliveries.ts';
import type { Commit, Job, Outcome, PartialResult, Progress } from '../../core/job.ts';
import type { Remote } from '../../core/remote.ts';
import { patternPath } from '../../core/remote-path.ts';
import { isStagedCopyLost } from '../../core/storage-error.ts';
import { deliveryUnknown } from '../../core/store.ts';
import { ifRefused, TransferError } from '../../core/transfer-error.ts';
import { isoTime, SECOND } from '../../lib/clock.ts';
import { Committer } from '../committer.ts';
import { type EngineDependencies, STOPPED, type Step } from '../step.ts';
import { RemoteStore } from './remote-store.ts';

const TIDY_WITHIN_MS = 3 * SECOND;

/** Throws unless the ledger's entry is this very file. */
function checkAgainstLedger({ path, sha256, deliveredAt, isUnderWay }: LedgerEntry, copy: Commit): void {
  if (isUnderWay)
    throw new TransferError(
      'transient',
      'already_delivered',
      'Another transfer with the same business key is being delivered.',
    );
  if (deliveredAt === null)
    throw deliveryUnknown(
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

/** Delivers a staged copy to a connection: it checks the ledger, commits the file, writes the marker, and cleans up. */
export class DeliverStep implements Step {
  readonly #engine: EngineDependencies;
  readonly #job: Job;
  readonly #copy: Commit;
  /** Set once the connection is open. */
  #open: { remote: Remote; store: RemoteStore; committer: Committer } | undefined;
  #isCopyLost = false;
  /** Whether a later attempt could use the parts that the remote has. */
  #keepsParts = true;

  constructor(engine: EngineDependencies, job: Job) {
    this.#engine = engine;
    this.#job = job;
    // Once its bytes have been given up, only the commit is left, as evidence.
    this.#copy = (job.checkpoint?.copy ?? job.commit) as Commit;
  }

  progress(): Progress {
    const { size, wanted } = this.#copy;
    return {
      name: nameOf(wanted),
      bytes: size,
      totalBytes: size,
      ...(this.#open?.store.outgoing?.progress() ?? { sentBytes: 0, bytesPerSecond: null }),
      connections: 1,
      speeds: () => this.#job.speeds,
    };
  }

  async run(signal: AbortSignal): Promise<Outcome> {
    const { path, delivery } = await this.#deliver(signal).catch((error: unknown) => {
      this.#keepsParts = !(error instanceof TransferError && error.kind === 'permanent');
      this.#isCopyLost = isStagedCopyLost(error) || Boolean(this.#open?.store.isCopyLost);
      throw error;
    });
    this.#keepsParts = false;
    const webUrl = await this.#open?.remote.webUrlOf?.(path, AbortSignal.timeout(TIDY_WITHIN_MS)).catch(() => null);
    const usedHandle = this.#open?.store.usedHandle;
    return {
      kind: 'done',
      commit: { ...this.#copy, path },
      ...(usedHandle && { usedHandle }),
      delivery,
      webUrl: webUrl ?? null,
      speeds: this.#job.speeds,
    };
  }

  async partialResult(keepBytes: boolean): Promise<PartialResult> {
    const { checkpoint, speeds } = this.#job;
    const { commit } = this.#open?.committer ?? this.#job;
    const keeps = (keepBytes || commit !== null) && !this.#isCopyLost;
    this.#keepsParts &&= keeps;
    if (!keeps) await this.#engine.staging.discard(this.#copy.staged);
    const hasAdvanced = this.#open?.store.hasAdvanced ?? false;
    return { checkpoint: keeps ? checkpoint : null, commit, file: null, reached: 0, hasAdvanced, speeds };
  }

  async close(isDone: boolean): Promise<void> {
    if (!this.#open) return;
    const { deliveries } = this.#engine;
    const { remote, store, committer } = this.#open;
    try {
      // While a commit is open, its temporary file is the evidence that recovery needs. Once published, it is gone.
      if (committer.commit && (!isDone || store.usedHandle)) return;
      // If this node was frozen, another may have swept the note away before the file was made.
      if (store.temporary) await deliveries.noteLeftover(this.#job, store.temporary.handle, store.temporary.resumeKey);
      if (!this.#keepsParts) await deliveries.giveUpParts(this.#job);
      await deliveries.sweep(this.#job, remote, AbortSignal.timeout(TIDY_WITHIN_MS));
    } finally {
      remote.close();
    }
  }

  async #deliver(signal: AbortSignal): Promise<{ path: string; delivery: Delivery }> {
    const [engine, job, copy] = [this.#engine, this.#job, this.#copy];
    const entry = job.commit || job.resend ? null : await engine.deliveries.ledgerEntry(job);
    if (entry) {
      checkAgainstLedger(entry, copy);
      return { path: entry.path, delivery: 'sent_before' };
    }

    const session = await engine.deliveries.open(job.destination.id, signal);
    const store = new RemoteStore(engine, job, copy, session, signal);
    const committer = new Committer(engine, job, store);
    this.#open = { remote: session.remote, store, committer };
    const { commit, delivery } = await committer
      .save(copy, signal)
      .finally(() => store.outgoing?.close())
      .catch(async (error: unknown) => {
        // The queue also refuses a commit if another transfer has recorded the same business key meanwhile.
        const rival = error === STOPPED && !signal.aborted && (await engine.deliveries.ledgerEntry(job));
        if (rival) checkAgainstLedger({ ...rival, isUnderWay: true }, copy);
        throw error;
      });
    if (delivery) return { path: commit.path, delivery };
    committer.commit = { ...(committer.commit as Commit), isPublished: true };
    if (session.marker) await this.#writeMarker(session, committer.commit, signal);
    return { path: commit.path, delivery: 'sent' };
  }

  async #writeMarker({ remote, marker }: DeliverySession, commit: Commit, signal: AbortSignal): Promise<void> {
    // If the claim has passed on, the marker may have been written, and collected, already.
    if ((await this.#engine.queue.beginCommit(this.#job, commit)) !== 'begun') throw STOPPED;
    const path = patternPath(marker, commit.path, this.#job.id);
    // A marker such as {stem}.txt can have the name of a real file, which must not be emptied.
    const isRealFile = path === commit.path || (await remote.stat(path, signal).catch(ifRefused(null)))?.size;
    if (!isRealFile) await remote.writeEmpty(path, signal);
  }
}

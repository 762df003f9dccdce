import { type Delivery, nameOf } from '@towline/shared';
import { isoTime, SECOND } from '../../lib/clock.ts';
import type { DeliverySession, LedgerEntry } from '../../model/deliveries.ts';
import type { Commit, Job, Outcome, PartialResult, Progress } from '../../model/job.ts';
import type { Remote } from '../../model/remote.ts';
import { patternPath } from '../../model/remote-path.ts';
import { isStagedCopyLost } from '../../model/storage-error.ts';
import { deliveryUnknown } from '../../model/store.ts';
import { fallbackIfRejected, TransferError } from '../../model/transfer-error.ts';
import { Committer } from '../committer.ts';
import { type AttemptDependencies, STOPPED, type Step } from '../step.ts';
import { RemoteStore } from './remote-store.ts';

const CLEANUP_TIMEOUT_MS = 3 * SECOND;

/** Throws unless the ledger entry records a completed delivery of this same content. */
function checkAgainstLedger({ path, sha256, deliveredAt, isInProgress }: LedgerEntry, copy: Commit): void {
  if (isInProgress)
    throw new TransferError(
      'transient',
      'already_delivered',
      'Another transfer with the same business key is being delivered.',
    );
  if (deliveredAt === null)
    throw deliveryUnknown(`An earlier transfer with the same business key was interrupted while delivering "${path}".`);
  if (sha256 === copy.sha256) return;
  const summary = `A different file was already delivered with the same business key, as "${path}" at ${isoTime(deliveredAt)}.`;
  throw new TransferError(
    'permanent',
    'already_delivered',
    `${summary} Use "Send again" to deliver this file as well.`,
  );
}

/** Delivers a staged copy to a connection: it checks the ledger, commits the file, writes the marker, and cleans up. */
export class DeliverStep implements Step {
  readonly #deps: AttemptDependencies;
  readonly #job: Job;
  readonly #copy: Commit;
  /** Set once the connection is open. */
  #open: { remote: Remote; store: RemoteStore; committer: Committer } | undefined;
  #isCopyLost = false;
  /** Whether a later attempt could use the parts that the remote has. */
  #keepsParts = true;

  constructor(deps: AttemptDependencies, job: Job) {
    this.#deps = deps;
    this.#job = job;
    // If the staged bytes have been discarded, only the commit remains to describe the file.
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
    const webUrl = await this.#open?.remote.webUrlOf?.(path, AbortSignal.timeout(CLEANUP_TIMEOUT_MS)).catch(() => null);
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
    const keepsCopy = (keepBytes || commit !== null) && !this.#isCopyLost;
    this.#keepsParts &&= keepsCopy;
    if (!keepsCopy) await this.#deps.staging.discard(this.#copy.staged);
    const hasAdvanced = this.#open?.store.hasAdvanced ?? false;
    return { checkpoint: keepsCopy ? checkpoint : null, commit, file: null, receivedBytes: 0, hasAdvanced, speeds };
  }

  async close(isDone: boolean): Promise<void> {
    if (!this.#open) return;
    const { deliveries } = this.#deps;
    const { remote, store, committer } = this.#open;
    try {
      // While a commit is open, recovery needs its temporary file as evidence. After publishing, that file no longer
      // exists.
      if (committer.commit && (!isDone || store.usedHandle)) return;
      // Record the leftover again: if this node was frozen, another node may have swept the record before the file was
      // created.
      if (store.temporary) await deliveries.noteLeftover(this.#job, store.temporary.handle, store.temporary.resumeKey);
      if (!this.#keepsParts) await deliveries.giveUpParts(this.#job);
      await deliveries.sweep(this.#job, remote, AbortSignal.timeout(CLEANUP_TIMEOUT_MS));
    } finally {
      remote.close();
    }
  }

  async #deliver(signal: AbortSignal): Promise<{ path: string; delivery: Delivery }> {
    const [deps, job, copy] = [this.#deps, this.#job, this.#copy];
    const entry = job.commit || job.resend ? null : await deps.deliveries.ledgerEntry(job);
    if (entry) {
      checkAgainstLedger(entry, copy);
      return { path: entry.path, delivery: 'sent_before' };
    }

    const session = await deps.deliveries.open(job, signal);
    const store = new RemoteStore(deps, job, copy, session, signal);
    const committer = new Committer(deps, job, store);
    this.#open = { remote: session.remote, store, committer };
    const { commit, delivery } = await committer
      .save(copy, signal)
      .finally(() => store.outgoing?.close())
      .catch(async (error: unknown) => {
        // The queue also refuses a commit if another transfer has recorded the same business key meanwhile.
        const competingEntry = error === STOPPED && !signal.aborted && (await deps.deliveries.ledgerEntry(job));
        if (competingEntry) checkAgainstLedger({ ...competingEntry, isInProgress: true }, copy);
        throw error;
      });
    if (delivery) return { path: commit.path, delivery };
    committer.commit = { ...(committer.commit as Commit), isPublished: true };
    if (session.marker) await this.#writeMarker(session, committer.commit, signal);
    return { path: commit.path, delivery: 'sent' };
  }

  async #writeMarker({ remote, marker }: DeliverySession, commit: Commit, signal: AbortSignal): Promise<void> {
    // Verify the claim first. If another attempt has taken over, it may already have written the marker, and the
    // partner may have collected it.
    if ((await this.#deps.set.beginCommit(commit)) !== 'begun') throw STOPPED;
    const path = patternPath(marker, commit.path, this.#job.id);
    // A marker pattern such as {stem}.txt can produce the name of a real file, which must not be truncated.
    const isRealFile = path === commit.path || (await remote.stat(path, signal).catch(fallbackIfRejected(null)))?.size;
    if (!isRealFile) await remote.writeEmpty(path, signal);
  }
}

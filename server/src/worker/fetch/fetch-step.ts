import { posix } from 'node:path';
import type { Checksum, Speeds } from '@towline/shared';
import { orAborted } from '../../lib/abort.ts';
import { MiB } from '../../lib/bytes.ts';
import type { Allowance } from '../../model/allowance.ts';
import { percentDecode } from '../../model/file-name.ts';
import {
  bytesIn,
  type Checkpoint,
  type Commit,
  type EarlierFetch,
  type Job,
  type Outcome,
  type PartialResult,
  type Progress,
  type TransferSource,
} from '../../model/job.ts';
import type { Reading, RemoteFile, Source } from '../../model/source.ts';
import { nameTaken } from '../../model/store.ts';
import { Committer } from '../committer.ts';
import { type AttemptDependencies, STOPPED, type Step, type Workspace } from '../step.ts';
import { checksumsFor, fetchChecksumList, verify } from './checksums.ts';
import type { IncomingFile } from './incoming-file.ts';
import { checkListedSize } from './listed-size.ts';
import { copyContested, resume } from './resume.ts';
import { readIfSmall, SmallFile } from './small-file.ts';
import { StreamedFile } from './streamed-file.ts';

export interface Sources {
  file: Source;
  checksumList: Source | null;
}

/** Returns the source's path from its root, which is how a checksum list may name the file. */
function pathOf(source: TransferSource): string {
  if (source.kind === 'upload') return '';
  return source.kind === 'link' ? percentDecode(new URL(source.url).pathname) : `/${source.path}`;
}

/**
 * Fetches a job's file into staging, where it ends up complete, synced and verified. A file for a home is then
 * published under the same claim. A file for a connection goes back to the queue, so that fetching never waits for a
 * partner.
 */
export class FetchStep implements Step {
  readonly #deps: AttemptDependencies;
  readonly #job: Job;
  readonly #allowance: Allowance;
  readonly #workspace: Workspace;
  /** The job's checkpoint from an earlier attempt. Set to null when the checkpoint turns out to be unusable. */
  #inheritedCheckpoint: Checkpoint | null;
  readonly #source: Source;
  readonly #checksumList: Source | null;
  readonly #isLaterTry: boolean;
  /** The file as its source has described it. It is known before any bytes are read. */
  #answer: RemoteFile | undefined;
  #incoming: IncomingFile | undefined;
  #committer: Committer | undefined;

  /** `isLaterTry` is true if this claim has already tried another source. */
  constructor(
    deps: AttemptDependencies,
    job: Job,
    workspace: Workspace,
    { file, checksumList }: Sources,
    isLaterTry = false,
  ) {
    this.#source = file;
    this.#checksumList = checksumList;
    this.#isLaterTry = isLaterTry;
    this.#deps = deps;
    this.#job = job;
    this.#workspace = workspace;
    this.#allowance = workspace.newAllowance();
    this.#inheritedCheckpoint = job.checkpoint;
  }

  progress(): Progress | null {
    if (!this.#incoming) return null;
    const { file } = this.#incoming;
    return {
      name: this.#job.name ?? file.name,
      ...this.#incoming.progress(),
      totalBytes: file.size,
      resumable: file.version !== null && file.offersRanges,
      speeds: () => this.#speeds(),
    };
  }

  async run(signal: AbortSignal): Promise<Outcome> {
    const job = this.#job;
    // If the user supplied a business key, the ledger decides whether the file is a duplicate.
    const hasUserKey = job.businessKey !== null && !job.pollUntil && !job.options.isListed;
    const { isListed, date: listedDate, previousCopy } = job.options;
    const mayReuseEarlierFetch = job.isRepeatable && this.#workspace.local && !hasUserKey;
    const earlierFetch = previousCopy ?? (mayReuseEarlierFetch ? await this.#deps.set.earlierFetch() : null);
    const { earlier, reading } = earlierFetch ? await this.#requestIfChanged(earlierFetch, signal) : {};
    if (earlier) return { kind: 'done', commit: earlier, delivery: 'already_there', speeds: null };
    const { incoming, fetched } = await this.#fetch(reading, signal);
    this.#source.close?.();
    await this.#deps.set.onFetched(fetched.size);
    if (previousCopy?.sha256 === fetched.sha256) {
      await this.#keepOrDiscardBytes(false);
      const commit = { ...fetched, path: previousCopy.path, stamp: previousCopy.stamp };
      return { kind: 'done', commit, delivery: 'already_there', speeds: this.#speeds() };
    }
    const copy = await incoming.store(fetched, isListed ? (incoming.file.modifiedAt ?? listedDate) : undefined);
    if (job.destination.kind === 'connection') {
      const { checkpoint, ...rest } = await this.partialResult(true);
      return { kind: 'staged', partial: { ...rest, checkpoint: checkpoint && { ...checkpoint, copy } } };
    }
    // A scheduled link whose content differs from the last fetch counts as changed, even if it has reverted to an older
    // version.
    const hasChanged = earlierFetch && job.pollUntil && !isListed && earlierFetch.sha256 !== copy.sha256;
    const store = this.#deps.homeStoreFor(hasChanged ? { ...job, isRepeatable: false } : job);
    this.#committer = new Committer(this.#deps, job, store);
    return { kind: 'done', ...(await this.#committer.save(copy, signal)), speeds: this.#speeds() };
  }

  async partialResult(keepBytes: boolean): Promise<PartialResult> {
    const commit = this.#committer?.commit ?? null;
    const checkpoint = commit ? null : await this.#keepOrDiscardBytes(keepBytes);
    const file = this.#incoming?.file ?? this.#answer ?? null;
    return { commit, checkpoint, file, speeds: this.#speeds(), receivedBytes: this.progress()?.bytes ?? 0 };
  }

  async close(isDone: boolean): Promise<void> {
    this.#allowance.release();
    await this.#closeFiles();
    if (isDone && this.#committer?.commit) await this.#deps.staging.discard(this.#committer.commit.staged);
  }

  #speeds(): Speeds | null {
    return this.#incoming?.speeds() ?? this.#job.speeds;
  }

  /**
   * Makes a conditional request if an earlier transfer's file is still in place. Returns that file as `earlier` if the
   * source is unchanged, or the new `reading` if it has changed. Returns neither if no conditional request is possible.
   */
  async #requestIfChanged(
    earlierFetch: EarlierFetch,
    signal: AbortSignal,
  ): Promise<{ earlier?: Commit; reading?: Reading }> {
    const [job, source] = [this.#job, this.#source];
    const { version, size } = earlierFetch;
    if (!version || !source.openIfChanged || job.checkpoint || this.#checksumList) return {};
    const { exactSize = size, previousCopy } = job.options;
    if (exactSize !== size && !earlierFetch.verified) return {};
    const stamp = previousCopy ? previousCopy.stamp : await this.#workspace.local?.find(earlierFetch);
    if (!stamp && !previousCopy) return {};
    const reading = await source.openIfChanged({ version, size }, signal);
    if (reading) return { reading };
    return { earlier: { ...earlierFetch, stamp: stamp ?? undefined, wanted: earlierFetch.path, staged: '' } };
  }

  /** Fails early to avoid a large download that could not be saved. */
  async #checkNameIsFree(path: string, size: number | null): Promise<void> {
    const job = this.#job;
    if (job.ifExists !== 'fail' || job.destination.kind !== 'home' || (size ?? 0) < MiB) return;
    const existing = await this.#workspace.local?.stat(path);
    if (existing && existing.size !== size) throw nameTaken(path, existing.size === null ? 'not_a_file' : 'other');
  }

  /**
   * Throws if the file cannot be saved. Call it before the first byte is read, because a mailbox removes a file that is
   * read. Resolves to the checksums that the file must have.
   */
  async #admit(file: RemoteFile, wanted: string, checksums: Checksum[], presentBytes: number): Promise<Checksum[]> {
    const job = this.#job;
    // A checksum takes precedence over the listed size. This early check only avoids a useless download.
    if (checksums.length === 0 && file.size !== null) checkListedSize(job, file, file.size);
    await this.#checkNameIsFree(wanted, file.size);
    const names = [file.name, ...file.aliases, job.options.formerName ?? job.name ?? file.name];
    const expected = checksums.length === 0 ? [] : await checksumsFor(checksums, names, pathOf(job.source));
    await this.#allowance.expect(presentBytes, file.size === null ? null : file.size - presentBytes);
    return expected;
  }

  /** `changed` is the answer to a conditional request, if there was one. */
  async #fetch(
    changed: Reading | undefined,
    signal: AbortSignal,
  ): Promise<{ incoming: IncomingFile; fetched: Commit }> {
    const [deps, job] = [this.#deps, this.#job];
    if (job.requiredSpaceBytes !== null) {
      const presentBytes = bytesIn(job.checkpoint?.ranges ?? []);
      await this.#allowance.expect(presentBytes, job.requiredSpaceBytes - presentBytes);
    }
    if (this.#inheritedCheckpoint?.contested) {
      const [contested, { stagedName }] = [this.#inheritedCheckpoint, this.#workspace];
      this.#inheritedCheckpoint = await copyContested(deps, job, contested, stagedName, this.#allowance, signal);
    }
    const checksums = this.#checksumList ? await fetchChecksumList(this.#checksumList, signal) : job.checksums;

    const opened = changed ?? (await this.#open(signal));
    const { file } = opened;
    this.#answer = file;
    if (opened instanceof StreamedFile) this.#incoming = opened;
    else await this.#dropEarlierBytes(file);
    const wanted = posix.join(job.folder, job.name ?? file.name);
    const expected = await this.#admit(file, wanted, checksums, this.#incoming?.progress().bytes ?? 0);
    const incoming = opened instanceof StreamedFile ? opened : await this.#startFromScratch(opened, signal);
    this.#incoming = incoming;

    const algorithms = expected.map(({ algorithm }) => algorithm);
    const digests = await incoming.receive(['sha256', ...algorithms], this.#allowance, signal);
    verify(expected, digests);
    const size = incoming.progress().bytes;
    const isSizeConfirmed = expected.length > 0 || checkListedSize(job, incoming.file, size);
    const fetched = {
      staged: incoming.stagedName,
      wanted,
      path: wanted,
      size,
      sha256: digests.get('sha256') ?? '',
      version: file.version,
      verified: expected.length > 0,
      isEndInDoubt: !isSizeConfirmed && incoming.file.isEndInDoubt,
    };
    return { incoming, fetched };
  }

  /**
   * If `keepBytes` is set, keeps the bytes that a later attempt can use and returns their checkpoint. Otherwise deletes
   * them.
   */
  async #keepOrDiscardBytes(keepBytes: boolean): Promise<Checkpoint | null> {
    const checkpoint = keepBytes ? await (this.#incoming?.salvage() ?? this.#inheritedCheckpoint) : null;
    await this.#closeFiles();
    const name = this.#incoming?.stagedName ?? this.#inheritedCheckpoint?.staged;
    if (name && !checkpoint) await this.#deps.staging.discard(name);
    return checkpoint;
  }

  async #closeFiles(): Promise<void> {
    this.#source.close?.();
    await this.#incoming?.close();
  }

  /** Resolves to the resumed file if the earlier bytes are usable, and otherwise to a reading of the whole file. */
  async #open(signal: AbortSignal): Promise<StreamedFile | Reading> {
    const [deps, job, source, checkpoint] = [this.#deps, this.#job, this.#source, this.#inheritedCheckpoint];
    const staged = checkpoint && (await deps.staging.reopen(checkpoint.staged, checkpoint.ranges.at(-1)?.end ?? 0));
    if (!checkpoint || !staged) return source.open(signal);

    const resumption = await resume(source, checkpoint, staged, signal).catch((error: unknown) => {
      staged.close();
      throw error;
    });
    if (resumption.kind === 'already whole')
      return new StreamedFile(deps, job, { source, staged, checkpoint, reading: null, offset: 0 });
    if (resumption.kind === 'resumed')
      return new StreamedFile(deps, job, { ...resumption, source, staged, checkpoint });
    staged.close();
    return resumption.reading;
  }

  /** Call this only after the site has answered, so that an expired link does not lose the earlier bytes. */
  async #dropEarlierBytes(file: RemoteFile): Promise<void> {
    const { queue, staging } = this.#deps;
    // Check the mount again, because the site may have taken a long time to answer.
    await this.#workspace.checkMounted();
    // Reset the checkpoint. After a crash, the previous source's checkpoint would otherwise be applied to this source's
    // bytes.
    const staged = this.#workspace.stagedName;
    if (this.#isLaterTry && !(await queue.saveCheckpoint(this.#job, { staged, file, ranges: [] }))) throw STOPPED;
    if (this.#inheritedCheckpoint) await staging.discard(this.#inheritedCheckpoint.staged);
    this.#inheritedCheckpoint = null;
  }

  /** Only links are read into memory. For other sources, a file in staging must exist before anything is read. */
  async #startFromScratch(answer: Reading, signal: AbortSignal): Promise<IncomingFile> {
    const [deps, job, { stagedName }] = [this.#deps, this.#job, this.#workspace];
    const body = job.source.kind === 'link' ? await readIfSmall(answer, deps.clock) : { reading: answer };
    if ('chunks' in body) return new SmallFile(deps.staging, stagedName, answer.file, body.chunks);
    if (deps.set.mustWaitToStream(answer)) {
      await orAborted(deps.set.started, signal);
      await this.#workspace.checkMounted();
    }
    const staged = await deps.staging.create(stagedName);
    return new StreamedFile(deps, job, { ...body, source: this.#source, staged, checkpoint: null, offset: 0 });
  }
}

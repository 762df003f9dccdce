import { posix } from 'node:path';
import type { Speeds } from '@towline/shared';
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
import type { StagedFile } from '../../model/staging.ts';
import { nameTaken } from '../../model/store.ts';
import { Committer } from '../committer.ts';
import { STOPPED, type Step, type WorkerDependencies, type Workspace } from '../step.ts';
import { checksumsFor, fetchChecksumList, verify } from './checksums.ts';
import { checkListedSize } from './listed-size.ts';
import { ParallelDownload } from './parallel-download.ts';
import { PartialFile } from './partial-file.ts';
import { copyContested, resume } from './resume.ts';
import { SpeedTrace } from './speed-trace.ts';

export interface Sources {
  file: Source;
  checksumList: Source | null;
}

interface Opened {
  partialFile: PartialFile;
  /** Null if every byte is on disk already. */
  reading: Reading | null;
  offset: number;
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
  readonly #deps: WorkerDependencies;
  readonly #job: Job;
  readonly #trace: SpeedTrace;
  readonly #allowance: Allowance;
  readonly #workspace: Workspace;
  /** The job's checkpoint from an earlier attempt. Set to null when the checkpoint turns out to be unusable. */
  #inheritedCheckpoint: Checkpoint | null;
  readonly #source: Source;
  readonly #checksumList: Source | null;
  readonly #isLaterTry: boolean;
  #partialFile: PartialFile | undefined;
  #download: ParallelDownload | undefined;
  #committer: Committer | undefined;

  /** `isLaterTry` is true if this claim has already tried another source. */
  constructor(
    deps: WorkerDependencies,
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
    this.#trace = new SpeedTrace(job.speeds, deps.clock.now());
    this.#workspace = workspace;
    this.#allowance = workspace.newAllowance();
    this.#inheritedCheckpoint = job.checkpoint;
  }

  progress(): Progress | null {
    if (!this.#partialFile) return null;
    const { file, pieces } = this.#partialFile;
    return {
      name: this.#job.name ?? file.name,
      bytes: pieces.bytes(),
      totalBytes: file.size,
      bytesPerSecond: this.#download?.bytesPerSecond ?? null,
      resumable: file.version !== null && file.offersRanges,
      connections: this.#download?.connections ?? 0,
      speeds: () => this.#speeds(),
    };
  }

  async run(signal: AbortSignal): Promise<Outcome> {
    const job = this.#job;
    // If the user supplied a business key, the ledger decides whether the file is a duplicate.
    const hasUserKey = job.businessKey !== null && !job.pollUntil && !job.options.isListed;
    const { isListed, date: listedDate, previousCopy } = job.options;
    const mayReuseEarlierFetch = job.isRepeatable && this.#workspace.local && !hasUserKey;
    const earlierFetch = previousCopy ?? (mayReuseEarlierFetch ? await this.#deps.queue.earlierFetch(job) : null);
    const { earlier, reading } = earlierFetch ? await this.#requestIfChanged(earlierFetch, signal) : {};
    if (earlier) return { kind: 'done', commit: earlier, delivery: 'already_there', speeds: null };
    const fetched = await this.#fetch(reading, signal);
    if (previousCopy?.sha256 === fetched.sha256) {
      await this.#keepOrDiscardBytes(false);
      const commit = { ...fetched, path: previousCopy.path, stamp: previousCopy.stamp };
      return { kind: 'done', commit, delivery: 'already_there', speeds: this.#speeds() };
    }
    const date = isListed ? (this.#partialFile?.file.modifiedAt ?? listedDate) : undefined;
    const copy = date === undefined ? fetched : await this.#deps.staging.withDate(fetched, date);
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
    const file = this.#partialFile?.file ?? null;
    return { commit, checkpoint, file, speeds: this.#speeds(), receivedBytes: this.progress()?.bytes ?? 0 };
  }

  async close(isDone: boolean): Promise<void> {
    this.#allowance.release();
    await this.#closeFiles();
    if (isDone && this.#committer?.commit) await this.#deps.staging.discard(this.#committer.commit.staged);
  }

  #speeds(): Speeds | null {
    return this.#download ? this.#trace.speeds(this.#deps.clock.now()) : this.#job.speeds;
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
    return {
      earlier: {
        ...earlierFetch,
        stamp: stamp ?? undefined,
        wanted: earlierFetch.path,
        staged: this.#workspace.stagedName,
      },
    };
  }

  /** Fails early to avoid a large download that could not be saved. */
  async #checkNameIsFree(path: string, size: number | null): Promise<void> {
    const job = this.#job;
    if (job.ifExists !== 'fail' || job.destination.kind !== 'home' || (size ?? 0) < MiB) return;
    const existing = await this.#workspace.local?.stat(path);
    if (existing && existing.size !== size) throw nameTaken(path, existing.size === null ? 'not_a_file' : 'other');
  }

  async #fetch(opened: Reading | undefined, signal: AbortSignal): Promise<Commit> {
    const { limits, clock } = this.#deps;
    const [job, allowance] = [this.#job, this.#allowance];
    if (job.requiredSpaceBytes !== null) {
      const presentBytes = bytesIn(job.checkpoint?.ranges ?? []);
      await allowance.expect(presentBytes, job.requiredSpaceBytes - presentBytes);
    }
    const [source, checksumList] = [this.#source, this.#checksumList];
    if (this.#inheritedCheckpoint?.contested)
      this.#inheritedCheckpoint = await copyContested(
        this.#deps,
        job,
        this.#inheritedCheckpoint,
        this.#workspace.stagedName,
        allowance,
        signal,
      );
    const checksums = checksumList ? await fetchChecksumList(checksumList, signal) : job.checksums;

    const { partialFile, reading, offset } = await (opened
      ? this.#startFromScratch(opened)
      : this.#open(source, signal));
    const { file, pieces } = partialFile;
    const name = job.name ?? file.name;
    const wanted = posix.join(job.folder, name);
    // A checksum takes precedence over the listed size. This early check only avoids a useless download.
    if (checksums.length === 0 && file.size !== null) checkListedSize(job, file, file.size);
    await this.#checkNameIsFree(wanted, file.size);
    const expected =
      checksums.length === 0
        ? []
        : await checksumsFor(checksums, [file.name, ...file.aliases, name], pathOf(job.source));
    await allowance.expect(pieces.bytes(), file.size === null ? null : file.size - pieces.bytes());
    partialFile.hashWith(['sha256', ...expected.map(({ algorithm }) => algorithm)]);
    if (reading) {
      this.#download = new ParallelDownload({
        source,
        site: job.source.kind === 'link' ? job.source.site : '',
        partial: partialFile,
        allowance,
        limits,
        trace: this.#trace,
        clock,
      });
      await this.#download.run(reading, offset, signal);
    }

    const { digests, stamp } = await partialFile.finish(signal);
    verify(expected, digests);
    const isSizeConfirmed = expected.length > 0 || checkListedSize(job, partialFile.file, pieces.bytes());
    return {
      staged: partialFile.staged.name,
      wanted,
      path: wanted,
      size: pieces.bytes(),
      sha256: digests.get('sha256') ?? '',
      stamp,
      version: file.version,
      verified: expected.length > 0,
      isEndInDoubt: !isSizeConfirmed && partialFile.file.isEndInDoubt,
    };
  }

  /**
   * If `keepBytes` is set, keeps the bytes that a later attempt can use and returns their checkpoint. Otherwise deletes
   * them.
   */
  async #keepOrDiscardBytes(keepBytes: boolean): Promise<Checkpoint | null> {
    const checkpoint = keepBytes ? await (this.#partialFile?.salvage() ?? this.#inheritedCheckpoint) : null;
    await this.#closeFiles();
    const name = this.#partialFile?.staged.name ?? this.#inheritedCheckpoint?.staged;
    if (name && !checkpoint) await this.#deps.staging.discard(name);
    return checkpoint;
  }

  async #closeFiles(): Promise<void> {
    this.#source.close?.();
    await this.#partialFile?.close();
  }

  async #open(source: Source, signal: AbortSignal): Promise<Opened> {
    const { staging } = this.#deps;
    const checkpoint = this.#inheritedCheckpoint;
    const keptFile = checkpoint && (await staging.reopen(checkpoint.staged, checkpoint.ranges.at(-1)?.end ?? 0));
    if (!checkpoint || !keptFile) return this.#startFromScratch(await source.open(signal));

    const resumption = await resume(source, checkpoint, keptFile, signal).catch((error: unknown) => {
      keptFile.close();
      throw error;
    });
    if (resumption.kind === 'already whole')
      return { partialFile: this.#createPartialFile(keptFile, checkpoint.file, checkpoint), reading: null, offset: 0 };
    if (resumption.kind === 'resumed')
      return { ...resumption, partialFile: this.#createPartialFile(keptFile, resumption.reading.file, checkpoint) };
    keptFile.close();
    return this.#startFromScratch(resumption.reading);
  }

  /** The old bytes are deleted only after the site has answered, so that an expired link does not lose them. */
  async #startFromScratch(reading: Reading): Promise<Opened> {
    const staged = this.#workspace.stagedName;
    // Check the mount again, because the site may have taken a long time to answer.
    await this.#workspace.checkMounted();
    // Reset the checkpoint. After a crash, the previous source's checkpoint would otherwise be applied to this source's
    // bytes.
    if (
      this.#isLaterTry &&
      !(await this.#deps.queue.saveCheckpoint(this.#job, { staged, file: reading.file, ranges: [] }))
    )
      throw STOPPED;
    if (this.#inheritedCheckpoint) await this.#deps.staging.discard(this.#inheritedCheckpoint.staged);
    this.#inheritedCheckpoint = null;
    return {
      partialFile: this.#createPartialFile(await this.#deps.staging.create(staged), reading.file, null),
      reading,
      offset: 0,
    };
  }

  #createPartialFile(staged: StagedFile, file: RemoteFile, from: Checkpoint | null): PartialFile {
    const { clock, queue } = this.#deps;
    this.#partialFile = new PartialFile({
      staged,
      file,
      present: from?.ranges ?? [],
      prefix: from?.prefix,
      clock,
      saveCheckpoint: (checkpoint) => queue.saveCheckpoint(this.#job, checkpoint),
    });
    return this.#partialFile;
  }
}

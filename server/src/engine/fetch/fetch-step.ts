import { posix } from 'node:path';
import type { Speeds } from '@towline/shared';
import type { Allowance } from '../../core/allowance.ts';
import { percentDecoded } from '../../core/file-name.ts';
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
} from '../../core/job.ts';
import type { Reading, RemoteFile, Source } from '../../core/source.ts';
import type { StagedFile } from '../../core/staging.ts';
import { nameTaken } from '../../core/store.ts';
import { MiB } from '../../lib/bytes.ts';
import { Committer } from '../committer.ts';
import { type EngineDependencies, STOPPED, type Step, type Workplace } from '../step.ts';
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

/** From its root, as a list of checksums may name it. */
function pathOf(source: TransferSource): string {
  if (source.kind === 'upload') return '';
  return source.kind === 'link' ? percentDecoded(new URL(source.url).pathname) : `/${source.path}`;
}

/**
 * Gets a job's file into staging, whole, synced and verified. One for a home is then published under the same claim.
 * One for a connection goes back to the queue, so that fetching never waits for a partner.
 */
export class FetchStep implements Step {
  readonly #engine: EngineDependencies;
  readonly #job: Job;
  readonly #trace: SpeedTrace;
  readonly #allowance: Allowance;
  readonly #workplace: Workplace;
  /** The job's checkpoint, until it is taken up or found to be of no use. */
  #inherited: Checkpoint | null;
  readonly #source: Source;
  readonly #checksumList: Source | null;
  readonly #isLaterTry: boolean;
  #partialFile: PartialFile | undefined;
  #download: ParallelDownload | undefined;
  #committer: Committer | undefined;

  /** `isLaterTry` if this claim has tried another source before. */
  constructor(
    engine: EngineDependencies,
    job: Job,
    workplace: Workplace,
    { file, checksumList }: Sources,
    isLaterTry = false,
  ) {
    this.#source = file;
    this.#checksumList = checksumList;
    this.#isLaterTry = isLaterTry;
    this.#engine = engine;
    this.#job = job;
    this.#trace = new SpeedTrace(job.speeds, engine.clock.now());
    this.#workplace = workplace;
    this.#allowance = workplace.newAllowance();
    this.#inherited = job.checkpoint;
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
    // A business key of the user's own is for the ledger to judge.
    const hasOwnKey = job.businessKey !== null && !job.pollUntil && !job.options.isListed;
    const { isListed, date: listedDate, previousCopy } = job.options;
    const mayBeKnown = job.isRepeatable && this.#workplace.local && !hasOwnKey;
    const known = previousCopy ?? (mayBeKnown ? await this.#engine.queue.earlierFetch(job) : null);
    const { earlier, reading } = known ? await this.#askIfChanged(known, signal) : {};
    if (earlier) return { kind: 'done', commit: earlier, delivery: 'already_there', speeds: null };
    const fetched = await this.#fetch(reading, signal);
    if (previousCopy?.sha256 === fetched.sha256) {
      await this.#leaveOnDisk(false);
      const commit = { ...fetched, path: previousCopy.path, stamp: previousCopy.stamp };
      return { kind: 'done', commit, delivery: 'already_there', speeds: this.#speeds() };
    }
    const date = isListed ? (this.#partialFile?.file.modifiedAt ?? listedDate) : undefined;
    const copy = date === undefined ? fetched : await this.#engine.staging.withDate(fetched, date);
    if (job.destination.kind === 'connection') {
      const { checkpoint, ...rest } = await this.partialResult(true);
      return { kind: 'staged', partial: { ...rest, checkpoint: checkpoint && { ...checkpoint, copy } } };
    }
    // A scheduled link that has gone back to an older content has changed all the same.
    const hasChanged = known && job.pollUntil && !isListed && known.sha256 !== copy.sha256;
    const store = this.#engine.homeStoreFor(hasChanged ? { ...job, isRepeatable: false } : job);
    this.#committer = new Committer(this.#engine, job, store);
    return { kind: 'done', ...(await this.#committer.save(copy, signal)), speeds: this.#speeds() };
  }

  async partialResult(keepBytes: boolean): Promise<PartialResult> {
    const commit = this.#committer?.commit ?? null;
    const checkpoint = commit ? null : await this.#leaveOnDisk(keepBytes);
    const file = this.#partialFile?.file ?? null;
    return { commit, checkpoint, file, speeds: this.#speeds(), reached: this.progress()?.bytes ?? 0 };
  }

  async close(isDone: boolean): Promise<void> {
    this.#allowance.release();
    await this.#closeFiles();
    if (isDone && this.#committer?.commit) await this.#engine.staging.discard(this.#committer.commit.staged);
  }

  #speeds(): Speeds | null {
    return this.#download ? this.#trace.speeds(this.#engine.clock.now()) : this.#job.speeds;
  }

  /** If an earlier transfer's file is still in its place: that file if the source has not changed, or else the new reading. */
  async #askIfChanged(known: EarlierFetch, signal: AbortSignal): Promise<{ earlier?: Commit; reading?: Reading }> {
    const [job, source] = [this.#job, this.#source];
    const { version, size } = known;
    if (!version || !source.openIfChanged || job.checkpoint || this.#checksumList) return {};
    const { exactSize = size, previousCopy } = job.options;
    if (exactSize !== size && !known.verified) return {};
    const stamp = previousCopy ? previousCopy.stamp : await this.#workplace.local?.find(known);
    if (!stamp && !previousCopy) return {};
    const reading = await source.openIfChanged({ version, size }, signal);
    if (reading) return { reading };
    return { earlier: { ...known, stamp: stamp ?? undefined, wanted: known.path, staged: this.#workplace.stagedName } };
  }

  /** Spares a large download that could not be saved. */
  async #checkNameIsFree(path: string, size: number | null): Promise<void> {
    const job = this.#job;
    if (job.ifExists !== 'fail' || job.destination.kind !== 'home' || (size ?? 0) < MiB) return;
    const there = await this.#workplace.local?.stat(path);
    if (there && there.size !== size) throw nameTaken(path, there.size === null ? 'not_a_file' : 'other');
  }

  async #fetch(opened: Reading | undefined, signal: AbortSignal): Promise<Commit> {
    const { limits, clock } = this.#engine;
    const [job, allowance] = [this.#job, this.#allowance];
    if (job.heldForBytes !== null) {
      const present = bytesIn(job.checkpoint?.ranges ?? []);
      await allowance.expect(present, job.heldForBytes - present);
    }
    const [source, checksumList] = [this.#source, this.#checksumList];
    if (this.#inherited?.contested)
      this.#inherited = await copyContested(
        this.#engine,
        job,
        this.#inherited,
        this.#workplace.stagedName,
        allowance,
        signal,
      );
    const checksums = checksumList ? await fetchChecksumList(checksumList, signal) : job.checksums;

    const { partialFile, reading, offset } = await (opened ? this.#startAfresh(opened) : this.#open(source, signal));
    const { file, pieces } = partialFile;
    const name = job.name ?? file.name;
    const wanted = posix.join(job.folder, name);
    // A checksum outranks the listed size. This first check only spares a download.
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
    const isWhole = expected.length > 0 || checkListedSize(job, partialFile.file, pieces.bytes());
    return {
      staged: partialFile.staged.name,
      wanted,
      path: wanted,
      size: pieces.bytes(),
      sha256: digests.get('sha256') ?? '',
      stamp,
      version: file.version,
      verified: expected.length > 0,
      isEndInDoubt: !isWhole && partialFile.file.isEndInDoubt,
    };
  }

  /** Keeps what a later attempt can use, if that is wanted, and deletes the rest. */
  async #leaveOnDisk(keepBytes: boolean): Promise<Checkpoint | null> {
    const checkpoint = keepBytes ? await (this.#partialFile?.salvage() ?? this.#inherited) : null;
    await this.#closeFiles();
    const name = this.#partialFile?.staged.name ?? this.#inherited?.staged;
    if (name && !checkpoint) await this.#engine.staging.discard(name);
    return checkpoint;
  }

  async #closeFiles(): Promise<void> {
    this.#source.close?.();
    await this.#partialFile?.close();
  }

  async #open(source: Source, signal: AbortSignal): Promise<Opened> {
    const { staging } = this.#engine;
    const checkpoint = this.#inherited;
    const kept = checkpoint && (await staging.reopen(checkpoint.staged, checkpoint.ranges.at(-1)?.end ?? 0));
    if (!checkpoint || !kept) return this.#startAfresh(await source.open(signal));

    const resumption = await resume(source, checkpoint, kept, signal).catch((error: unknown) => {
      kept.close();
      throw error;
    });
    if (resumption.kind === 'already whole')
      return { partialFile: this.#adopt(kept, checkpoint.file, checkpoint), reading: null, offset: 0 };
    if (resumption.kind === 'resumed')
      return { ...resumption, partialFile: this.#adopt(kept, resumption.reading.file, checkpoint) };
    kept.close();
    return this.#startAfresh(resumption.reading);
  }

  /** The old bytes go only now that the site has answered, so an expired link does not cost them. */
  async #startAfresh(reading: Reading): Promise<Opened> {
    const staged = this.#workplace.stagedName;
    // The site may have taken long to answer.
    await this.#workplace.checkMounted();
    // After a crash, a checkpoint of the earlier try would pass this source's bytes off as its own.
    if (
      this.#isLaterTry &&
      !(await this.#engine.queue.saveCheckpoint(this.#job, { staged, file: reading.file, ranges: [] }))
    )
      throw STOPPED;
    if (this.#inherited) await this.#engine.staging.discard(this.#inherited.staged);
    this.#inherited = null;
    return {
      partialFile: this.#adopt(await this.#engine.staging.create(staged), reading.file, null),
      reading,
      offset: 0,
    };
  }

  #adopt(staged: StagedFile, file: RemoteFile, from: Checkpoint | null): PartialFile {
    const { clock, queue } = this.#engine;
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

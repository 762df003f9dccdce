import type { HashAlgorithm, Speeds } from '@towline/shared';
import type { Allowance } from '../../model/allowance.ts';
import type { Checkpoint, Commit, Job } from '../../model/job.ts';
import type { Reading, RemoteFile, Source } from '../../model/source.ts';
import type { StagedFile } from '../../model/staging.ts';
import type { WorkerDependencies } from '../step.ts';
import type { IncomingFile } from './incoming-file.ts';
import { ParallelDownload } from './parallel-download.ts';
import { PartialFile } from './partial-file.ts';
import { SpeedTrace } from './speed-trace.ts';

interface Start {
  source: Source;
  staged: StagedFile;
  /** The bytes that `staged` holds already. */
  checkpoint: Checkpoint | null;
  /** Supplies the bytes from `offset` on. Null if every byte is on disk already. */
  reading: Reading | null;
  offset: number;
}

/** A file that is written to staging as it arrives. */
export class StreamedFile implements IncomingFile {
  readonly #deps: WorkerDependencies;
  readonly #job: Job;
  readonly #start: Start;
  readonly #partial: PartialFile;
  readonly #trace: SpeedTrace;
  #download: ParallelDownload | undefined;
  #stamp: string | undefined;

  constructor(deps: WorkerDependencies, job: Job, start: Start) {
    const { staged, checkpoint, reading } = start;
    this.#deps = deps;
    this.#job = job;
    this.#start = start;
    this.#trace = new SpeedTrace(job.speeds, deps.clock.now());
    this.#partial = new PartialFile({
      staged,
      file: (reading?.file ?? checkpoint?.file) as RemoteFile,
      present: checkpoint?.ranges ?? [],
      prefix: checkpoint?.prefix,
      clock: deps.clock,
      saveCheckpoint: (latest) => deps.queue.saveCheckpoint(job, latest),
    });
  }

  get stagedName(): string {
    return this.#partial.staged.name;
  }

  get file(): RemoteFile {
    return this.#partial.file;
  }

  progress(): ReturnType<IncomingFile['progress']> {
    return {
      bytes: this.#partial.pieces.bytes(),
      bytesPerSecond: this.#download?.bytesPerSecond ?? null,
      connections: this.#download?.connections ?? 0,
    };
  }

  speeds(): Speeds | null {
    return this.#download ? this.#trace.speeds(this.#deps.clock.now()) : null;
  }

  async receive(
    algorithms: HashAlgorithm[],
    allowance: Allowance,
    signal: AbortSignal,
  ): Promise<Map<HashAlgorithm, string>> {
    const [{ limits, clock }, { source, reading, offset }, partial] = [this.#deps, this.#start, this.#partial];
    partial.hashWith(algorithms);
    if (reading) {
      const site = this.#job.source.kind === 'link' ? this.#job.source.site : '';
      this.#download = new ParallelDownload({ source, site, partial, allowance, limits, trace: this.#trace, clock });
      await this.#download.run(reading, offset, signal);
    }
    const { digests, stamp } = await partial.finish(signal);
    this.#stamp = stamp;
    return digests;
  }

  async store(copy: Commit, date: number | undefined): Promise<Commit> {
    const stamped = { ...copy, stamp: this.#stamp };
    return date === undefined ? stamped : this.#deps.staging.withDate(stamped, date);
  }

  salvage(): Promise<Checkpoint | null> {
    return this.#partial.salvage();
  }

  close(): Promise<void> {
    return this.#partial.close();
  }
}

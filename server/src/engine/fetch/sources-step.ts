import type { ErrorCode } from '@towline/shared';
import { bytesIn, type Job, type Outcome, type PartialResult, type Progress } from '../../core/job.ts';
import type { Source } from '../../core/source.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { orAborted } from '../../lib/abort.ts';
import { type EngineDependencies, SPOILS_BYTES, type Step, type Workplace } from '../step.ts';
import { FetchStep } from './fetch-step.ts';
import { alone, type Mirror, MirrorPool, mirrorOf, mostTelling } from './mirrors.ts';

/** No other mirror would mend these. */
const OUR_OWN: ErrorCode[] = [
  'checksum_unavailable',
  'disk_full',
  'disk_missing',
  'quota_exceeded',
  'storage_error',
  'staged_copy_lost',
  'name_taken',
  'internal',
];

/** Unless they were met before any bytes came, when they rest on nothing but the size that a mirror claims. */
const BY_ITS_SIZE: ErrorCode[] = ['quota_exceeded', 'name_taken'];

/** Fetches a job's file from its source, or from one of its mirrors after another. */
export class SourcesStep implements Step {
  readonly #engine: EngineDependencies;
  readonly #upload: Source | undefined;
  /** With what the last try has left. */
  #job: Job;
  #workplace: Workplace | undefined;
  #checksumList: (() => Source) | null = null;
  #try: FetchStep | undefined;
  #stopTry: AbortController | undefined;
  #left: PartialResult | undefined;

  constructor(engine: EngineDependencies, job: Job, upload: Source | undefined) {
    this.#engine = engine;
    this.#job = job;
    this.#upload = upload;
  }

  progress(): Progress | null {
    return this.#try?.progress() ?? null;
  }

  async run(signal: AbortSignal): Promise<Outcome> {
    const { files, checksumList } = this.#engine.sourcesFor(this.#job);
    this.#checksumList = checksumList;
    this.#workplace = await orAborted(this.#engine.workplaceFor(this.#job), signal);
    if (files.length > 1)
      return this.#fromMirrors(
        files.map((make, number) => ({ number, make, failure: null })),
        signal,
      );
    const source = this.#upload ?? files[0]?.();
    if (source) return this.#stepFor(source).run(signal);
    throw new TransferError(
      'permanent',
      'source_missing',
      'Towline does not have the bytes of this upload. Send it again.',
    );
  }

  async partialResult(keepBytes: boolean): Promise<PartialResult> {
    if (this.#try) return this.#try.partialResult(keepBytes);
    const { checkpoint, speeds } = this.#job;
    if (checkpoint && !keepBytes) await this.#engine.staging.discard(checkpoint.staged);
    return { commit: null, file: null, reached: 0, speeds, ...this.#left, checkpoint: keepBytes ? checkpoint : null };
  }

  async close(isDone: boolean): Promise<void> {
    await this.#try?.close(isDone);
  }

  #stepFor(file: Source): FetchStep {
    const sources = { file, checksumList: this.#checksumList?.() ?? null };
    this.#try = new FetchStep(this.#engine, this.#job, this.#workplace as Workplace, sources, this.#left !== undefined);
    return this.#try;
  }

  /** With a checksum, all together, and if that gives wrong bytes, one by one. Without, only one by one. */
  async #fromMirrors(mirrors: Mirror[], signal: AbortSignal): Promise<Outcome> {
    const stop = (): void => this.#stopTry?.abort(signal.reason);
    signal.addEventListener('abort', stop);
    const usable = (): Mirror[] => mirrors.filter(({ failure }) => !failure);
    const holder = (): number | null => mirrorOf(this.#job.checkpoint?.file.version);
    let mayPool = (this.#job.checksums.length > 0 || this.#checksumList !== null) && holder() === null;
    for (let left = usable(); left[0]; left = usable()) {
      const pool = mayPool ? new MirrorPool(left, this.#engine.clock) : null;
      const mirror = left.find(({ number }) => number === holder()) ?? left[0];
      const before = this.#job.checkpoint;
      const result = await this.#tryFrom(pool ?? alone(mirror), signal);
      if (!(result instanceof TransferError)) return result;
      const blamed = pool ? pool.onlyOneUsed : mirror;
      if (blamed) blamed.failure = result;
      mayPool &&= !SPOILS_BYTES.includes(result.code) && usable().length < left.length;
      // A break after progress is mended by going on later, which keeps the bytes that another mirror could not use.
      const kept = this.#job.checkpoint;
      const hasAdded =
        kept &&
        bytesIn(kept.ranges) > (kept.staged === before?.staged ? bytesIn(before.ranges) : this.#job.furthestBytes);
      if (!pool && hasAdded && kept.file.offersRanges && result.kind === 'transient') throw result;
    }
    throw mostTelling(mirrors);
  }

  /** Resolves to the error if it is the source's fault. */
  async #tryFrom(source: Source, signal: AbortSignal): Promise<Outcome | TransferError> {
    signal.throwIfAborted();
    this.#stopTry = new AbortController();
    const step = this.#stepFor(source);
    try {
      return await step.run(this.#stopTry.signal);
    } catch (error) {
      this.#stopTry.abort(error);
      if (signal.aborted || !(error instanceof TransferError)) throw error;
      if (OUR_OWN.includes(error.code) && !(BY_ITS_SIZE.includes(error.code) && step.progress()?.bytes === 0))
        throw error;
      const left = await step.partialResult(!SPOILS_BYTES.includes(error.code));
      this.#left = {
        ...left,
        file: left.file ?? this.#left?.file ?? null,
        reached: Math.max(left.reached, this.#left?.reached ?? 0),
      };
      this.#job = { ...this.#job, checkpoint: left.checkpoint, speeds: left.speeds };
      this.#try = undefined;
      await step.close(false);
      return error;
    }
  }
}

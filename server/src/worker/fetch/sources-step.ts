import type { ErrorCode } from '@towline/shared';
import { orAborted } from '../../lib/abort.ts';
import { bytesIn, type Job, type Outcome, type PartialResult, type Progress } from '../../model/job.ts';
import type { Source } from '../../model/source.ts';
import { TransferError } from '../../model/transfer-error.ts';
import { type AttemptDependencies, INVALID_BYTES_CODES, type Step, type Workspace } from '../step.ts';
import { FetchStep } from './fetch-step.ts';
import { combineMirrorFailures, type Mirror, MirrorPool, mirrorOf, singleMirrorSource } from './mirrors.ts';

/** Errors that are not the source's fault, so trying another mirror would not help. */
const LOCAL_ERROR_CODES: ErrorCode[] = [
  'checksum_unavailable',
  'disk_full',
  'disk_missing',
  'quota_exceeded',
  'storage_error',
  'staged_copy_lost',
  'name_taken',
  'internal',
];

/**
 * Local errors that do count as the mirror's fault if they occur before any bytes arrive, because they are then based
 * only on the size that the mirror reports.
 */
const SIZE_BASED_ERROR_CODES: ErrorCode[] = ['quota_exceeded', 'name_taken'];

/** Fetches a job's file from its source, or tries its mirrors one after another. */
export class SourcesStep implements Step {
  readonly #deps: AttemptDependencies;
  readonly #upload: Source | undefined;
  /** The job, updated with the checkpoint and speeds of the last source that was tried. */
  #job: Job;
  #workspace: Workspace | undefined;
  #checksumList: (() => Source) | null = null;
  #currentStep: FetchStep | undefined;
  #stopCurrentStep: AbortController | undefined;
  #previousResult: PartialResult | undefined;

  constructor(deps: AttemptDependencies, job: Job, upload: Source | undefined) {
    this.#deps = deps;
    this.#job = job;
    this.#upload = upload;
  }

  progress(): Progress | null {
    return this.#currentStep?.progress() ?? null;
  }

  async run(signal: AbortSignal): Promise<Outcome> {
    const { files, checksumList } = this.#deps.sourcesFor(this.#job, this.#deps.set.slot);
    this.#checksumList = checksumList;
    this.#workspace = await orAborted(this.#deps.workspaceFor(this.#job), signal);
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
      'The data of this upload is no longer on the server. Upload the file again.',
    );
  }

  async partialResult(keepBytes: boolean): Promise<PartialResult> {
    if (this.#currentStep) return this.#currentStep.partialResult(keepBytes);
    const { checkpoint, speeds } = this.#job;
    if (checkpoint && !keepBytes) await this.#deps.staging.discard(checkpoint.staged);
    return {
      commit: null,
      file: null,
      receivedBytes: 0,
      speeds,
      ...this.#previousResult,
      checkpoint: keepBytes ? checkpoint : null,
    };
  }

  async close(isDone: boolean): Promise<void> {
    await this.#currentStep?.close(isDone);
  }

  #stepFor(file: Source): FetchStep {
    const sources = { file, checksumList: this.#checksumList?.() ?? null };
    this.#currentStep = new FetchStep(
      this.#deps,
      this.#job,
      this.#workspace as Workspace,
      sources,
      this.#previousResult !== undefined,
    );
    return this.#currentStep;
  }

  /**
   * With a checksum, uses all mirrors together, and falls back to one at a time if the result is wrong. Without a
   * checksum, uses only one at a time.
   */
  async #fromMirrors(mirrors: Mirror[], signal: AbortSignal): Promise<Outcome> {
    const stop = (): void => this.#stopCurrentStep?.abort(signal.reason);
    signal.addEventListener('abort', stop);
    const usable = (): Mirror[] => mirrors.filter(({ failure }) => !failure);
    const checkpointMirror = (): number | null => mirrorOf(this.#job.checkpoint?.file.version);
    let mayPool = (this.#job.checksums.length > 0 || this.#checksumList !== null) && checkpointMirror() === null;
    for (let remaining = usable(); remaining[0]; remaining = usable()) {
      const pool = mayPool ? new MirrorPool(remaining, this.#deps.clock) : null;
      const mirror = remaining.find(({ number }) => number === checkpointMirror()) ?? remaining[0];
      const checkpointBefore = this.#job.checkpoint;
      const result = await this.#tryFrom(pool ?? singleMirrorSource(mirror), signal);
      if (!(result instanceof TransferError)) return result;
      const blamed = pool ? pool.soleUsedMirror : mirror;
      if (blamed) blamed.failure = result;
      mayPool &&= !INVALID_BYTES_CODES.includes(result.code) && usable().length < remaining.length;
      // If the download broke off after making progress, resume it later from the same mirror. Switching would lose the
      // bytes, because another mirror cannot resume from them.
      const checkpointAfter = this.#job.checkpoint;
      const hasProgressed =
        checkpointAfter &&
        bytesIn(checkpointAfter.ranges) >
          (checkpointAfter.staged === checkpointBefore?.staged
            ? bytesIn(checkpointBefore.ranges)
            : this.#job.furthestBytes);
      if (!pool && hasProgressed && checkpointAfter.file.offersRanges && result.kind === 'transient') throw result;
    }
    throw combineMirrorFailures(mirrors);
  }

  /** Resolves to the error if the source is at fault, and rejects for any other error. */
  async #tryFrom(source: Source, signal: AbortSignal): Promise<Outcome | TransferError> {
    signal.throwIfAborted();
    this.#stopCurrentStep = new AbortController();
    const step = this.#stepFor(source);
    try {
      return await step.run(this.#stopCurrentStep.signal);
    } catch (error) {
      this.#stopCurrentStep.abort(error);
      if (signal.aborted || !(error instanceof TransferError)) throw error;
      if (
        LOCAL_ERROR_CODES.includes(error.code) &&
        !(SIZE_BASED_ERROR_CODES.includes(error.code) && !step.progress()?.bytes)
      )
        throw error;
      const partial = await step.partialResult(!INVALID_BYTES_CODES.includes(error.code));
      this.#previousResult = {
        ...partial,
        file: partial.file ?? this.#previousResult?.file ?? null,
        receivedBytes: Math.max(partial.receivedBytes, this.#previousResult?.receivedBytes ?? 0),
      };
      this.#job = { ...this.#job, checkpoint: partial.checkpoint, speeds: partial.speeds };
      this.#currentStep = undefined;
      await step.close(false);
      return error;
    }
  }
}

import type { Readable } from 'node:stream';
import { Problem, type UploadRequest } from '@towline/shared';
import type { Actor } from '../accounts/can.ts';
import type { TransferRow } from '../db/schema.ts';
import { failureOf } from '../db/transfer-row.ts';
import { orAborted } from '../lib/abort.ts';
import type { ChunkStream } from '../lib/bytes.ts';
import type { Job } from '../model/job.ts';
import type { Source } from '../model/source.ts';
import { TransferError } from '../model/transfer-error.ts';
import { deleteUpload } from '../queue/actions.ts';
import { enqueueClaimed } from '../queue/enqueue.ts';
import { findTransfer, type QueueContext } from '../queue/transaction.ts';
import type { Submissions } from './submissions.ts';

export interface UploadBody {
  stream: Readable;
  /** Null for a chunked body. */
  size: number | null;
}

/** Wraps a request body as a source. The body can be read only once, so every failure is permanent. */
function bodyAsSource({ stream, size }: UploadBody, name: string): Source {
  async function* body(signal: AbortSignal): ChunkStream {
    // Keep the socket open if reading ends early, so that the error response can be sent.
    const chunks = stream.iterator({ destroyOnReturn: false });
    try {
      for (let next = await orAborted(chunks.next(), signal); !next.done; next = await orAborted(chunks.next(), signal))
        yield [next.value];
    } catch {
      throw new TransferError('permanent', 'connection_lost', 'The upload ended before it was complete.');
    }
  }
  const file = { name, aliases: [], size, version: null, offersRanges: false };
  return {
    open: async (signal) => ({ file, start: 0, end: size, body: body(signal), close: () => {} }),
    openRange: async () => ({ kind: 'refused', changed: false }),
  };
}

/** Files that an application sends in the body of its request. */
export class Uploads {
  readonly #queue: QueueContext;
  readonly #submissions: Submissions;
  readonly #leaseMs: number;
  readonly #run: (job: Job, source: Source) => Promise<void>;

  constructor(
    queue: QueueContext,
    submissions: Submissions,
    leaseMs: number,
    run: (job: Job, source: Source) => Promise<void>,
  ) {
    this.#queue = queue;
    this.#submissions = submissions;
    this.#leaseMs = leaseMs;
    this.#run = run;
  }

  /**
   * Resolves once the bytes are safely on disk. If they never arrive, no transfer remains, and the caller can try
   * again.
   */
  async receive(
    user: Actor,
    request: UploadRequest,
    idempotencyKey: string | null,
    body: UploadBody,
  ): Promise<TransferRow> {
    const { database } = this.#queue;
    const transfer = await this.#submissions.describe(
      user,
      request,
      { kind: 'upload', name: request.name },
      'background',
      idempotencyKey,
    );
    const { row, job } = await enqueueClaimed({ ...this.#queue, author: user }, transfer, this.#leaseMs);
    if (job) await this.#run(job, bodyAsSource(body, row.name));

    const after = await findTransfer(database.read, row.id);
    // The row is gone if its claim was lost and a repeated request has replaced it.
    if (after && (after.source_kind !== 'upload' || after.step !== 'fetch')) return after;
    if (after?.claim_token && !job)
      throw new Problem('wrong_state', 'An upload with this Idempotency-Key is still in progress.');
    await deleteUpload(this.#queue, row.id);
    // The idempotency key belonged to an upload that never arrived.
    if (!job) return this.receive(user, request, idempotencyKey, body);

    if (after?.cancel_reason === 'left_team')
      throw new Problem('forbidden', 'You are no longer allowed to send files for this team.');
    const failure = after && failureOf(after);
    // Another node may have tried to resume the upload.
    if (!failure || failure.code === 'source_missing')
      throw new Problem('unavailable', 'The upload was interrupted. Upload the file again.');
    if (failure.code === 'disk_full')
      throw new Problem('no_room', "There is not enough free space on the server's disk for this file.");
    throw new Problem(failure.code === 'quota_exceeded' ? 'no_room' : 'transfer_failed', failure.message);
  }
}

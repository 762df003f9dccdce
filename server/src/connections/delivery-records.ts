import { sql as raw, type SelectQueryBuilder } from 'kysely';
import { isClaimed, isClaimedBy } from '../db/conditions.ts';
import type { Database } from '../db/database.ts';
import type { Schema } from '../db/schema.ts';
import { withDeadline } from '../lib/abort.ts';
import type { Deliveries, DeliverySession, LedgerEntry } from '../model/deliveries.ts';
import type { Job } from '../model/job.ts';
import type { Remote } from '../model/remote.ts';
import { TransferError, tooSlow } from '../model/transfer-error.ts';
import { ledgerEntry } from '../queue/ledger.ts';
import type { ConnectionGate } from './connection-gate.ts';

const SWEEP_TIMEOUT_MS = 60_000;

/** Gives access to the ledger and to the records of temporary files on remote servers. */
export class DeliveryRecords implements Deliveries {
  readonly #database: Database;
  readonly #gate: ConnectionGate;

  constructor(database: Database, gate: ConnectionGate) {
    this.#database = database;
    this.#gate = gate;
  }

  open({ destination, checkpoint, commit, businessKey }: Job, signal: AbortSignal): Promise<DeliverySession> {
    // A recovery must inspect its commit's path, and a file with a business key is staged before it is published.
    const newFile = commit || businessKey !== null ? undefined : checkpoint?.copy;
    return this.#gate.openToDeliver(destination.id, signal, newFile);
  }

  ledgerEntry(job: Job): Promise<LedgerEntry | null> {
    return ledgerEntry(this.#database.read, job);
  }

  noteLeftover(job: Job, handle: string, resume_key: string | null): Promise<boolean> {
    const leftover = { connection_id: job.destination.id, handle, transfer_id: job.id, resume_key };
    return this.#database.write(async (sql) => {
      const claimedRow = await sql.selectFrom('transfers').select('id').where(isClaimedBy(job)).executeTakeFirst();
      // A temporary name without {id} is reused. The new transfer then becomes responsible for removing the file.
      await sql
        .insertInto('leftovers')
        .values(leftover)
        .onConflict((conflict) =>
          claimedRow ? conflict.columns(['connection_id', 'handle']).doUpdateSet(leftover) : conflict.doNothing(),
        )
        .execute();
      return claimedRow !== undefined;
    });
  }

  async resumableLeftover(job: Job, resumeKey: string): Promise<string | null> {
    const onConnection = this.#database.read
      .selectFrom('leftovers')
      .select('handle')
      .where('connection_id', '=', job.destination.id);
    return (
      (await onConnection.where('transfer_id', '=', job.id).where('resume_key', '=', resumeKey).executeTakeFirst())
        ?.handle ?? null
    );
  }

  async giveUpParts(job: Job): Promise<void> {
    await this.#database.write((sql) =>
      sql
        .updateTable('leftovers')
        .set({ resume_key: null })
        .where('connection_id', '=', job.destination.id)
        .where('transfer_id', 'in', sql.selectFrom('transfers').select('id').where(isClaimedBy(job)))
        .execute(),
    );
  }

  sweep(job: Job, remote: Remote, signal: AbortSignal): Promise<void> {
    return this.#sweep(job.destination.id, job.token, remote, signal);
  }

  /** Removes leftovers from connections that have had no delivery since the leftover was recorded. */
  async sweepIdle(shutdown: AbortSignal): Promise<void> {
    const leftovers = await this.#abandoned('').select('connection_id').distinct().execute();
    for (const { connection_id: id } of leftovers) {
      const isInUse = await this.#database.read
        .selectFrom('transfers')
        .select('id')
        .where(isClaimed)
        .where('destination_id', '=', id)
        .executeTakeFirst();
      if (isInUse) continue;
      const sweep = (signal: AbortSignal): Promise<void> =>
        this.#gate.use(id, signal, (remote) => this.#sweep(id, '', remote, signal));
      await withDeadline(shutdown, SWEEP_TIMEOUT_MS, tooSlow, sweep).catch((error: unknown) =>
        throwUnlessRemoteError(error, shutdown),
      );
    }
  }

  /**
   * Selects the leftovers that may be removed: those of the claim with `ownToken`, and those whose transfer is not
   * running and does not need them to recover a commit or to resume.
   */
  #abandoned(ownToken: string): SelectQueryBuilder<Schema, 'leftovers', object> {
    return this.#database.read.selectFrom('leftovers').where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom('transfers')
            .select('id')
            .whereRef('id', '=', 'leftovers.transfer_id')
            .where((row) =>
              row.or([
                row('claim_token', '!=', ownToken),
                row('claim_token', 'is', null).and('commit_intent', 'is not', null),
                raw<boolean>`resume_key is not null and step = 'deliver' and checkpoint is not null and destination_id = connection_id`,
              ]),
            ),
        ),
      ),
    );
  }

  async #sweep(connectionId: string, ownToken: string, remote: Remote, signal: AbortSignal): Promise<void> {
    for (const { handle } of await this.#abandoned(ownToken)
      .select('handle')
      .where('connection_id', '=', connectionId)
      .execute()) {
      try {
        await remote.discard(handle, signal);
        await this.#database.write((sql) =>
          sql.deleteFrom('leftovers').where('connection_id', '=', connectionId).where('handle', '=', handle).execute(),
        );
      } catch (error) {
        throwUnlessRemoteError(error, signal);
      }
    }
  }
}

/** Ignores remote errors and aborts. The leftover stays recorded for the next sweep. */
function throwUnlessRemoteError(error: unknown, signal: AbortSignal): void {
  if (!(error instanceof TransferError) && !signal.aborted) throw error;
}

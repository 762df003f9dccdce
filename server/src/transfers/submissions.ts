import { createHash } from 'node:crypto';
import {
  type BatchRequest,
  exactUrl,
  folderOf,
  invalidField,
  limits,
  NOW_OR_LATER,
  nameOf,
  Problem,
  readChecksums,
  referenceTo,
  type Target,
  type TransferMode,
  type TransferRequest,
} from '@towline/shared';
import { type Actor, checkMayChangeLink, teamOf, visibleTo } from '../accounts/can.ts';
import { toJson } from '../db/json.ts';
import { locationsByName } from '../db/resource-names.ts';
import type { TransferRow } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { checksumsOf, destinationOf, sourceOf } from '../db/transfer-row.ts';
import { checkMayRemove } from '../db/usage-rights.ts';
import { MiB } from '../lib/bytes.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import type { TransferSource } from '../model/job.ts';
import { joinLink } from '../model/link-login.ts';
import type { Location } from '../model/location.ts';
import { amend } from '../queue/actions.ts';
import type { DescribeRequest } from '../queue/automated-requests.ts';
import { enqueue, enqueueAsGroup, type NewGroup, type NewTransfer } from '../queue/enqueue.ts';
import { savedPathOf } from '../queue/file-changes.ts';
import { findGroup } from '../queue/group-actions.ts';
import { findTransfer, type QueueContext } from '../queue/transaction.ts';
import { fillMoveToDates } from './move-to.ts';
import { newId, type Requested, toTransfer } from './new-transfer.ts';
import { enforceRules, rulesOfRequest } from './request-checks.ts';
import { openSecrets } from './stored-request.ts';

type RequestedSource = Requested<string | null | undefined>;
const AMENDABLE = [
  'url',
  'site',
  'secrets',
  'checksums',
  'destination_kind',
  'destination_id',
  'destination',
  'folder',
  'requested_name',
  'name',
  'if_exists',
] as const;

/**
 * Measures the columns that can be larger than the request: links are percent-encoded, headers are encrypted, and
 * checksums are expanded.
 */
function storedBytesOf({ url, site, secrets, checksums }: NewTransfer): number {
  return [url, site, secrets, checksums].reduce((sum, text) => sum + Buffer.byteLength(text ?? ''), 0);
}

/** A transfer with a start time runs in the background, because nobody keeps a tab open until then. */
function modeFor({ startAt }: Target, wanted: TransferMode): TransferMode {
  return startAt ? 'background' : wanted;
}

/**
 * A header cannot contain a line break, so this key cannot collide with another request's key. A request may contain
 * secrets, so it is hashed.
 */
function keyInBatch(key: string, item: number | TransferRequest): string {
  if (typeof item === 'number') return `${key}\n${item}`;
  return `\n${createHash('sha256')
    .update(JSON.stringify([key, item]))
    .digest('base64url')}`;
}

function batchTooLarge(fittingCount: number): Problem {
  const summary = `The links, headers and checksums of this batch exceed the storage limit of ${limits.batchStoredBytes / MiB} MiB.`;
  return new Problem(
    'too_large',
    `${summary} Split the batch. The first ${fittingCount.toLocaleString('en')} transfers fit within the limit.`,
  );
}

/** A pasted list is named after its first file, and shows the destination and folder that its files share. */
function groupOf(transfers: NewTransfer[]): Pick<NewGroup, 'name' | 'folder' | 'destination_id'> {
  const [{ name, folder, destination_id, destination_kind }] = transfers as [NewTransfer];
  const isShared = transfers.every((other) => other.destination_id === destination_id);
  return {
    name: `${name} and ${(transfers.length - 1).toLocaleString('en')} more`,
    folder: isShared && transfers.every((other) => other.folder === folder) ? folder : '',
    destination_id: isShared && destination_kind === 'connection' ? destination_id : null,
  };
}

/** Turns requests into transfers. */
export class Submissions {
  readonly #queue: QueueContext;
  readonly #box: SecretBox;

  constructor(queue: QueueContext, box: SecretBox) {
    this.#queue = queue;
    this.#box = box;
  }

  async submit(
    user: Actor,
    target: Target,
    source: RequestedSource,
    mode: TransferMode,
    idempotencyKey: string | null,
  ): Promise<TransferRow> {
    const [row] = await enqueue({ ...this.#queue, author: user }, [
      await this.describe(user, target, source, mode, idempotencyKey),
    ]);
    return row as TransferRow;
  }

  /**
   * For a download manager, which may choose the id and may add the transfer paused. Resolves to null if the id is
   * taken.
   */
  async submitWithId(
    user: Actor,
    request: TransferRequest,
    { id = newId(), paused }: { id?: string | undefined; paused: boolean },
  ): Promise<TransferRow | null> {
    const { read } = this.#queue.database;
    if ((await findTransfer(read, id)) ?? (await findGroup(read, id))) return null;
    const [row] = await enqueue(this.#queue, [
      { ...(await this.#describeLink(user.id, request, id)), hold: paused ? 'user' : null },
    ]);
    return row ?? null;
  }

  /**
   * Rebuilds the request of a link transfer, including its secrets, to submit it again or amend it. Null for any other
   * source.
   */
  requestOf(user: Actor, row: TransferRow): TransferRequest | null {
    if (row.source_kind !== 'link') return null;
    checkMayChangeLink(user, row);
    if (row.secrets && !this.#box.canOpen(row.secrets, row.id))
      throw new Problem(
        'wrong_state',
        "The transfer's login cannot be read, because the server's secret key has changed.",
      );
    const { userInfo, headers, mirrors, checksumUrl } = openSecrets(this.#box, row);
    const checksums = checksumsOf(row);
    return {
      url: joinLink(row.url, userInfo),
      headers,
      mirrors: mirrors?.map((mirror) => exactUrl(mirror)),
      checksum: checksumUrl ? exactUrl(checksumUrl) : checksums[0] && checksums,
      allowWebPage: row.allow_web_page === 1,
      destination: row.destination && referenceTo({ name: row.destination, team: teamOf(user, row) }),
      folder: row.folder,
      name: row.requested_name,
      ifExists: row.if_exists,
      businessKey: row.business_key ?? undefined,
    };
  }

  /** Bytes that the transfer already has are kept, as in a retry with a new link. */
  async amend(row: TransferRow, request: TransferRequest): Promise<void> {
    const wanted = await this.#describeLink(row.sender_id, request, row.id);
    await amend(this.#queue, row.id, Object.fromEntries(AMENDABLE.map((column) => [column, wanted[column]])));
  }

  async #describeLink(ownerId: string, request: TransferRequest, id: string): Promise<NewTransfer> {
    const destination = (await locationsByName(this.#queue.database.read, ownerId))(request.destination, 'destination');
    return toTransfer(this.#box, ownerId, { ...request, destination }, { kind: 'link', ...request }, id);
  }

  async submitAll(
    user: Actor,
    { transfers: requests, matchBy, now }: BatchRequest,
    mode: TransferMode,
    idempotencyKey: string | null,
    lease: (groupId: string) => Promise<TransferMode>,
  ): Promise<TransferRow[]> {
    if (matchBy === 'content' && !idempotencyKey)
      throw invalidField('matchBy', 'This setting requires an Idempotency-Key header.');
    const locate = await locationsByName(this.#queue.database.read, user.id);
    let bytes = 0;
    const transfers = await mapInSlices(requests, (request, index) => {
      const source = { kind: 'link', ...request } as const;
      enforceRules(
        [...rulesOfRequest(request, source), ['startAt', now && request.startAt, NOW_OR_LATER]],
        `transfers.${index}.`,
      );
      const transfer = toTransfer(
        this.#box,
        user.id,
        { ...request, destination: locate(request.destination, 'destination') },
        source,
      );
      bytes += storedBytesOf(transfer);
      if (bytes > limits.batchStoredBytes) throw batchTooLarge(index);
      const key = idempotencyKey && keyInBatch(idempotencyKey, matchBy === 'content' ? request : index);
      return { ...transfer, mode, idempotency_key: key };
    });
    const queue = { ...this.#queue, author: user };
    if (transfers.length < 2) return enqueue(queue, transfers);
    const id = newId();
    const group = { id, sender_id: user.id, mode: mode === 'immediate' ? await lease(id) : 'background' };
    return enqueueAsGroup(queue, transfers, (members) => ({ ...groupOf(members), ...group }));
  }

  /**
   * For groups, schedules and feeds, whose locations are already resolved. A file with a checksum skips the check for a
   * web page, because the checksum identifies it.
   */
  readonly describeRequest: DescribeRequest = (
    { ownerId, source, pollUntil, options, listedBytes, groupId, ...target },
    id,
  ) => ({
    ...toTransfer(this.#box, ownerId, target, source, id, options),
    ...(target.checksum && { allow_web_page: 1 }),
    poll_until: toJson(pollUntil),
    listed_bytes: listedBytes ?? null,
    group_id: groupId ?? null,
  });

  async describe(
    user: Actor,
    target: Target,
    source: RequestedSource,
    mode: TransferMode,
    idempotencyKey: string | null,
  ): Promise<NewTransfer> {
    enforceRules(rulesOfRequest(target, source));
    const locate = await locationsByName(this.#queue.database.read, user.id);
    const startsAt = Math.max(target.startAt ?? 0, this.#queue.clock.now());
    const located =
      source.kind === 'file'
        ? {
            ...source,
            moveTo: source.moveTo && fillMoveToDates(source.moveTo, startsAt),
            from: locate(source.from, 'from'),
          }
        : source;
    const destination = locate(target.destination, 'destination');
    if (located.kind === 'file') await checkMayRemove(this.#queue.database.read, user.id, located.from.id, located);
    const transfer = toTransfer(this.#box, user.id, { ...target, destination }, located);
    return { ...transfer, mode: modeFor(target, mode), idempotency_key: idempotencyKey };
  }

  /**
   * Submits a new transfer from a done transfer's source to the last path of its file. A verified file must have the
   * same checksum again.
   */
  async submitAgain(user: Actor, row: TransferRow, idempotencyKey: string | null): Promise<TransferRow> {
    const path = savedPathOf(row);
    const source = await this.#sameSource(user, sourceOf(row));
    if (!source)
      throw new Problem(
        'wrong_state',
        'This file cannot be downloaded again. It was uploaded, or its source has been removed or belongs to another user.',
      );
    const checksum = row.verified ? readChecksums(row.sha256 ?? '') : null;
    const destinationRef = await this.#nameFor(user, destinationOf(row));
    if (!destinationRef) throw new Problem('wrong_state', 'The destination connection has been removed.');
    const target = { destination: destinationRef.name, folder: folderOf(path), name: nameOf(path), checksum };
    return this.submit(user, target, source, 'background', idempotencyKey);
  }

  async #sameSource(user: Actor, source: TransferSource): Promise<RequestedSource | null> {
    if (source.kind === 'upload') return null;
    if (source.kind === 'link') return { ...source, url: exactUrl(source.url) };
    const from = await this.#nameFor(user, source.location);
    return from && { ...source, from: from.name };
  }

  /**
   * Returns the name by which the user refers to a location. `name` is null for the user's home. The result is null if
   * the user cannot see the location.
   */
  async #nameFor(user: Actor, { kind, id }: Location): Promise<{ name: string | null } | null> {
    if (kind === 'home') return id === user.id ? { name: null } : null;
    const visible = this.#queue.database.read
      .selectFrom('connections')
      .select(['name', 'owner_id'])
      .where(visibleTo(user));
    const row = await visible.where('id', '=', id).executeTakeFirst();
    return row ? { name: referenceTo({ name: row.name, team: teamOf(user, row) }) } : null;
  }
}

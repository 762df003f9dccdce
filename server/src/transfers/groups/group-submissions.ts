import {
  type Checksum,
  exactUrl,
  type GroupRequest,
  invalidField,
  nameOf,
  type Preview,
  Problem,
  type TransferMode,
} from '@towline/shared';
import { type Actor, checkMayChangeLink, requirePermission } from '../../accounts/can.ts';
import { locationsByName } from '../../db/resource-names.ts';
import type { GroupRow } from '../../db/schema.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { checksumsOf, optionsOf } from '../../db/transfer-row.ts';
import { checkMayRemove } from '../../db/usage-rights.ts';
import { lastSegmentOf, sanitizeFileName } from '../../model/file-name.ts';
import { joinLink, splitLink } from '../../model/link-login.ts';
import type { ListFiles, Origin } from '../../model/listing.ts';
import { canRetry } from '../../model/transition.ts';
import { deleteEndedTransfers } from '../../queue/actions.ts';
import { afterFetchOf } from '../../queue/automated-requests.ts';
import { addGroup } from '../../queue/enqueue.ts';
import { findTransfer, type QueueContext, type Transaction, transact } from '../../queue/transaction.ts';
import { newId } from '../new-transfer.ts';
import { openSecrets, sealSecrets, withNewHeaders } from '../stored-request.ts';
import { replaceGroupHeaders } from './group-login.ts';
import { previewOf } from './group-preview.ts';
import { outputFolderMatcher, type StoredRequest } from './group-request.ts';

type LinkOrigin = Extract<Origin, { kind: 'link' }>;

/** The source and checksum, taken from the request or from a failed transfer. */
interface Input {
  source: Origin;
  checksum: GroupRequest['checksum'];
}

function checkChecksumsHaveNames(checksums: Checksum[], only: string[] | undefined): void {
  if (only?.length !== 1 && checksums.every(({ file }) => file === null))
    throw invalidField(
      'checksum',
      'A checksum without a file name can verify only one file. Select one file, or use a checksum list with file names, such as SHA256SUMS.',
    );
}

/**
 * Removes a failed link from its pasted list, which would otherwise count it as a failure forever. A file from a
 * listing stays, because its group still lacks it.
 */
async function removeFromPastedList(transaction: Transaction, transferId: string): Promise<void> {
  const row = await transaction.find(transferId);
  if (row?.group_id && canRetry(row) && !optionsOf(row).isListed)
    await transaction.update(row, { group_id: null, dismissed: 1 });
}

/** Turns requests into groups that still have to be listed, and previews them. */
export class GroupSubmissions {
  readonly #queue: QueueContext;
  readonly #box: SecretBox;
  readonly #listFiles: ListFiles;

  constructor(queue: QueueContext, box: SecretBox, listFiles: ListFiles) {
    this.#queue = queue;
    this.#box = box;
    this.#listFiles = listFiles;
  }

  /** Resolves to the group's id. */
  async submit(
    user: Actor,
    request: GroupRequest,
    key: string | null,
    lease: (groupId: string) => Promise<TransferMode>,
  ): Promise<string> {
    const existingId = await this.#findByIdempotencyKey(user, key);
    if (existingId) return existingId;
    const { include, exclude, only, ifExists = 'fail', startAt } = request;
    const [id, { source, checksum }] = [newId(), await this.#inputOf(user, request)];
    const checksums = Array.isArray(checksum) ? checksum : undefined;
    if (checksums) checkChecksumsHaveNames(checksums, only);
    const destination = (await locationsByName(this.#queue.database.read, user.id))(request.destination, 'destination');
    if (source.kind === 'file') await checkMayRemove(this.#queue.database.read, user.id, source.from.id, request);
    const { url, userInfo } = source.kind === 'link' ? splitLink(source.url) : {};
    const stored: StoredRequest = {
      source:
        source.kind === 'link'
          ? { kind: 'link', url: String(url) }
          : { kind: 'file', connectionId: source.from.id, path: source.path },
      ...{ include, exclude, only, ifExists, startAt },
      checksum: checksums,
      options: afterFetchOf(request),
    };
    const sourceName =
      source.kind === 'link'
        ? lastSegmentOf(source.url) || source.url.hostname
        : nameOf(source.path) || source.from.name;
    const named = { id, name: sanitizeFileName(sourceName ?? '') || 'files' };
    const secrets = sealSecrets(this.#box, id, {
      userInfo,
      headers: source.kind === 'link' ? source.headers : undefined,
      checksumUrl: checksum instanceof URL ? checksum.href : undefined,
    });
    const group = {
      ...named,
      sender_id: user.id,
      idempotency_key: key,
      mode: request.now ? await lease(id) : 'background',
      destination_id: destination.kind === 'connection' ? destination.id : null,
      folder: request.folder ?? '',
      list_at: 0,
    };
    await transact(this.#queue, async (transaction) => {
      if (!(await addGroup(transaction, group))) return;
      await transaction.sql
        .insertInto('listings')
        .values({ ...named, owner_id: user.id, request: JSON.stringify(stored), secrets })
        .execute();
      if (request.transfer) await removeFromPastedList(transaction, request.transfer);
    });
    if (request.transfer) await deleteEndedTransfers(this.#queue, [request.transfer]);
    return (await this.#findByIdempotencyKey(user, key)) ?? id;
  }

  async preview(user: Actor, request: GroupRequest, signal: AbortSignal): Promise<Omit<Preview, 'freeBytes'>> {
    const { include, exclude, only, moveTo, from, destination, folder } = request;
    const skipsFolder = outputFolderMatcher(moveTo, from && from === destination ? (folder ?? null) : null);
    const { source, checksum } = await this.#inputOf(user, request);
    const listRequest = { ownerId: user.id, source, include, exclude, only, skipsFolder, withChecksums: false };
    return { ...(await previewOf(this.#listFiles, listRequest, signal)), hasChecksum: Boolean(checksum) };
  }

  async replaceHeaders(user: Actor, group: GroupRow, site: string, headers: Record<string, string>): Promise<void> {
    checkMayChangeLink(user, group);
    if (group.is_scheduled)
      throw new Problem('wrong_state', 'A schedule created this group. Change the headers of the schedule instead.');
    await replaceGroupHeaders(this.#queue, this.#box, group, site, headers);
  }

  /** Returns a failed transfer's link, including its login, and its headers. */
  async linkOf(user: Actor, transferId: string): Promise<LinkOrigin> {
    return (await this.#inputOfTransfer(user, transferId)).source;
  }

  /** Call for a failed transfer whose link a schedule now follows. */
  async handOver(transferId: string): Promise<void> {
    await transact(this.#queue, (transaction) => removeFromPastedList(transaction, transferId));
  }

  async #inputOfTransfer(user: Actor, transferId: string): Promise<Input & { source: LinkOrigin }> {
    const row = requirePermission(
      user,
      'operate',
      await findTransfer(this.#queue.database.read, transferId),
      'transfer',
    );
    checkMayChangeLink(user, row);
    if (!canRetry(row) || row.source_kind !== 'link' || row.ordered_by)
      throw new Problem(
        'wrong_state',
        'Only your own failed or cancelled download of a link can be turned into a group.',
      );
    if (row.secrets && !this.#box.canOpen(row.secrets, row.id))
      throw new Problem(
        'wrong_state',
        "The transfer's login cannot be read, because the server's secret key has changed.",
      );
    const [{ userInfo, headers, checksumUrl }, checksums] = [openSecrets(this.#box, row), checksumsOf(row)];
    return {
      source: { kind: 'link', url: joinLink(row.url, userInfo), headers },
      checksum: checksumUrl ? exactUrl(checksumUrl) : checksums[0] && checksums,
    };
  }

  async #inputOf(user: Actor, request: GroupRequest): Promise<Input> {
    const { url, headers, from, path = '', transfer = '', checksum } = request;
    if (url) return { source: { kind: 'link', url, headers: headers ?? undefined }, checksum };
    if (from) {
      const locate = await locationsByName(this.#queue.database.read, user.id);
      return { source: { kind: 'file', from: locate(from, 'from'), path }, checksum };
    }
    const { source, checksum: inherited } = await this.#inputOfTransfer(user, transfer);
    return {
      source: headers ? { ...source, headers: withNewHeaders(source.url, source.headers, headers) } : source,
      checksum: checksum === undefined ? inherited : checksum,
    };
  }

  async #findByIdempotencyKey(user: Actor, key: string | null): Promise<string | undefined> {
    if (key === null) return undefined;
    const userGroups = this.#queue.database.read.selectFrom('groups').select('id').where('asker_id', '=', user.id);
    return (await userGroups.where('idempotency_key', '=', key).executeTakeFirst())?.id;
  }
}

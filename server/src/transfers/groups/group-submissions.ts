import { type GroupRequest, limits, nameOf, type Preview, Problem, type TransferMode } from '@towline/shared';
import { type Actor, checkMayRedirect, permitted } from '../../access/can.ts';
import { fitForDisk, lastSegmentOf } from '../../core/file-name.ts';
import { joinLink, splitLink } from '../../core/link-login.ts';
import type { ListFiles, Origin } from '../../core/listing.ts';
import { fileUrl } from '../../core/remote-path.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { locationsByName } from '../../db/named.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { checkMayRemove } from '../../db/usable.ts';
import { withDeadline } from '../../lib/abort.ts';
import { SECOND } from '../../lib/clock.ts';
import { canRetry, forget } from '../../queue/actions.ts';
import { addGroup } from '../../queue/enqueue.ts';
import { afterFetchOf } from '../../queue/orders.ts';
import { findTransfer, type QueueContext, transact } from '../../queue/transaction.ts';
import { newId } from '../new-transfer.ts';
import { openSecrets, sealSecrets, withNewHeaders } from '../stored-request.ts';
import { ownFolderMatcher, type StoredRequest } from './group-request.ts';

/** Under the minute after which reverse proxies give up on a silent reply. */
const PREVIEW_WITHIN_MS = 45 * SECOND;

type LinkOrigin = Extract<Origin, { kind: 'link' }>;

function shown(source: Origin): string {
  return source.kind === 'link' ? splitLink(source.url).url.href : fileUrl(source.from.name, source.path);
}

function unfinished(): TransferError {
  return new TransferError(
    'transient',
    'stalled',
    'It takes longer to list than a preview waits, so there may be more.',
  );
}

/** Turns requests into groups that are yet to be listed, and previews them. */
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
    const known = await this.#withKey(user, key);
    if (known) return known;
    const { include, exclude, only, ifExists = 'fail', startAt } = request;
    const [id, source] = [newId(), await this.#sourceOf(user, request)];
    const destination = (await locationsByName(this.#queue.database.read, user.id))(request.destination, 'destination');
    if (source.kind === 'file') await checkMayRemove(this.#queue.database.read, user.id, source.from.id, request);
    const { url, userInfo } = source.kind === 'link' ? splitLink(source.url) : {};
    const stored: StoredRequest = {
      source:
        source.kind === 'link'
          ? { kind: 'link', url: String(url) }
          : { kind: 'file', connectionId: source.from.id, path: source.path },
      ...{ include, exclude, only, ifExists, startAt },
      options: afterFetchOf(request),
    };
    const ownName =
      source.kind === 'link'
        ? lastSegmentOf(source.url) || source.url.hostname
        : nameOf(source.path) || source.from.name;
    const named = { id, name: fitForDisk(ownName ?? '') || 'files' };
    const secrets = sealSecrets(this.#box, id, {
      userInfo,
      headers: source.kind === 'link' ? source.headers : undefined,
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
    });
    if (request.transfer) await forget(this.#queue, [request.transfer]);
    return (await this.#withKey(user, key)) ?? id;
  }

  async preview(user: Actor, request: GroupRequest, signal: AbortSignal): Promise<Omit<Preview, 'freeBytes'>> {
    const { include, exclude, only, moveTo, from, destination, folder } = request;
    const skipsFolder = ownFolderMatcher(moveTo, from && from === destination ? (folder ?? null) : null);
    const source = await this.#sourceOf(user, request);
    let preview: Omit<Preview, 'freeBytes'> | undefined;
    const list = async (limited: AbortSignal): Promise<void> => {
      const wish = { ownerId: user.id, source, include, exclude, only, skipsFolder, withChecksums: false };
      const { kind, name, batches, report } = await this.#listFiles(wish, limited);
      const note = (): unknown =>
        preview &&
        Object.assign(preview, { problem: report.failure?.message ?? null, leftOutCount: report.leftOutCount });
      for await (const files of batches) {
        preview ??= {
          kind,
          name,
          items: [],
          total: 0,
          totalBytes: 0,
          problem: null,
          leftOut: report.leftOut,
          leftOutCount: 0,
        };
        for (const { source: its, path, size } of files) {
          if (++preview.total <= limits.previewFiles) preview.items.push({ url: shown(its), path, size });
          preview.totalBytes += size ?? 0;
        }
        note();
      }
      note();
    };
    await withDeadline(signal, PREVIEW_WITHIN_MS, unfinished, list).catch((error: unknown) => {
      if (!(error instanceof TransferError)) throw error;
      if (!preview) throw new Problem('remote_failed', error.message);
      preview.problem = error.message;
    });
    return preview as Omit<Preview, 'freeBytes'>;
  }

  /** A failed transfer's link with its login, and its headers. */
  async linkOf(user: Actor, transferId: string): Promise<LinkOrigin> {
    const row = permitted(user, 'operate', await findTransfer(this.#queue.database.read, transferId), 'transfer');
    checkMayRedirect(user, row);
    if (!canRetry(row) || row.source_kind !== 'link' || row.ordered_by)
      throw new Problem(
        'wrong_state',
        'Only a link of your own that has failed, or was cancelled, can be taken as a group.',
      );
    if (row.secrets && !this.#box.opens(row.secrets, row.id))
      throw new Problem('wrong_state', "Its login cannot be read, because the server's secret key has changed.");
    const { userInfo, headers } = openSecrets(this.#box, row);
    return { kind: 'link', url: joinLink(row.url, userInfo), headers };
  }

  async #sourceOf(user: Actor, { url, headers, from, path = '', transfer = '' }: GroupRequest): Promise<Origin> {
    if (url) return { kind: 'link', url, headers: headers ?? undefined };
    if (!from) {
      const link = await this.linkOf(user, transfer);
      return headers ? { ...link, headers: withNewHeaders(link.url, link.headers, headers) } : link;
    }
    return { kind: 'file', from: (await locationsByName(this.#queue.database.read, user.id))(from, 'from'), path };
  }

  async #withKey(user: Actor, key: string | null): Promise<string | undefined> {
    if (key === null) return undefined;
    const own = this.#queue.database.read.selectFrom('groups').select('id').where('asker_id', '=', user.id);
    return (await own.where('idempotency_key', '=', key).executeTakeFirst())?.id;
  }
}

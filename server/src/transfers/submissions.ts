import { createHash, randomBytes } from 'node:crypto';
import {
  invalidField,
  limits,
  nameOf,
  Problem,
  type SendRequest,
  type Target,
  type TransferMode,
  type TransferRequest,
  type User,
} from '@towline/shared';
import { fitForDisk, lastSegmentOf } from '../core/file-name.ts';
import type { LinkSecrets } from '../core/job.ts';
import type { Patience } from '../core/places.ts';
import { encodePath } from '../core/remote-path.ts';
import { MiB } from '../core/sizes.ts';
import { mapInSlices } from '../core/time-slice.ts';
import { type TransferRow, toJson } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import type { QueueContext } from '../queue/context.ts';
import { enqueue, type NewTransfer } from '../queue/enqueue.ts';
import { canRetry, retry } from '../queue/retry.ts';
import { sealSecrets, splitChecksum, splitLink } from './stored-request.ts';

/** Where a transfer's bytes come from. */
export type Origin =
  | ({ kind: 'link' } & Pick<TransferRequest, 'url' | 'headers' | 'allowWebPage'>)
  | ({ kind: 'file' } & Pick<SendRequest, 'from' | 'path'>)
  | { kind: 'upload'; name: string };

type Owner = Pick<User, 'id'>;
type ConnectionIds = (name: string | null | undefined, field: string) => string | null;

/** The columns that can outgrow the request: links are percent-encoded, headers encrypted, and checksums spelt out. */
function storedBytesOf({ url, site, secrets, checksums }: NewTransfer): number {
  return [url, site, secrets, checksums].reduce((sum, text) => sum + Buffer.byteLength(text ?? ''), 0);
}

function batchTooLarge(fitting: number): Problem {
  const finding = `The links, headers and checksums of this batch take more than ${limits.batchStoredBytes / MiB} MiB to store.`;
  return new Problem(
    'too_large',
    `${finding} Send it in parts: the first ${fitting.toLocaleString('en')} transfers fit.`,
  );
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
    user: Owner,
    target: Target,
    origin: Origin,
    mode: TransferMode,
    idempotencyKey: string | null,
  ): Promise<TransferRow> {
    const [row] = await enqueue(this.#queue, [await this.describe(user, target, origin, mode, idempotencyKey)]);
    return row as TransferRow;
  }

  async submitAll(user: Owner, requests: TransferRequest[], idempotencyKey: string | null): Promise<TransferRow[]> {
    const idOf = await this.#connectionIds(user);
    let bytes = 0;
    const transfers = await mapInSlices(requests, (request, index) => {
      const transfer = this.#toTransfer(user, request, { kind: 'link', ...request }, idOf);
      bytes += storedBytesOf(transfer);
      if (bytes > limits.batchStoredBytes) throw batchTooLarge(index);
      // No header holds a line break, so this is no other request's key.
      return { ...transfer, idempotency_key: idempotencyKey && `${idempotencyKey}\n${index}` };
    });
    return enqueue(this.#queue, transfers);
  }

  /** For schedules and feeds. The same key again gives the same transfer, retried as now asked for if it had failed. */
  async submitOrRetry(
    userId: string,
    origin: Origin,
    target: Target,
    key: string,
    patience?: Patience,
  ): Promise<string> {
    // Hashed, since it may hold a long path.
    const hashedKey = createHash('sha256').update(key).digest('hex');
    const transfer = {
      ...(await this.describe({ id: userId }, target, origin, 'background', hashedKey)),
      patience: toJson(patience),
    };
    const [row] = (await enqueue(this.#queue, [transfer])) as [TransferRow];
    if (!canRetry(row)) return row.id;
    const { id, url, site, secrets } = transfer;
    const resealed = secrets ? this.#box.seal(this.#box.open<object>(secrets, id) ?? {}, row.id) : null;
    await retry(this.#queue, [row.id], row.sealed ? {} : { url, site, patience: transfer.patience, secrets: resealed });
    return row.id;
  }

  async describe(
    user: Owner,
    target: Target,
    origin: Origin,
    mode: TransferMode,
    idempotencyKey: string | null,
  ): Promise<NewTransfer> {
    const transfer = this.#toTransfer(user, target, origin, await this.#connectionIds(user));
    return {
      ...transfer,
      // Nobody keeps a tab open until a chosen time.
      mode: target.startAt ? 'background' : mode,
      idempotency_key: idempotencyKey,
      business_key: transfer.destination ? (target.businessKey ?? idempotencyKey) : null,
    };
  }

  async #connectionIds(user: Owner): Promise<ConnectionIds> {
    const connections = await this.#queue.database.read
      .selectFrom('connections')
      .select(['id', 'name'])
      .where('user_id', '=', user.id)
      .execute();
    const ids = new Map(connections.map(({ name, id }) => [name, id]));
    return (name, field) => {
      const id = ids.get(name ?? '');
      if (id || !name) return id ?? null;
      throw invalidField(field, `You have no connection named "${name}".`);
    };
  }

  #toTransfer(user: Owner, target: Target, origin: Origin, idOf: ConnectionIds): NewTransfer {
    const { destination = null, businessKey = null, ifExists } = target;
    if (!destination && (businessKey || (ifExists && ifExists !== 'keep_both'))) {
      throw new Problem(
        'invalid_input',
        'businessKey and ifExists need a destination. In your own files, a name that is taken is always numbered.',
      );
    }
    // Short enough to type.
    const id = randomBytes(8).toString('hex');
    const { checksums, checksumUrl } = splitChecksum(target.checksum);
    const name = fitForDisk(target.name ?? '') || null;
    const { secrets, ownName, ...source } = sourceColumns(id, origin, idOf);
    return {
      ...source,
      id,
      user_id: user.id,
      mode: 'background',
      secrets: sealSecrets(this.#box, id, { ...secrets, checksumUrl }),
      destination,
      destination_id: idOf(destination, 'destination'),
      if_exists: ifExists ?? 'fail',
      business_key: businessKey,
      resend: target.resend ? 1 : 0,
      folder: target.folder ?? '',
      requested_name: name,
      name: name ?? (fitForDisk(ownName) || 'file'),
      checksums,
      due_at: target.startAt ?? 0,
    };
  }
}

type SourceColumns = Pick<NewTransfer, 'url' | 'site' | 'allow_web_page' | 'source_id' | 'source_path'> & {
  ownName: string;
  secrets?: LinkSecrets;
};

/** What is not a link is shown as one, and is a site of its own, so that the cap for sites leaves it alone. */
function sourceColumns(id: string, origin: Origin, idOf: ConnectionIds): SourceColumns {
  const rest = { site: id, allow_web_page: 0, source_id: null, source_path: null } as const;
  if (origin.kind === 'upload') return { ...rest, url: `upload:///${encodePath(origin.name)}`, ownName: origin.name };
  if (origin.kind === 'file') {
    const { from, path } = origin;
    const url = `${from ? `connection://${encodeURIComponent(from)}` : 'files://'}/${encodePath(path)}`;
    return { ...rest, url, source_id: idOf(from, 'from'), source_path: path, ownName: nameOf(path) };
  }
  const { url, userInfo } = splitLink(origin.url);
  const secrets = { userInfo, headers: origin.headers ?? undefined };
  return {
    ...rest,
    url: url.href,
    site: url.origin,
    allow_web_page: origin.allowWebPage ? 1 : 0,
    ownName: lastSegmentOf(url) || url.hostname,
    secrets,
  };
}

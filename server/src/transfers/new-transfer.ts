// Turns a request into the columns of a new transfer.

import { randomBytes } from 'node:crypto';
import {
  type AfterFetchFields,
  invalidField,
  nameOf,
  originOf,
  type Target,
  type TransferRequest,
} from '@towline/shared';
import type { SecretBox } from '../db/secret-box.ts';
import { lastSegmentOf, sanitizeFileName } from '../model/file-name.ts';
import type { JobOptions, LinkSecrets } from '../model/job.ts';
import { splitLink } from '../model/link-login.ts';
import type { NamedLocation } from '../model/location.ts';
import { encodePath, fileUrl } from '../model/remote-path.ts';
import { afterFetchOf } from '../queue/automated-requests.ts';
import type { NewTransfer } from '../queue/enqueue.ts';
import { hasFileExtension } from '../storage/http/naming.ts';
import { sealSecrets, splitChecksum } from './stored-request.ts';

/** A requested source. `From` is a connection's name in a request, and a location after the name has been resolved. */
export type Requested<From> =
  | ({ kind: 'link' } & Pick<TransferRequest, 'url' | 'headers' | 'mirrors' | 'allowWebPage' | 'offerChoice'>)
  | ({ kind: 'file'; from: From; path: string } & AfterFetchFields)
  | { kind: 'upload'; name: string };

type Located = Omit<Target, 'destination'> & { destination: NamedLocation };

/** Returns an id for a transfer or a group. It is short enough to type. */
export function newId(): string {
  return randomBytes(8).toString('hex');
}

export function toTransfer(
  box: SecretBox,
  senderId: string,
  target: Located,
  source: Requested<NamedLocation>,
  id = newId(),
  extraOptions: JobOptions = {},
): NewTransfer {
  const { destination, businessKey = null, ifExists } = target;
  const isHome = destination.kind === 'home';
  if (isHome && businessKey)
    throw invalidField('businessKey', 'A business key can be used only when the destination is a connection.');
  const { checksums, checksumUrl } = splitChecksum(target.checksum);
  const { secrets, sourceName, options: sourceOptions, ...columns } = sourceColumns(source);
  // With mirrors, fix the name now. Otherwise it would depend on which mirror answers.
  const name =
    sanitizeFileName(target.name ?? (secrets?.mirrors && hasFileExtension(sourceName) ? sourceName : '')) || null;
  const options = JSON.stringify({ ...sourceOptions, ...extraOptions, startAt: target.startAt || undefined });
  return {
    ...columns,
    id,
    sender_id: senderId,
    mode: 'background',
    secrets: sealSecrets(box, id, { ...secrets, checksumUrl }),
    destination_kind: destination.kind,
    destination_id: destination.id,
    destination: destination.name,
    if_exists: ifExists ?? (isHome ? 'keep_both' : 'fail'),
    options: options === '{}' ? null : options,
    business_key: businessKey,
    resend: target.resend ? 1 : 0,
    folder: target.folder ?? '',
    requested_name: name,
    name: name ?? (sanitizeFileName(sourceName) || 'file'),
    checksums,
    due_at: target.startAt ?? 0,
  };
}

type SourceColumns = Pick<
  NewTransfer,
  'source_kind' | 'url' | 'site' | 'allow_web_page' | 'source_id' | 'source_path'
> & {
  sourceName: string;
  secrets?: LinkSecrets;
  options?: JobOptions;
};

function sourceColumns(source: Requested<NamedLocation>): SourceColumns {
  const blank = { site: '', allow_web_page: 0, source_id: null, source_path: null } as const;
  switch (source.kind) {
    case 'upload':
      return { ...blank, source_kind: 'upload', url: `upload:///${encodePath(source.name)}`, sourceName: source.name };
    case 'file': {
      const { from, path } = source;
      const columns = { source_kind: from.kind, source_id: from.id, source_path: path };
      return {
        ...blank,
        ...columns,
        url: fileUrl(from.name, path),
        sourceName: nameOf(path),
        options: afterFetchOf(source),
      };
    }
    case 'link': {
      const { url, userInfo } = splitLink(source.url);
      return {
        ...blank,
        source_kind: 'link',
        url: url.href,
        site: originOf(url),
        allow_web_page: source.allowWebPage ? 1 : 0,
        sourceName: lastSegmentOf(url) || url.hostname,
        secrets: {
          userInfo,
          headers: source.headers ?? undefined,
          mirrors: source.mirrors?.[0] && source.mirrors.map(String),
        },
        options: { offerChoice: source.offerChoice || undefined },
      };
    }
  }
}

import {
  areHeadersUnused,
  type Checksum,
  HEADERS_NEED_HTTP,
  headersSchema,
  invalidField,
  joinPath,
  originOf,
  Problem,
  parseInput,
  type RetryRequest,
  replaceHeaders,
} from '@towline/shared';
import { z } from 'zod';
import { toJson } from '../db/json.ts';
import type { TransferRow } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { checkpointOf, optionsOf, stepColumns } from '../db/transfer-row.ts';
import { sanitizeFileName } from '../model/file-name.ts';
import { type Checkpoint, type LinkSecrets, linkSecretsSchema } from '../model/job.ts';
import { splitLink } from '../model/link-login.ts';
import { TransferError } from '../model/transfer-error.ts';
import type { RowChanges } from '../queue/transaction.ts';
import { enforceRules } from './request-checks.ts';

/** Throws if the secrets were sealed with another key. */
export function openSecrets(box: SecretBox, { id, secrets }: { id: string; secrets: string | null }): LinkSecrets {
  const opened = secrets === null ? {} : box.open(secrets, id, linkSecretsSchema);
  if (opened) return opened;
  throw new TransferError(
    'permanent',
    'internal',
    "The link's login cannot be read, because the server's secret key has changed. Retry and enter the link again.",
  );
}

export function sealSecrets(box: SecretBox, id: string, secrets: LinkSecrets): string | null {
  return Object.values(secrets).some((value) => value !== undefined) ? box.seal(secrets, id) : null;
}

export function splitChecksum(checksum: Checksum[] | URL | null | undefined): {
  checksums: string | null;
  checksumUrl: string | undefined;
} {
  return checksum instanceof URL
    ? { checksums: null, checksumUrl: checksum.href }
    : { checksums: toJson(checksum), checksumUrl: undefined };
}

type Headers = Record<string, string>;

/**
 * The new headers replace stored headers of the same names. The result is validated again, because it may exceed the
 * limits.
 */
export function withNewHeaders(url: URL, stored: Headers | undefined, newHeaders: Headers): Headers {
  enforceRules([['headers', areHeadersUnused(url, newHeaders), HEADERS_NEED_HTTP]]);
  return parseInput(z.object({ headers: headersSchema }), { headers: replaceHeaders(stored ?? {}, newHeaders) })
    .headers;
}

function nameColumns(typedName: string): { name: string; requested_name: string } {
  const name = sanitizeFileName(typedName);
  if (name === '') throw invalidField('name', 'This name contains no characters that a file name can have.');
  return { name, requested_name: name };
}

/** A file that has been fetched already keeps its staged copy, and is delivered under the new name. */
function renamedCheckpoint(row: TransferRow, { name, resend }: RetryRequest): Checkpoint | null {
  const checkpoint = checkpointOf(row);
  if (!name) return checkpoint;
  if (row.commit_intent && !resend)
    throw new Problem(
      'wrong_state',
      'This file may already have been saved under its current name. Retry the transfer without a new name.',
    );
  const path = joinPath(row.folder, nameColumns(name).name);
  return checkpoint?.copy ? { ...checkpoint, copy: { ...checkpoint.copy, wanted: path, path } } : checkpoint;
}

/**
 * Returns the columns that a retry replaces. The login and headers were given for one site, so they are dropped if the
 * new link is on another site.
 */
export function toRetryChanges(box: SecretBox, row: TransferRow, request: RetryRequest): RowChanges {
  enforceRules([
    [
      'allowWebPage',
      request.allowWebPage && row.source_kind !== 'link',
      'This setting applies only to a transfer from a link.',
    ],
    [
      'resend',
      request.resend && row.destination_kind === 'home',
      'This setting applies only to a delivery to a connection.',
    ],
  ]);
  const checkpoint = renamedCheckpoint(row, request);
  const changes: RowChanges = {
    ...(request.name && {
      ...nameColumns(request.name),
      checkpoint: toJson(checkpoint),
      options: toJson({ formerName: row.name, ...optionsOf(row) }),
    }),
    ...(request.allowWebPage !== undefined && { allow_web_page: request.allowWebPage ? 1 : 0 }),
    // Dropping the interrupted commit makes the file be sent as if for the first time.
    ...(request.resend && { resend: 1, ...stepColumns('connection', checkpoint, null) }),
  };
  if ((request.url ?? request.headers ?? request.checksum) === undefined) return changes;
  if (row.step !== 'fetch')
    throw new Problem(
      'wrong_state',
      'This file has already been downloaded and verified. Cancel the transfer first to discard the downloaded copy.',
    );
  if ((request.url || request.headers) && row.source_kind !== 'link')
    throw new Problem('wrong_state', 'This transfer has no link to replace.');

  let secrets = (row.secrets && box.open(row.secrets, row.id, linkSecretsSchema)) || {};
  if (request.url) {
    const { url, userInfo } = splitLink(request.url);
    secrets =
      originOf(url) === row.site
        ? { ...secrets, userInfo: userInfo ?? secrets.userInfo }
        : { checksumUrl: secrets.checksumUrl, mirrors: secrets.mirrors, userInfo };
    Object.assign(changes, { url: url.href, site: originOf(url) });
  }
  if (request.headers)
    secrets = {
      ...secrets,
      headers: withNewHeaders(request.url ?? new URL(row.url), secrets.headers, request.headers),
    };
  if (request.checksum !== undefined) {
    const { checksums, checksumUrl } = splitChecksum(request.checksum);
    secrets = { ...secrets, checksumUrl };
    changes.checksums = checksums;
  }
  return { ...changes, secrets: sealSecrets(box, row.id, secrets) };
}

import { isUtf8 } from 'node:buffer';
import { type HashAlgorithm, joinPath } from '@towline/shared';
import { z } from 'zod';
import type { RemoteEntry } from '../../model/remote.ts';
import { parseHttpDate } from '../../net/http-status.ts';
import { decodeName, percentDecodedBytes } from '../remote/name-bytes.ts';
import { repeated } from '../remote/xml-reply.ts';

export const PROPFIND_BODY =
  '<?xml version="1.0"?><propfind xmlns="DAV:"><prop><resourcetype/><getcontentlength/><getlastmodified/><getetag/><checksums xmlns="http://owncloud.org/ns"/><fileid xmlns="http://owncloud.org/ns"/></prop></propfind>';

const text = z.string().trim().optional().catch(undefined);
const propertiesSchema = z
  .object({
    resourcetype: z.unknown().optional(),
    getcontentlength: text,
    getlastmodified: text,
    getetag: text,
    fileid: text,
    checksums: z.unknown().optional(),
  })
  .catch({});
const resourceSchema = z.object({
  href: z.string().trim(),
  status: text,
  propstat: repeated(z.object({ status: z.string(), prop: propertiesSchema })),
});

export interface Resource {
  /** The decoded path from the server's root. */
  path: string;
  /** The number of segments in its path. */
  depth: number;
  name: string;
  /** Null if the server could not describe the resource. */
  entry: RemoteEntry | null;
  /** The HTTP status that the server gave for the resource as a whole, or 0. */
  status: number;
}

function parseHashes(checksums: unknown): NonNullable<RemoteEntry['hashes']> {
  const matches = JSON.stringify(checksums)
    .toLowerCase()
    .matchAll(/\b(sha256|sha1|md5):([\da-f]{32,64})\b/g);
  return Object.fromEntries([...matches].map(([, algorithm, hex]) => [algorithm as HashAlgorithm, hex]));
}

/** Reads one `response` element. */
export function readResource(element: unknown): Resource {
  const { href, status = '', propstat } = resourceSchema.parse(element);
  const segments = href
    .replace(/^https?:\/\/[^/]+/, '')
    .split('/')
    .filter(Boolean)
    .map(percentDecodedBytes);
  const names = segments.map(decodeName);
  const name = names.at(-1) ?? '';
  const resource = {
    path: joinPath(...names),
    depth: names.length,
    name,
    status: Number(/ (\d{3})\b/.exec(status)?.[1] ?? 0),
  };
  const properties = propstat.find((group) => group.status.includes(' 200'))?.prop;
  if (!properties) return { ...resource, entry: null };
  const { resourcetype, getcontentlength, getlastmodified = '', getetag = '', checksums, fileid } = properties;
  const legacyFlag = segments.slice(-1).every(isUtf8) ? {} : { hasLegacyName: true };
  const kind =
    typeof resourcetype === 'object' && resourcetype !== null && 'collection' in resourcetype ? 'folder' : 'file';
  const modifiedAt = parseHttpDate(getlastmodified) || null;
  // Apache marks an ETag as weak during a file's first second only.
  const version = getetag.replace(/^W\//, '') + getlastmodified;
  const hashes = checksums ? { hashes: parseHashes(checksums) } : {};
  return {
    ...resource,
    entry: {
      name,
      kind,
      size: Number(getcontentlength) || 0,
      ...(kind === 'file' && !/^\d+$/.test(getcontentlength ?? '') && { isSizeUnknown: true }),
      modifiedAt,
      version,
      ...hashes,
      ...(fileid && { id: fileid }),
      ...legacyFlag,
    },
  };
}

/** The shape of a reply after its `response` elements have been removed. */
export const multistatusSchema = z.object({ multistatus: z.object({}) });

import type { HashAlgorithm } from '@towline/shared';
import { joinPath, nameOf } from '@towline/shared';
import { z } from 'zod';
import { percentDecoded } from '../../core/file-name.ts';
import type { RemoteEntry } from '../../core/remote.ts';
import { parseHttpDate } from '../../net/http-status.ts';
import { repeated } from '../../net/xml-reply.ts';

export const PROPFIND_BODY =
  '<?xml version="1.0"?><propfind xmlns="DAV:"><prop><resourcetype/><getcontentlength/><getlastmodified/><getetag/><checksums xmlns="http://owncloud.org/ns"/></prop></propfind>';

const text = z.string().trim().optional().catch(undefined);
const propertiesSchema = z
  .object({
    resourcetype: z.unknown().optional(),
    getcontentlength: text,
    getlastmodified: text,
    getetag: text,
    checksums: z.unknown().optional(),
  })
  .catch({});
const resourceSchema = z.object({
  href: z.string().trim(),
  propstat: repeated(z.object({ status: z.string(), prop: propertiesSchema })),
});

export interface Resource {
  /** From the server's top, decoded. */
  path: string;
  entry: RemoteEntry;
}

function hashesIn(checksums: unknown): RemoteEntry['hashes'] {
  const found = JSON.stringify(checksums ?? '')
    .toLowerCase()
    .matchAll(/\b(sha256|sha1|md5):([\da-f]{32,64})\b/g);
  return Object.fromEntries([...found].map(([, algorithm, hex]) => [algorithm as HashAlgorithm, hex]));
}

function toResource({ href, propstat }: z.output<typeof resourceSchema>): Resource[] {
  const properties = propstat.find(({ status }) => status.includes(' 200'))?.prop;
  if (!properties) return [];
  const { resourcetype, getcontentlength, getlastmodified = '', getetag = '', checksums } = properties;
  const path = joinPath(percentDecoded(href.replace(/^https?:\/\/[^/]+/, '')));
  const kind =
    typeof resourcetype === 'object' && resourcetype !== null && 'collection' in resourcetype ? 'folder' : 'file';
  const modifiedAt = parseHttpDate(getlastmodified) || null;
  // Apache marks an ETag as weak during a file's first second only.
  const version = getetag.replace(/^W\//, '') + getlastmodified;
  return [
    {
      path,
      entry: {
        name: nameOf(path),
        kind,
        size: Number(getcontentlength) || 0,
        modifiedAt,
        version,
        hashes: hashesIn(checksums),
      },
    },
  ];
}

export const multistatusSchema = z
  .object({ multistatus: z.object({ response: repeated(resourceSchema) }) })
  .transform(({ multistatus }) => multistatus.response.flatMap(toResource));

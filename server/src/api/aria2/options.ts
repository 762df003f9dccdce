// aria2's options, to and from a request.
import {
  type DefaultLocation,
  folderOf,
  type IfExists,
  joinPath,
  nameOf,
  Problem,
  parseInput,
  readHeaders,
  replaceHeaders,
  type Transfer,
  type TransferRequest,
  transferRequestSchema,
} from '@towline/shared';
import { z } from 'zod';
import { joinLink, splitLink } from '../../core/link-login.ts';
import type { TransferRow } from '../../db/schema.ts';
import { DOWNLOADS, dirOf, placeOf } from './places.ts';

/** Stands for a download's secrets in its options, so that a client can hand them to a new one without seeing them. */
const SECRETS_HEADER = 'X-Towline-Retry-Of';
const SECRETS_OF = new RegExp(`^${SECRETS_HEADER}: *(\\w{1,64})\\s*$`, 'i');

/** Clients send numbers and booleans too, and empty text for what is not set. */
function option<T>(schema: z.ZodType<T, string>): z.ZodType<T | undefined> {
  const asText = (value: unknown): unknown =>
    typeof value === 'object' ? (value ?? undefined) : String(value ?? '').trim() || undefined;
  return z.preprocess(asText, schema.optional()).optional();
}

const text = option(z.string());
const flag = option(z.enum(['true', 'false'], 'It is true or false.').transform((value) => value === 'true'));
const amount = option(z.string().regex(/^\d+[km]?$/i, 'It is a number.'));

/** For an option that Towline cannot follow. Only a value that asks for nothing passes. */
function onlyAs(harmless: RegExp, refusal: string): z.ZodType<string | undefined> {
  return option(z.string().regex(harmless, refusal));
}

const noProxy = onlyAs(/^$/, 'Towline uses only the proxy that its admin has set.');
const noSpeedLimit = onlyAs(
  /^0+[km]?$/i,
  'Towline has one speed limit for all downloads, which its admin sets under Settings.',
);

export const optionsSchema = z.object({
  dir: text,
  out: text,
  header: z
    .union([z.string(), z.array(z.string())])
    .nullish()
    .transform((lines) => (lines == null ? undefined : [lines].flat().flatMap((line) => line.split(/\r?\n/)))),
  referer: text,
  'user-agent': text,
  checksum: text,
  'http-user': text,
  'http-passwd': text,
  'ftp-user': text,
  'ftp-passwd': text,
  'allow-overwrite': flag,
  'auto-file-renaming': flag,
  pause: flag,
  gid: option(
    z
      .string()
      .regex(/^[\da-f]{16}$/i, 'It is 16 hex digits.')
      .toLowerCase(),
  ),
  // Extensions send these with every download. Towline chooses the number of connections itself.
  split: amount,
  'max-connection-per-server': amount,
  'max-download-limit': noSpeedLimit,
  'dry-run': onlyAs(/^false$/, 'Towline has no dry run, and would download the file.'),
  'parameterized-uri': onlyAs(/^false$/, "Paste a link with a range in Towline's page, which shows its files."),
  // Going on without it would show the server's address to a site that was not meant to see it.
  'all-proxy': noProxy,
  'http-proxy': noProxy,
  'https-proxy': noProxy,
  'ftp-proxy': noProxy,
});
export type Options = z.output<typeof optionsSchema>;

export const changedOptionsSchema = optionsSchema.extend({
  pause: onlyAs(/^false$/, 'Pause the download with aria2.pause.').transform(() => undefined),
  gid: onlyAs(/^$/, 'A GID cannot be changed.'),
});

export const GLOBAL_OPTIONS: Record<string, string> = {
  dir: DOWNLOADS,
  'allow-overwrite': 'false',
  'auto-file-renaming': 'true',
};

/** Towline keeps no options for later downloads, so the options that it knows pass only with their present values. */
export const globalOptionsSchema = z.object({
  ...Object.fromEntries(
    Object.keys(optionsSchema.shape).map((name) => [
      name,
      onlyAs(
        new RegExp(`^${GLOBAL_OPTIONS[name] ?? '(0|false)'}$`),
        name === 'dir'
          ? "Choose where downloads go in Towline's page, under Settings."
          : 'Towline keeps no global options. Give options with each download.',
      ),
    ]),
  ),
  'max-download-limit': noSpeedLimit,
  'max-overall-download-limit': noSpeedLimit,
  'max-concurrent-downloads': onlyAs(/^$/, "Towline's operator sets this with TOWLINE_MAX_BACKGROUND."),
});

/** The download whose options these were. */
export function retriedIn({ header = [] }: Options): string | undefined {
  return header.map((line) => SECRETS_OF.exec(line)?.[1]).find(Boolean);
}

function headersOf(options: Options, url: URL, before: TransferRequest['headers']): Record<string, string> {
  const { header, referer, 'user-agent': agent } = options;
  // A browser has no cookie for some sites, and its extension then sends the name alone.
  const lines = (header ?? []).filter((line) => line.trim() && !SECRETS_OF.test(line) && !/^[\w-]+:\s*$/.test(line));
  const named = {
    ...(referer && { Referer: referer === '*' ? splitLink(url).url.href : referer }),
    ...(agent && { 'User-Agent': agent }),
  };
  const kept = header && !retriedIn(options) ? {} : (before ?? {});
  return replaceHeaders(replaceHeaders(kept, named), readHeaders(lines));
}

/** An option replaces its part of the link's login. */
function withLogin(url: URL, options: Options): URL {
  const scheme = url.protocol.startsWith('ftp') ? 'ftp' : 'http';
  const [name, password] = [options[`${scheme}-user`], options[`${scheme}-passwd`]];
  if (!name && !password) return url;
  const user = name ? encodeURIComponent(name) : url.username || (scheme === 'ftp' && 'anonymous');
  if (!user) throw new Problem('invalid_input', 'The option http-passwd needs the option http-user.');
  const kept = user === url.username ? url.password : '';
  return joinLink(url.href, `${user}:${password ? encodeURIComponent(password) : kept}`);
}

function ifExistsOf(
  { 'allow-overwrite': overwrites, 'auto-file-renaming': renames }: Options,
  before: IfExists = 'keep_both',
): IfExists {
  if (overwrites ?? before === 'replace') return 'replace';
  return (renames ?? before !== 'fail') ? 'keep_both' : 'fail';
}

/** What `options` do not name stays as it is in `base`. A place outside the default location can only stay. */
export function requestWith(base: TransferRequest, options: Options, own: DefaultLocation): TransferRequest {
  const before = { destination: base.destination ?? null, folder: base.folder ?? '' };
  const out = options.out?.replaceAll('\\', '/');
  const dir = options.dir ?? dirOf(own, before);
  const isSameDir = dir === dirOf(own, before);
  const place = isSameDir ? before : placeOf(own, dir.startsWith('/elsewhere/') ? '' : dir);
  // The folders of an earlier `out` have become part of its place.
  const hasOut = base.name && `/${joinPath(before.folder, base.name)}`.endsWith(`/${out}`);
  const stays = isSameDir && (out === undefined || hasOut);
  const checked = parseInput(transferRequestSchema.omit({ url: true }), {
    ...(!stays && {
      folder: joinPath(place.folder, folderOf(out ?? '')),
      name: out === undefined ? base.name : nameOf(out),
    }),
    headers: headersOf(options, base.url, base.headers),
    ...(options.checksum && { checksum: options.checksum }),
    ifExists: ifExistsOf(options, base.ifExists),
  });
  const headers = Object.keys(checked.headers ?? {}).length > 0 ? checked.headers : undefined;
  return { ...base, ...checked, url: withLogin(base.url, options), headers, destination: place.destination };
}

/** Without any secret. */
export function shownOptionsOf(row: TransferRow, transfer: Transfer, own: DefaultLocation): Record<string, string> {
  const dir = dirOf(own, transfer);
  return {
    dir,
    ...(row.requested_name && { out: row.requested_name }),
    ...((row.secrets || row.checksums || row.business_key || dir.startsWith('/elsewhere/')) && {
      header: `${SECRETS_HEADER}: ${row.id}\n`,
    }),
    'allow-overwrite': String(row.if_exists === 'replace'),
    'auto-file-renaming': String(row.if_exists !== 'fail'),
  };
}

// Converts between aria2's options and a transfer request.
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
import type { TransferRow } from '../../db/schema.ts';
import { joinLink, splitLink } from '../../model/link-login.ts';
import { DOWNLOADS, dirOf, locationOfDir } from './download-dirs.ts';

/**
 * A placeholder header that represents a download's secrets in its options. A client can pass it to a new download to
 * reuse the secrets without seeing them.
 */
const SECRETS_HEADER = 'X-Towline-Retry-Of';
const SECRETS_HEADER_PATTERN = new RegExp(`^${SECRETS_HEADER}: *(\\w{1,64})\\s*$`, 'i');

/**
 * Parses an option as text. Clients also send numbers and booleans, and send an empty string for an option that is not
 * set.
 */
function option<T>(schema: z.ZodType<T, string>): z.ZodType<T | undefined> {
  const asText = (value: unknown): unknown =>
    typeof value === 'object' ? (value ?? undefined) : String(value ?? '').trim() || undefined;
  return z.preprocess(asText, schema.optional()).optional();
}

const text = option(z.string());
const flag = option(
  z.enum(['true', 'false'], 'The value must be true or false.').transform((value) => value === 'true'),
);
const amount = option(z.string().regex(/^\d+[km]?$/i, 'The value must be a number.'));

/** For an option that Towline does not support. Accepts only values that have no effect. */
function unsupportedOption(harmless: RegExp, message: string): z.ZodType<string | undefined> {
  return option(z.string().regex(harmless, message));
}

const noProxy = unsupportedOption(/^$/, 'Towline uses only the proxy that the admin has configured.');
const noSpeedLimit = unsupportedOption(
  /^0+[km]?$/i,
  'Towline has one speed limit for all downloads. An admin can set it under Settings > Server.',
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
      .regex(/^[\da-f]{16}$/i, 'The value must be 16 hex digits.')
      .toLowerCase(),
  ),
  // Browser extensions send these options with every download. They are ignored, because Towline chooses the number of
  // TCP connections itself.
  split: amount,
  'max-connection-per-server': amount,
  'max-download-limit': noSpeedLimit,
  'dry-run': unsupportedOption(/^false$/, 'Towline does not support dry runs.'),
  'parameterized-uri': unsupportedOption(
    /^false$/,
    "Ranges are not supported through the RPC. Paste the link into Towline's web page instead.",
  ),
  // A proxy option is rejected instead of ignored: downloading without the proxy would reveal the server's address to
  // the site.
  'all-proxy': noProxy,
  'http-proxy': noProxy,
  'https-proxy': noProxy,
  'ftp-proxy': noProxy,
});
export type Options = z.output<typeof optionsSchema>;

export const changedOptionsSchema = optionsSchema.extend({
  pause: unsupportedOption(/^false$/, 'Pause the download with aria2.pause.').transform(() => undefined),
  gid: unsupportedOption(/^$/, 'A GID cannot be changed.'),
});

export const GLOBAL_OPTIONS: Record<string, string> = {
  dir: DOWNLOADS,
  'allow-overwrite': 'false',
  'auto-file-renaming': 'true',
};

/** Towline stores no global options. An option that it knows is therefore accepted only with its current value. */
export const globalOptionsSchema = z.object({
  ...Object.fromEntries(
    Object.keys(optionsSchema.shape).map((name) => [
      name,
      unsupportedOption(
        new RegExp(`^${GLOBAL_OPTIONS[name] ?? '(0|false)'}$`),
        name === 'dir'
          ? 'Set your default location in Towline, under Settings > Downloads.'
          : 'Towline does not store global options. Send the options with each download.',
      ),
    ]),
  ),
  'max-download-limit': noSpeedLimit,
  'max-overall-download-limit': noSpeedLimit,
  'max-concurrent-downloads': unsupportedOption(/^$/, 'This limit is set on the server with TOWLINE_MAX_BACKGROUND.'),
});

/** Returns the id of the download that these options were copied from, if any. */
export function retriedDownloadId({ header = [] }: Options): string | undefined {
  return header.map((line) => SECRETS_HEADER_PATTERN.exec(line)?.[1]).find(Boolean);
}

function headersOf(options: Options, url: URL, before: TransferRequest['headers']): Record<string, string> {
  const { header, referer, 'user-agent': agent } = options;
  // Skip headers without a value. A browser extension sends just the header name when the browser has no cookie for the
  // site.
  const lines = (header ?? []).filter(
    (line) => line.trim() && !SECRETS_HEADER_PATTERN.test(line) && !/^[\w-]+:\s*$/.test(line),
  );
  const headersFromOptions = {
    ...(referer && { Referer: referer === '*' ? splitLink(url).url.href : referer }),
    ...(agent && { 'User-Agent': agent }),
  };
  const kept = header && !retriedDownloadId(options) ? {} : (before ?? {});
  return replaceHeaders(replaceHeaders(kept, headersFromOptions), readHeaders(lines));
}

/** Applies the user and password options. Each replaces the corresponding part of the link's login. */
function withLogin(url: URL, options: Options): URL {
  const scheme = url.protocol.startsWith('ftp') ? 'ftp' : 'http';
  const [name, password] = [options[`${scheme}-user`], options[`${scheme}-passwd`]];
  if (!name && !password) return url;
  const user = name ? encodeURIComponent(name) : url.username || (scheme === 'ftp' && 'anonymous');
  if (!user) throw new Problem('invalid_input', 'The option http-passwd requires the option http-user.');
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

/**
 * Applies `options` to `base`. Anything that the options do not mention is unchanged. A destination outside the default
 * location can be kept, but cannot be newly chosen.
 */
export function applyOptions(
  base: TransferRequest,
  options: Options,
  defaultLocation: DefaultLocation,
): TransferRequest {
  const before = { destination: base.destination ?? null, folder: base.folder ?? '' };
  const out = options.out?.replaceAll('\\', '/');
  const dir = options.dir ?? dirOf(defaultLocation, before);
  const isSameDir = dir === dirOf(defaultLocation, before);
  const location = isSameDir ? before : locationOfDir(defaultLocation, dir.startsWith('/elsewhere/') ? '' : dir);
  // The folders in an earlier `out` option have become part of the request's folder, so they must not be appended
  // again.
  const hasOut = base.name && `/${joinPath(before.folder, base.name)}`.endsWith(`/${out}`);
  const keepsPath = isSameDir && (out === undefined || hasOut);
  const checked = parseInput(transferRequestSchema.omit({ url: true }), {
    ...(!keepsPath && {
      folder: joinPath(location.folder, folderOf(out ?? '')),
      name: out === undefined ? base.name : nameOf(out),
    }),
    headers: headersOf(options, base.url, base.headers),
    ...(options.checksum && { checksum: options.checksum }),
    ifExists: ifExistsOf(options, base.ifExists),
  });
  const headers = Object.keys(checked.headers ?? {}).length > 0 ? checked.headers : undefined;
  return { ...base, ...checked, url: withLogin(base.url, options), headers, destination: location.destination };
}

/** Returns a download's options without any secrets. */
export function shownOptionsOf(
  row: TransferRow,
  transfer: Transfer,
  defaultLocation: DefaultLocation,
): Record<string, string> {
  const dir = dirOf(defaultLocation, transfer);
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

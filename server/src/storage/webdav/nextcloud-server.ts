// Queries a Nextcloud server's capabilities and user id, and signs in through its login flow v2.

import { z } from 'zod';
import { collect, MiB } from '../../lib/bytes.ts';
import type { HttpClient } from '../../net/http-client.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { statusError } from '../../net/http-status.ts';
import { type DavAccount, DavClient } from './dav-client.ts';

const MAX_REPLY_BYTES = MiB;
const MAX_REDIRECTS = 3;
/** Matches the part of a browser URL that follows the server's base URL. */
const APP_PATHS = /\/(index\.php|remote\.php|apps|login|settings|[sfu])(\/.*)?$/;

const names = z.array(z.string()).catch([]);
const capabilitiesSchema = z.object({
  capabilities: z.object({
    files: z.object({
      blacklisted_files: names,
      forbidden_filenames: names,
      forbidden_filename_basenames: names,
      forbidden_filename_characters: names,
      forbidden_filename_extensions: names,
      chunked_upload: z.object({ max_size: z.number() }).nullable().catch(null),
    }),
  }),
});
export type FileRules = z.infer<typeof capabilitiesSchema>['capabilities']['files'];

/** The rules of a server that reports none. */
export const NO_FILE_RULES: FileRules = capabilitiesSchema.parse({ capabilities: { files: {} } }).capabilities.files;

const flowSchema = z.object({
  login: z.url({ protocol: /^https?$/ }),
  poll: z.object({ token: z.string().max(1024) }),
});
const grantSchema = z.object({ loginName: z.string().min(1).max(255), appPassword: z.string().min(1).max(1024) });

/** Returns null if the body is not JSON that matches `schema`. */
export async function readJson<T>(response: HttpResponse, schema: z.ZodType<T>): Promise<T | null> {
  const bytes = await collect(response.body, MAX_REPLY_BYTES).finally(() => response.close());
  try {
    return schema.parse(JSON.parse(String(bytes)));
  } catch {
    return null;
  }
}

/** Returns null if the OCS API does not answer, because a proxy may allow only WebDAV. */
async function queryOcs<T>(
  dav: DavClient,
  server: string,
  path: string,
  schema: z.ZodType<T>,
  signal: AbortSignal,
): Promise<T | null> {
  const url = new URL(`${server}/ocs/v1.php/cloud/${path}?format=json`);
  const options = {
    headers: { 'ocs-apirequest': 'true' },
    accept: [301, 302, 303, 307, 308, 400, 401, 403, 404, 405, 501],
  };
  const response = await dav.request('GET', url, signal, options);
  return (await readJson(response, z.object({ ocs: z.object({ data: schema }) })))?.ocs.data ?? null;
}

/** The user id may differ from the login name. */
export async function fetchUserId(dav: DavClient, server: string, signal: AbortSignal): Promise<string | null> {
  return (await queryOcs(dav, server, 'user', z.object({ id: z.string().min(1) }), signal))?.id ?? null;
}

export async function fetchFileRules(dav: DavClient, server: string, signal: AbortSignal): Promise<FileRules> {
  const reported = await queryOcs(dav, server, 'capabilities', capabilitiesSchema, signal);
  return reported?.capabilities.files ?? NO_FILE_RULES;
}

/** `address` may be any URL that a browser shows for the Nextcloud. The result has no trailing slash. */
export function baseUrlOf(address: URL): string {
  return address.origin + address.pathname.replace(APP_PATHS, '').replace(/\/+$/, '');
}

/** Returns the WebDAV address of a user's top folder. */
export function filesUrlOf(server: string, userId: string): string {
  return `${server}/remote.php/dav/files/${encodeURIComponent(userId)}/`;
}

export function postForm(
  http: HttpClient,
  url: URL,
  fields: Record<string, string>,
  signal: AbortSignal,
): Promise<HttpResponse> {
  const headers = { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' };
  return http.request({ url, method: 'POST', headers, body: new URLSearchParams(fields).toString(), signal });
}

export interface LoginFlow {
  server: string;
  /** The page where the user grants access. */
  loginUrl: string;
  token: string;
}

export async function beginLogin(
  http: HttpClient,
  address: URL,
  signal: AbortSignal,
  redirects = 0,
): Promise<LoginFlow> {
  const server = baseUrlOf(address);
  const response = await postForm(http, new URL(`${server}/index.php/login/v2`), {}, signal);
  const flow = await readJson(response, flowSchema);
  if (flow) return { server, loginUrl: flow.login, token: flow.poll.token };
  const next = URL.parse(firstHeader(response.headers, 'location') || 'about:blank', server);
  if (next && ['https:', address.protocol].includes(next.protocol) && redirects < MAX_REDIRECTS)
    return beginLogin(http, next, signal, redirects + 1);
  const advice =
    'The server did not respond like Nextcloud. Enter the address of the Nextcloud Files page from your browser.';
  throw statusError(address.host, response, Date.now(), advice);
}

/**
 * Returns null until the user has granted access, and again after the login has been returned once. The URLs in the
 * replies are not used, because behind a proxy they often start with http or name an internal host.
 */
export async function pollLogin(
  http: HttpClient,
  { server, token }: Omit<LoginFlow, 'loginUrl'>,
  signal: AbortSignal,
): Promise<DavAccount | null> {
  const url = new URL(`${server}/index.php/login/v2/poll`);
  const response = await postForm(http, url, { token }, signal);
  const grant = await readJson(response, grantSchema);
  if (response.status === 404) return null;
  if (!grant) throw statusError(url.host, response, Date.now(), 'Nextcloud did not complete the sign-in.');
  const login = { username: grant.loginName, password: grant.appPassword };
  const id = await fetchUserId(new DavClient(http, { url: server, ...login }), server, signal).catch(() => null);
  return { url: filesUrlOf(server, id ?? grant.loginName), ...login };
}

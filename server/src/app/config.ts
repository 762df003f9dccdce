import { resolve } from 'node:path';
import { InputError, parsedTextSchema, readDuration, readDurationWithin, readWebLink } from '@towline/shared';
import envPaths from 'env-paths';
import { z } from 'zod';
import type { SsoSettings } from '../accounts/single-sign-on.ts';
import { MIN_KEY_LENGTH } from '../db/secret-box.ts';
import { parseHostRule, readHostRules, splitHostList } from '../net/address-policy.ts';
import { NO_PROXY, type ProxySettings } from '../net/proxy.ts';

type Environment = Record<string, string | undefined>;

/** An invalid setting. The message names the setting and the expected format, and never includes a secret. */
export class SettingError extends Error {}

const PROXY_SCHEMES = /^(https?|socks(4a?|5h?)?):$/;

function setting<T>(read: (text: string) => T): z.ZodType<T, string> {
  return parsedTextSchema(65_536, (text) => read(text.trim()));
}

function wholeNumber(min: number, max: number): z.ZodType<number, string> {
  return setting((text) => {
    if (!/^\d+$/.test(text) || Number(text) < min || Number(text) > max)
      throw new InputError(`Use an integer from ${min} to ${max}.`);
    return Number(text);
  });
}

function duration(min: string, max: string): z.ZodType<number, string> {
  return setting((text) => readDurationWithin(text, min, max));
}

/** `15m*4` expands to four delays of 15 minutes. */
function readDelays(text: string): number[] {
  return text.split(',').flatMap((entry) => {
    const [, delay = '', times = '1'] = /^(.*?)(?:\*(\d{1,5}))?$/s.exec(entry.trim()) ?? [];
    return Array<number>(Number(times)).fill(readDuration(delay));
  });
}

function readProxy(text: string): URL {
  const withScheme = text.includes('://') ? text : `http://${text}`;
  const url = URL.canParse(withScheme) ? new URL(withScheme) : null;
  if (!url?.hostname || !PROXY_SCHEMES.test(url.protocol))
    throw new InputError('Use a URL such as http://proxy:3128 or socks5://proxy:1080.');
  return url;
}

function readRedisUrl(text: string): string {
  if (text === 'off' || (/^rediss?:\/\//.test(text) && URL.canParse(text))) return text;
  throw new InputError('Use a URL such as redis://127.0.0.1:6379, or off.');
}

function readDatabaseUrl(text: string): string {
  // A URL for a Unix socket has an empty host, and names the socket in its query.
  if (/^postgres(ql)?:\/\/[^#]*$/.test(text) && URL.canParse(text.replace('@/', '@socket/'))) return text;
  throw new InputError(
    'Use a URL such as postgres://towline:PASSWORD@db.lan/towline, with any # / ? in the password percent-encoded.',
  );
}

function readBasePath(text: string): string {
  if (!/^\/?([\w~-][\w.~-]*\/?)*$/.test(text)) throw new InputError('Use a path such as /towline.');
  return `/${text}`.replace(/^\/+/, '/').replace(/\/$/, '');
}

function readTrustedProxies(text: string): string[] {
  const entries = splitHostList(text);
  const isRange = (entry: string): boolean => {
    const rule = parseHostRule(entry);
    return rule !== null && 'range' in rule && rule.port === null;
  };
  if (!entries.every(isRange)) throw new InputError('Use addresses or CIDR ranges, separated by commas.');
  return entries;
}

function readIssuer(text: string): URL {
  const url = readWebLink(text);
  if (url.protocol === 'https:' || /^(localhost|127\.[\d.]+|\[::1])$/.test(url.hostname)) return url;
  throw new InputError('Use an address that begins with https://.');
}

const settingsSchema = z.object({
  TOWLINE_DATA_DIR: setting((text) => resolve(text)).prefault(envPaths('towline', { suffix: '' }).data),
  TOWLINE_DATABASE_URL: setting(readDatabaseUrl).optional(),
  TOWLINE_ROLE: z.enum(['all', 'web', 'worker'], 'Use all, web or worker.').default('all'),
  TOWLINE_HOST: z
    .string()
    .trim()
    .regex(/^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i, 'Use an address without a port, such as 127.0.0.1 or 0.0.0.0.')
    .default('127.0.0.1'),
  TOWLINE_PORT: wholeNumber(0, 65_535).prefault('8420'),
  TOWLINE_BASE_PATH: setting(readBasePath).prefault(''),
  TOWLINE_PUBLIC_URL: setting(readWebLink).optional(),
  TOWLINE_TRUST_PROXY: setting(readTrustedProxies).prefault(''),
  TOWLINE_REDIS_URL: setting(readRedisUrl).optional(),
  TOWLINE_SECRET_KEY: z
    .string()
    .trim()
    .min(MIN_KEY_LENGTH, `Use at least ${MIN_KEY_LENGTH} random characters.`)
    .optional(),
  TOWLINE_SECRET_KEY_FILE: z.string().optional(),
  TOWLINE_OIDC_ISSUER: setting(readIssuer).optional(),
  TOWLINE_OIDC_CLIENT_ID: z.string().trim().optional(),
  TOWLINE_OIDC_CLIENT_SECRET: z.string().trim().optional(),
  TOWLINE_OIDC_GROUP: z.string().trim().optional(),
  TOWLINE_OIDC_ADMIN_GROUP: z.string().trim().optional(),
  TOWLINE_OIDC_GROUPS_CLAIM: z.string().trim().default('groups'),
  TOWLINE_PASSWORDS: z.enum(['on', 'off'], 'Use on or off.').default('on'),
  TOWLINE_ALLOW_HOSTS: setting(readHostRules).prefault(''),
  TOWLINE_PROXY: setting((text) => (text === 'off' ? text : readProxy(text))).optional(),
  TOWLINE_RETRY_DELAYS: setting(readDelays).prefault('2s,10s,1m,5m,15m,1h'),
  // Even with the maximum jitter, these delays add up to more than three days.
  TOWLINE_DELIVERY_RETRY_DELAYS: setting(readDelays).prefault('2s,10s,1m,5m,15m*400'),
  TOWLINE_STALL_TIMEOUT: duration('100ms', '1d').prefault('60s'),
  TOWLINE_WORKER_LEASE: duration('500ms', '1d').prefault('30s'),
  TOWLINE_KEEP_PARTIAL: duration('0s', '365d').prefault('3d'),
  TOWLINE_STALLED_AFTER: duration('1s', '30d').prefault('1h'),
  TOWLINE_PING_URL: setting(readWebLink).optional(),
  TOWLINE_HUGGING_FACE_URL: setting(readWebLink).prefault('https://huggingface.co'),
  TOWLINE_MAX_BACKGROUND: wholeNumber(1, 10_000).prefault('16'),
  TOWLINE_MAX_PER_SITE: wholeNumber(1, 10_000).prefault('4'),
  TOWLINE_MAX_IMMEDIATE: wholeNumber(1, 10_000).prefault('32'),
  TOWLINE_LOG_LEVEL: z.enum(['info', 'warn', 'error', 'silent'], 'Use info, warn, error or silent.').default('info'),
  HTTP_PROXY: setting(readProxy).optional(),
  HTTPS_PROXY: setting(readProxy).optional(),
  ALL_PROXY: setting(readProxy).optional(),
  NO_PROXY: z.string().default(''),
});

type Settings = z.output<typeof settingsSchema>;

export type Config = Settings & { proxy: ProxySettings; sso: SsoSettings | null };

const SETTING_NAMES = Object.keys(settingsSchema.shape);

function proxySettings(settings: Settings): ProxySettings {
  const towlineProxy = settings.TOWLINE_PROXY;
  if (towlineProxy === 'off' || settings.NO_PROXY.trim() === '*') return NO_PROXY;
  // Other programs read NO_PROXY too, so an entry in a format that Towline does not know is ignored.
  const bypass = splitHostList(settings.NO_PROXY).flatMap((entry) => parseHostRule(entry.replace(/^\*?\./, '')) ?? []);
  const fallback = settings.ALL_PROXY ?? null;
  return {
    http: towlineProxy ?? settings.HTTP_PROXY ?? fallback,
    https: towlineProxy ?? settings.HTTPS_PROXY ?? fallback,
    other: towlineProxy ?? fallback,
    bypass,
  };
}

function ssoSettings(settings: Settings): SsoSettings | null {
  const { TOWLINE_OIDC_ISSUER: issuer, TOWLINE_OIDC_CLIENT_ID: clientId, TOWLINE_OIDC_GROUP: group } = settings;
  const { TOWLINE_OIDC_CLIENT_SECRET: clientSecret, TOWLINE_OIDC_ADMIN_GROUP: adminGroup } = settings;
  if (![issuer, clientId, clientSecret, group, adminGroup].some(Boolean) && settings.TOWLINE_PASSWORDS === 'on')
    return null;
  if (!issuer)
    throw new SettingError('TOWLINE_OIDC_ISSUER is missing. Set it to the address of the single sign-on provider.');
  if (!clientId)
    throw new SettingError("TOWLINE_OIDC_CLIENT_ID is missing. Set it to Towline's client ID at the provider.");
  if (!group)
    throw new SettingError(
      'TOWLINE_OIDC_GROUP is missing. Set it to the group that may sign in, or to * for all users of the provider.',
    );
  if (adminGroup === '*')
    throw new SettingError('TOWLINE_OIDC_ADMIN_GROUP is invalid. Use the name of one group, not *.');
  return { issuer, clientId, clientSecret, group, adminGroup, groupsClaim: settings.TOWLINE_OIDC_GROUPS_CLAIM };
}

/** An empty setting counts as unset. The standard proxy variables may also be given in lower case. */
export function readConfig(environment: Environment): Config {
  const readVariable = (name: string): string | undefined =>
    (name.startsWith('TOWLINE_') ? '' : environment[name.toLowerCase()]) || environment[name] || undefined;
  const values = Object.fromEntries(SETTING_NAMES.map((name) => [name, readVariable(name)]));
  // Custom retry delays also apply to deliveries, unless TOWLINE_DELIVERY_RETRY_DELAYS is set.
  values.TOWLINE_DELIVERY_RETRY_DELAYS ??= values.TOWLINE_RETRY_DELAYS;
  const result = settingsSchema.safeParse(values);
  if (!result.success)
    throw new SettingError(
      result.error.issues.map(({ path, message }) => `${String(path[0])} is invalid. ${message}`).join('\n'),
    );
  if (result.data.TOWLINE_ROLE !== 'all' && !result.data.TOWLINE_DATABASE_URL)
    throw new SettingError(
      'TOWLINE_ROLE is invalid. Use all, or set TOWLINE_DATABASE_URL. SQLite supports only one node.',
    );
  if (result.data.TOWLINE_SECRET_KEY && result.data.TOWLINE_SECRET_KEY_FILE)
    throw new SettingError(
      'TOWLINE_SECRET_KEY_FILE is invalid. It would be ignored, because TOWLINE_SECRET_KEY is set. Set only one of them.',
    );
  return { ...result.data, proxy: proxySettings(result.data), sso: ssoSettings(result.data) };
}

/**
 * Returns the TOWLINE_ variables that are not settings, which are usually misspellings. They do not prevent startup,
 * because other programs may set such variables.
 */
export function unknownSettings(environment: Environment): string[] {
  // The CLI reads TOWLINE_URL and TOWLINE_TOKEN. Kubernetes sets the others for a service named towline.
  const isForOthers = /^TOWLINE_(URL$|TOKEN$|(\w+_)?SERVICE_|(\w+_)?PORT_\d)/;
  return Object.keys(environment).filter(
    (name) => name.startsWith('TOWLINE_') && !SETTING_NAMES.includes(name) && !isForOthers.test(name),
  );
}

/** Returns the page's public address, with a final slash. The base path is added to an address that has no path. */
export function publicUrlOf({ TOWLINE_PUBLIC_URL: url, TOWLINE_BASE_PATH: basePath }: Config): URL | undefined {
  return url && new URL(`${url.origin}${url.pathname.replace(/\/+$/, '') || basePath}/`);
}

export function urlOf({ TOWLINE_HOST: host, TOWLINE_BASE_PATH: basePath }: Config, port: number): string {
  const reachable = host === '0.0.0.0' || host === '::' ? 'localhost' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}${basePath}/`;
}

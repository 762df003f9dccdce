import { InputError } from './input-error.ts';
import { limits } from './limits.ts';

export const LINK_SCHEMES = ['http', 'https', 'ftp', 'ftps'] as const;
export type LinkScheme = (typeof LINK_SCHEMES)[number];

/** The regular expression source for a supported scheme followed by `://`. */
export const SCHEME = `(?:${LINK_SCHEMES.join('|')})://`;
const SECOND_LINK = new RegExp(`\\s${SCHEME}`, 'i');

const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g;

/** The wrappers that e-mail, chat, Markdown and word processors put around a link. */
const WRAPPERS = [
  /^\[[^\]]*\]\((.+)\)$/s,
  /^<(?:URL:)?(.+)>[.,;]?$/s,
  /^["'`“”„‘’«](.+)["'`“”‘’»][.,;]?$/s,
  /^\((.+)\)[.,;]?$/s,
];

const LOCAL_HOST = /^(localhost|\d{1,3}(\.\d{1,3}){3}|\[[\da-f:.]+\])(:\d+)?\/|^[\w.-]+:(?!443\/)\d+\//i;
const NAMED_HOST = /^([\p{L}\d-]+\.)+\p{L}[\p{L}\d-]+(:443)?\/|^www\.\S+$/iu;

/** In the address of a service, `cloud.example.com` is a host. In a link to download, it could be a file name. */
const BARE_HOST = /^\s*([\p{L}\d-]+[.:][\p{L}\d.:-]+)\s*$/u;

const NOT_A_LINK = 'This is not a link. A link looks like https://example.com/file.zip.';

/** DNS allows 253 characters. The larger limit allows for percent-encoding. */
const MAX_HOST_LENGTH = 2048;

/** Call this before parsing a link, because converting a long host to Punycode takes quadratic time. */
export function hasOverlongHost(link: string): boolean {
  const authority =
    /^[^!-~]*(?:[a-z][a-z\d+.-]*:[/\\]*|[/\\]{2,})([^/\\?#]*)/i.exec(link.replace(/[\t\r\n]+/g, ''))?.[1] ?? '';
  const host = authority.slice(authority.lastIndexOf('@') + 1);
  return host.length > MAX_HOST_LENGTH && /[^\w.:-]|xn--/i.test(host);
}

/** All exact URLs share this function. A closure for each URL would take too much memory in a large listing. */
function exactHref(this: URL): string {
  const encoded = Reflect.get(URL.prototype, 'search', this);
  return URL.prototype.toString.call(this).replace(encoded, () => this.search);
}

/**
 * Returns a URL whose query keeps its apostrophes. `new URL` would encode them, which would invalidate a signature. The
 * caller must not change the query of the returned URL.
 */
export function exactUrl(link: string | URL, base?: URL): URL {
  const url = new URL(link, base);
  if (url.search === '') return url;
  const query = /^[^#?]*(\?[^#]*)/.exec(String(link).trim())?.[1];
  if (!query?.includes("'")) return url;
  // The URL standard encodes apostrophes only for the schemes that it knows, so the query is parsed with an unknown
  // scheme.
  return Object.defineProperties(url, {
    search: { value: new URL(`x:${query}`).search },
    href: { get: exactHref },
    toString: { value: exactHref },
    toJSON: { value: exactHref },
  });
}

/** Adds the scheme that a browser would try to a link that was typed without one. */
function withScheme(text: string): string {
  if (LOCAL_HOST.test(text)) return `http://${text}`;
  if (NAMED_HOST.test(text)) return `https://${text}`;
  return text;
}

/**
 * Validates and normalizes the host of an ftps: link. The URL standard does not know that scheme, so it neither checks
 * nor lowercases the host.
 */
function normalizeFtpsHost({ hostname }: URL): string {
  if (!URL.canParse(`ftp://${hostname}`)) throw new InputError(NOT_A_LINK);
  return new URL(`ftp://${hostname}`).hostname;
}

/** Returns a link's scheme, host and port, which identify its site. `URL.origin` does not work for ftps: links. */
export function originOf({ protocol, host }: URL): string {
  return `${protocol}//${host}`.replace(/^(ftps:.*):990$/, '$1');
}

export const NO_TORRENTS = 'Towline does not download torrents. Use an HTTP, HTTPS or FTP link.';

/** Parses one pasted link. Error messages never include the link, because it may contain a password. */
export function readLink(pasted: string): URL {
  const text = pasted.replace(INVISIBLE, '').trim();
  if (text === '') throw new InputError('Paste a link, such as https://example.com/file.zip.');

  const bare = WRAPPERS.reduce((rest, wrapper) => wrapper.exec(rest)?.[1]?.trim() ?? rest, text);
  if (SECOND_LINK.test(bare)) throw new InputError('This contains more than one link, or other text before the link.');

  const candidate = withScheme(bare).replace(/&amp;(?=[\w.-]+=)/g, '&');
  if (hasOverlongHost(candidate) || !URL.canParse(candidate)) throw new InputError(NOT_A_LINK);

  const url = exactUrl(candidate);
  if (url.protocol === 'magnet:') throw new InputError(NO_TORRENTS);
  if (!LINK_SCHEMES.some((scheme) => url.protocol === `${scheme}:`))
    throw new InputError('Only links that begin with http://, https://, ftp:// or ftps:// can be downloaded.');
  if (url.protocol === 'ftps:') url.hostname = normalizeFtpsHost(url);
  url.hash = '';
  if (url.href.length > limits.encodedUrlLength) {
    const limit = limits.encodedUrlLength.toLocaleString('en');
    throw new InputError(
      `This link is longer than the limit of ${limit} after its special characters are percent-encoded.`,
    );
  }
  return url;
}

/** Like `readLink`, but accepts only HTTP and HTTPS. Use it for the address of a service, such as a webhook. */
export function readWebLink(pasted: string): URL {
  const url = readLink(pasted.replace(BARE_HOST, '$1/'));
  if (!/^https?:$/.test(url.protocol)) throw new InputError('This address must begin with http:// or https://.');
  return url;
}

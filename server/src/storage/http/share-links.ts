import { joinPath } from '@towline/shared';
import { encodePath } from '../../model/remote-path.ts';
import { firstHeader, type ResponseHeaders } from '../../net/http-headers.ts';
import type { Login } from '../../net/http-login.ts';
import { HUB_HOST } from './site-aliases.ts';

interface Rule {
  host: RegExp;
  path: RegExp;
  /** Changes `url` into the direct link. `parts` are the capture groups of `path`. */
  rewrite(url: URL, parts: string[]): void;
}

const GOOGLE_EXPORTS: Record<string, string> = { document: 'docx', spreadsheets: 'xlsx', presentation: 'pptx' };

function toDriveDownload(url: URL, id: string | null | undefined): void {
  if (!id) return;
  const resourcekey = url.searchParams.get('resourcekey');
  // `confirm` skips the page that warns that a large file could not be scanned for viruses.
  const query = new URLSearchParams({ id, export: 'download', confirm: 't', ...(resourcekey && { resourcekey }) });
  url.href = `https://drive.usercontent.google.com/download?${query}`;
}

const RULES: Rule[] = [
  {
    host: /^(www\.)?dropbox\.com$/,
    path: /^\/(s|sh|scl\/f[io])\//,
    rewrite(url) {
      url.searchParams.delete('raw');
      url.searchParams.set('dl', '1');
    },
  },
  {
    host: /^(drive|docs)\.google\.com$/,
    path: /^\/file\/(?:u\/\d+\/)?d\/([\w-]+)/,
    rewrite: (url, [id]) => toDriveDownload(url, id),
  },
  {
    host: /^(drive|docs)\.google\.com$/,
    path: /^(?:\/u\/\d+)?\/(?:open|uc)$/,
    rewrite: (url) => toDriveDownload(url, url.searchParams.get('id')),
  },
  {
    host: /^docs\.google\.com$/,
    path: /^\/(document|spreadsheets|presentation)\/(?:u\/\d+\/)?d\/([\w-]+)(?:\/edit|\/view|\/)?$/,
    rewrite(url, [kind = '', id]) {
      url.href = `https://docs.google.com/${kind}/d/${id}/export?format=${GOOGLE_EXPORTS[kind]}`;
    },
  },
  {
    host: /^(www\.)?github\.com$/,
    path: /^(\/[^/]+\/[^/]+)\/blob\/(.+)$/,
    rewrite(url, [repository, file]) {
      url.pathname = `${repository}/raw/${file}`;
      url.search = '';
    },
  },
  {
    host: HUB_HOST,
    path: /^((?:\/(?!resolve\/)[^/]+){1,3}?)\/blob\/(.+)$/,
    rewrite(url, [repository, file]) {
      url.pathname = `${repository}/resolve/${file}`;
    },
  },
];

/** Nextcloud can run on any host, so a share is recognized only by its path. */
const NEXTCLOUD_SHARE = /^(.*?)((?:\/index\.php)?\/s\/([\w-]+))(\/download|\/authenticate(?:\/\w+)?)?\/?$/;
/** The format of the share tokens that Nextcloud generates by default. */
const DEFAULT_TOKEN_FORMAT = /^[A-Za-z\d]{15}$/;

const SHARE_WEBDAV = '/public.php/webdav/';

function modifiedUrl(link: URL, change: (url: URL) => unknown): URL {
  const url = new URL(link);
  change(url);
  return url;
}

/** Nextcloud redirects to this page if a share has a password. */
export function asksForSharePassword(url: URL): boolean {
  return NEXTCLOUD_SHARE.exec(url.pathname)?.[4]?.startsWith('/authenticate') ?? false;
}

/** If the share is a folder, the WebDAV URL that accepts its password returns an HTML notice. */
export function isSharedFolder(url: URL, headers: ResponseHeaders): boolean {
  const isNotice = !headers['content-disposition'] && firstHeader(headers, 'content-type')?.startsWith('text/html');
  return url.username !== '' && url.pathname.includes(SHARE_WEBDAV) && Boolean(isNotice);
}

function nextcloudVariants(link: URL, { username, password }: Login): URL[] {
  const [, base, share, token = '', action] = NEXTCLOUD_SHARE.exec(link.pathname) ?? [];
  if (!share) return [link];
  const direct =
    action === '/download'
      ? []
      : [modifiedUrl(link, (url) => Object.assign(url, { pathname: `${base}${share}/download` }))];
  // A short link on any other site may look like a share, so the direct link is tried first only for a token in the
  // default format.
  const publicVariants = DEFAULT_TOKEN_FORMAT.test(token) ? [...direct, link] : [link, ...direct];
  if (!password || !(DEFAULT_TOKEN_FORMAT.test(token) || ['', token].includes(username))) return publicVariants;
  const pathInShare = joinPath(link.searchParams.get('path') ?? '', link.searchParams.get('files') ?? '');
  const withPassword = {
    pathname: `${base}${SHARE_WEBDAV}${encodePath(pathInShare)}`,
    search: '',
    username: token,
    password: encodeURIComponent(password),
  };
  return [modifiedUrl(link, (url) => Object.assign(url, withPassword)), ...publicVariants];
}

/**
 * Returns the URLs to try for a pasted link, in order. For a link to a page about a file, they include the file's
 * direct URL. `login` is the login that was supplied with the link.
 */
export function linkVariants(link: URL, login: Login = { username: '', password: '' }): URL[] {
  for (const { host, path, rewrite } of RULES) {
    const match = host.test(link.hostname) && path.exec(link.pathname);
    if (!match) continue;
    const direct = modifiedUrl(link, (url) => rewrite(url, match.slice(1)));
    return direct.href === link.href ? [link] : [direct, link];
  }
  return nextcloudVariants(link, login);
}

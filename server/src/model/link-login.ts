import { exactUrl } from '@towline/shared';

/** Separates a link from its user name and password. */
export function splitLink(link: URL): { url: URL; userInfo: string | undefined } {
  const url = exactUrl(link);
  if (!link.username && !link.password) return { url, userInfo: undefined };
  return { url: Object.assign(url, { username: '', password: '' }), userInfo: `${link.username}:${link.password}` };
}

/** The reverse of `splitLink`. */
export function joinLink(link: URL | string, userInfo = ''): URL {
  const [username = '', ...password] = userInfo.split(':');
  return userInfo ? Object.assign(exactUrl(link), { username, password: password.join(':') }) : exactUrl(link);
}

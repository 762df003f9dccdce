import { exactUrl } from '@towline/shared';

/** Separates a link from its user name and password. */
export function splitLink(link: URL): { url: URL; userInfo: string | undefined } {
  const url = Object.assign(exactUrl(link), { username: '', password: '' });
  return { url, userInfo: link.username || link.password ? `${link.username}:${link.password}` : undefined };
}

/** The reverse of `splitLink`. */
export function joinLink(link: URL | string, userInfo = ''): URL {
  const [username = '', ...password] = userInfo.split(':');
  return userInfo ? Object.assign(exactUrl(link), { username, password: password.join(':') }) : exactUrl(link);
}

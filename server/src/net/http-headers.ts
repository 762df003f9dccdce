import { percentDecode } from '../model/file-name.ts';

/** Names are lower case, values are latin1, and a repeated header is an array. */
export type ResponseHeaders = Record<string, string | string[] | undefined>;

/** `trim` is not used because it would also remove 0xA0, which is the last byte of many UTF-8 characters. */
export function trimHeader(value: string): string {
  return value.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '');
}

export function firstHeader(headers: ResponseHeaders, name: string): string | undefined {
  const value = headers[name];
  const first = Array.isArray(value) ? value[0] : value;
  return first && trimHeader(first);
}

/** Returns all values of a header, or the empty string if the header is absent. */
export function joinedHeader(headers: ResponseHeaders, name: string, separator: string): string {
  const value = headers[name] ?? '';
  return typeof value === 'string' ? value : value.join(separator);
}

/** Whether the body ends only when the socket closes. A complete body then looks the same as a truncated one. */
export function endsByClose(headers: ResponseHeaders): boolean {
  return !headers['content-length'] && !headers['transfer-encoding'];
}

/** `login` is the literal `name:password`, not percent-encoded. */
export function basicAuthorization(login: string): string {
  return `Basic ${Buffer.from(login).toString('base64')}`;
}

/** `userInfo` is the percent-encoded `name:password` from a URL. */
export function linkAuthorization(userInfo: string): string {
  return basicAuthorization(percentDecode(userInfo));
}

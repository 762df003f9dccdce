// Parses the headers and the login of a request from text that users enter.
import { InputError } from './input-error.ts';
import { limits } from './limits.ts';
import { readLink } from './link.ts';

/** Adds a `Name: value` line. If the header already exists, the two values are joined. */
export function addHeader(headers: Record<string, string>, line: string): void {
  const [, name, value = ''] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*(?::(.*)|;\s*)$/s.exec(line) ?? [];
  if (!name) throw new InputError('Write a header as "Name: value".');
  const [names, key] = [Object.keys(headers), name.toLowerCase()];
  const existingName = names.find((other) => other.length === key.length && other.toLowerCase() === key);
  if (!existingName && names.length >= limits.headerCount)
    throw new InputError(`At most ${limits.headerCount} headers can be sent.`);
  const separator = key === 'cookie' ? '; ' : ', ';
  headers[existingName ?? name] = existingName ? `${headers[existingName]}${separator}${value.trim()}` : value.trim();
}

/** Parses `Name: value` lines, and skips blank lines. */
export function readHeaders(lines: string[]): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const line of lines) if (line.trim()) addHeader(headers, line);
  return headers;
}

/** Merges new headers into the old ones. A new header replaces an old header of the same name, ignoring case. */
export function replaceHeaders(
  old: Record<string, string>,
  replacements: Record<string, string>,
): Record<string, string> {
  const replaced = new Set(Object.keys(replacements).map((name) => name.toLowerCase()));
  return {
    ...Object.fromEntries(Object.entries(old).filter(([name]) => !replaced.has(name.toLowerCase()))),
    ...replacements,
  };
}

export function withLogin(link: string, login: string): string {
  const [username = '', ...password] = login.toWellFormed().split(':').map(encodeURIComponent);
  return Object.assign(readLink(link), { username, password: password.join('%3A') }).href;
}

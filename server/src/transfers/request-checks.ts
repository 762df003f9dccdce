// Rejects request fields that would have no effect. A default value is never rejected.

import { areHeadersUnused, HEADERS_NEED_HTTP, invalidField, type Target, type TransferRequest } from '@towline/shared';
import { sanitizeFileName } from '../model/file-name.ts';

export type Rule = [field: string, isBroken: unknown, message: string];

type Source = ({ kind: 'link' } & Omit<TransferRequest, keyof Target>) | { kind: 'file' | 'upload' };

/** `fieldPrefix` is the request's position in a batch, such as "transfers.3.". */
export function enforceRules(rules: Rule[], fieldPrefix = ''): void {
  for (const [field, isBroken, message] of rules) if (isBroken) throw invalidField(fieldPrefix + field, message);
}

export function rulesOfRequest({ destination, name, businessKey, resend, startAt }: Target, source: Source): Rule[] {
  const link = source.kind === 'link' ? source : null;
  return [
    ['name', name && !sanitizeFileName(name), 'A name cannot consist of only dots and invisible characters.'],
    ['resend', resend && !businessKey, 'This setting requires a destination and a businessKey.'],
    [
      'startAt',
      startAt && source.kind === 'upload' && !destination,
      'An upload to your files is saved immediately. A start time can be used only with a destination.',
    ],
    ['headers', link && areHeadersUnused(link.url, link.headers), HEADERS_NEED_HTTP],
    [
      'offerChoice',
      link?.offerChoice && link.mirrors?.[0],
      'This setting cannot be used with mirrors, because a link with mirrors is always a single file.',
    ],
    [
      'offerChoice',
      link?.offerChoice && link.allowWebPage,
      'This setting cannot be used with allowWebPage, which saves the response as a single file.',
    ],
  ];
}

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
    ['name', name && !sanitizeFileName(name), 'A name needs more than dots and invisible characters.'],
    ['resend', resend && !businessKey, 'This setting needs a destination and a businessKey.'],
    [
      'startAt',
      startAt && source.kind === 'upload' && !destination,
      'An upload to your files is saved at once. Only its delivery to a destination can wait.',
    ],
    ['headers', link && areHeadersUnused(link.url, link.headers), HEADERS_NEED_HTTP],
    [
      'offerChoice',
      link?.offerChoice && link.mirrors?.[0],
      'A link with mirrors is one file. Leave out one of the two.',
    ],
    [
      'offerChoice',
      link?.offerChoice && link.allowWebPage,
      'With allowWebPage, the reply is saved as one file. Leave out one of the two.',
    ],
  ];
}

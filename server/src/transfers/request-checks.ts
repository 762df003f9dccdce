// Refuses the fields of a request that would have no effect. A default value is never refused.

import { areHeadersUnused, HEADERS_NEED_HTTP, invalidField, type Target, type TransferRequest } from '@towline/shared';
import { fitForDisk } from '../core/file-name.ts';

export type Rule = [field: string, isBroken: unknown, message: string];

type Source = ({ kind: 'link' } & Omit<TransferRequest, keyof Target>) | { kind: 'file' | 'upload' };

/** `within` is the request's place in a batch, such as "transfers.3.". */
export function refuseBroken(rules: Rule[], within = ''): void {
  for (const [field, isBroken, message] of rules) if (isBroken) throw invalidField(within + field, message);
}

export function rulesOfRequest({ destination, name, businessKey, resend, startAt }: Target, source: Source): Rule[] {
  const link = source.kind === 'link' ? source : null;
  return [
    ['name', name && !fitForDisk(name), 'A name needs more than dots and invisible characters.'],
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

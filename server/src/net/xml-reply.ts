import { XMLParser } from 'fast-xml-parser';
import { z } from 'zod';
import { collect } from '../core/chunks.ts';
import { MiB } from '../core/sizes.ts';
import { TransferError } from '../core/transfer-error.ts';
import type { HttpResponse } from './http-exchange.ts';

const LARGEST_REPLY = 64 * MiB;

// Text is kept as it is, since a file may be named "007", or end in a space.
const parser = new XMLParser({ removeNSPrefix: true, parseTagValue: false, trimValues: false, htmlEntities: true });

/** An element that may stand any number of times. */
export function repeated<T extends z.ZodType>(element: T): z.ZodType<z.output<T>[]> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(element));
}

/** Reads a reply's body as XML of this shape. Null if it is something else. */
export async function readXml<T>(response: HttpResponse, schema: z.ZodType<T>): Promise<T | null> {
  const bytes = await collect(response.body, LARGEST_REPLY);
  if (!bytes) {
    response.close();
    throw new TransferError(
      'permanent',
      'remote_error',
      `The server's listing is larger than the limit of ${LARGEST_REPLY / MiB} MiB.`,
    );
  }
  try {
    return schema.parse(parser.parse(bytes.toString()));
  } catch {
    return null;
  }
}

import { StringDecoder } from 'node:string_decoder';
import { Parser } from 'htmlparser2';
import { z } from 'zod';
import { TransferError } from '../../core/transfer-error.ts';
import { KiB, MiB } from '../../lib/bytes.ts';
import { copyOf } from '../../lib/copy-text.ts';
import { TimeSlice } from '../../lib/time-slice.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';

const MAX_REPLY_BYTES = 256 * MiB;
/** Of one record, together with all that is not a record. */
const MAX_HELD_CHARACTERS = 256 * KiB;
const MAX_DEPTH = 64;
const BYTES_PER_STEP = 16 * KiB;

/**
 * Takers of the root's children, by name. Such a record is handed over when it ends, and is left out of the result.
 * A taker may throw a `ZodError` to say that the reply is not of the expected shape.
 */
export type RecordTakers = Record<string, (record: unknown) => void>;

interface OpenElement {
  text: string;
  children: Map<string, unknown[]> | null;
}

class NotTheExpectedXml extends Error {}

/** An element that may stand any number of times. */
export function repeated<T extends z.ZodType>(element: T): z.ZodType<z.output<T>[]> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(element));
}

/** Text is kept as it is, since a file may be named "007", or end in a space. */
function contentOf({ text, children }: OpenElement): unknown {
  if (!children) return copyOf(text);
  const content: Record<string, unknown> = {};
  for (const [name, values] of children)
    if (name !== '__proto__') content[name] = values.length > 1 ? values : values[0];
  return content;
}

/** Turns XML into objects, without attributes and namespace prefixes. */
class XmlReader {
  readonly #takers: RecordTakers;
  readonly #document: OpenElement = { text: '', children: null };
  readonly #open = [this.#document];
  readonly #parser = new Parser(
    {
      onopentagname: () => {
        if (this.#open.push({ text: '', children: null }) > MAX_DEPTH) throw new NotTheExpectedXml();
      },
      ontext: (text) => {
        const element = this.#open.at(-1);
        if (element && !element.children) element.text += text;
      },
      onclosetag: (name) => this.#close(name.slice(name.indexOf(':') + 1)),
    },
    { xmlMode: true },
  );
  #written = 0;
  #taken = 0;
  #lastChildEnd = 0;

  constructor(takers: RecordTakers) {
    this.#takers = takers;
  }

  write(text: string): void {
    this.#parser.write(text);
    this.#written += text.length;
    if (this.#written - this.#taken > MAX_HELD_CHARACTERS) throw new NotTheExpectedXml();
  }

  /** A document that was cut short must not pass for a shorter listing. */
  end(): unknown {
    if (this.#open.length > 1) throw new NotTheExpectedXml();
    return contentOf(this.#document);
  }

  #close(name: string): void {
    const content = contentOf(this.#open.pop() as OpenElement);
    const parent = this.#open.at(-1) as OpenElement;
    parent.children ??= new Map();
    if (this.#open.length === 2) {
      const length = this.#parser.endIndex - this.#lastChildEnd;
      this.#lastChildEnd += length;
      if (Object.hasOwn(this.#takers, name)) {
        this.#taken += length;
        this.#takers[name]?.(content);
        return;
      }
    }
    const siblings = parent.children.get(name);
    if (siblings) siblings.push(content);
    else parent.children.set(name, [content]);
  }
}

/** Reads a reply's body as XML of this shape, as it arrives. Null if it is something else. */
export async function readXml<T>(
  response: HttpResponse,
  schema: z.ZodType<T>,
  takers: RecordTakers = {},
): Promise<T | null> {
  const [reader, decoder, slice] = [new XmlReader(takers), new StringDecoder(), new TimeSlice()];
  let bytes = 0;
  try {
    for await (const chunks of response.body) {
      const batch = Buffer.concat(chunks);
      bytes += batch.length;
      if (bytes > MAX_REPLY_BYTES) {
        const message = `The server's listing is larger than the limit of ${MAX_REPLY_BYTES / MiB} MiB.`;
        throw new TransferError('permanent', 'remote_error', message);
      }
      for (let start = 0; start < batch.length; start += BYTES_PER_STEP) {
        reader.write(decoder.write(batch.subarray(start, start + BYTES_PER_STEP)));
        await slice.next();
      }
    }
    return schema.parse(reader.end());
  } catch (error) {
    if (error instanceof NotTheExpectedXml || error instanceof z.ZodError) return null;
    throw error;
  } finally {
    response.close();
  }
}

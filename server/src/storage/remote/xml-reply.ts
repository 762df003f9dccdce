import { StringDecoder } from 'node:string_decoder';
import { Parser } from 'htmlparser2';
import { z } from 'zod';
import { KiB, MiB } from '../../lib/bytes.ts';
import { copyOf } from '../../lib/copy-text.ts';
import { TimeSlice } from '../../lib/time-slice.ts';
import { TransferError } from '../../model/transfer-error.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';

const MAX_REPLY_BYTES = 256 * MiB;
/** The limit for one record plus all content that is not part of a record. */
const MAX_HELD_CHARACTERS = 256 * KiB;
const MAX_DEPTH = 64;
const BYTES_PER_STEP = 16 * KiB;

/**
 * Handlers for the root's children, by element name. Such a record is passed to its handler when it closes, and is
 * omitted from the result. A handler may throw a `ZodError` to signal that the reply has an unexpected shape.
 */
export type RecordHandlers = Record<string, (record: unknown) => void>;

interface OpenElement {
  text: string;
  children: Map<string, unknown[]> | null;
}

class UnexpectedXmlError extends Error {}

/** A schema for an element that may occur any number of times. */
export function repeated<T extends z.ZodType>(element: T): z.ZodType<z.output<T>[]> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(element));
}

/** Text is not trimmed or converted, because a file may be named "007" or have a name that ends in a space. */
function contentOf({ text, children }: OpenElement): unknown {
  if (!children) return copyOf(text);
  const content: Record<string, unknown> = {};
  for (const [name, values] of children)
    if (name !== '__proto__') content[name] = values.length > 1 ? values : values[0];
  return content;
}

/** Converts XML into objects, dropping attributes and namespace prefixes. */
class XmlReader {
  readonly #handlers: RecordHandlers;
  readonly #document: OpenElement = { text: '', children: null };
  readonly #open = [this.#document];
  readonly #parser = new Parser(
    {
      onopentagname: () => {
        if (this.#open.push({ text: '', children: null }) > MAX_DEPTH) throw new UnexpectedXmlError();
      },
      ontext: (text) => {
        const element = this.#open.at(-1);
        if (element && !element.children) element.text += text;
      },
      onclosetag: (name) => this.#close(name.slice(name.indexOf(':') + 1)),
    },
    { xmlMode: true },
  );
  #writtenCharacters = 0;
  #handledCharacters = 0;
  #lastChildEnd = 0;

  constructor(handlers: RecordHandlers) {
    this.#handlers = handlers;
  }

  write(text: string): void {
    this.#parser.write(text);
    this.#writtenCharacters += text.length;
    if (this.#writtenCharacters - this.#handledCharacters > MAX_HELD_CHARACTERS) throw new UnexpectedXmlError();
  }

  /** Throws for a truncated document, which must not be mistaken for a shorter listing. */
  end(): unknown {
    if (this.#open.length > 1) throw new UnexpectedXmlError();
    return contentOf(this.#document);
  }

  #close(name: string): void {
    const content = contentOf(this.#open.pop() as OpenElement);
    const parent = this.#open.at(-1) as OpenElement;
    parent.children ??= new Map();
    if (this.#open.length === 2) {
      const length = this.#parser.endIndex - this.#lastChildEnd;
      this.#lastChildEnd += length;
      if (Object.hasOwn(this.#handlers, name)) {
        this.#handledCharacters += length;
        this.#handlers[name]?.(content);
        return;
      }
    }
    const siblings = parent.children.get(name);
    if (siblings) siblings.push(content);
    else parent.children.set(name, [content]);
  }
}

/**
 * Parses a reply's body as it arrives and validates it against `schema`. Returns null if it is not XML of that shape.
 */
export async function readXml<T>(
  response: HttpResponse,
  schema: z.ZodType<T>,
  handlers: RecordHandlers = {},
): Promise<T | null> {
  const [reader, decoder, slice] = [new XmlReader(handlers), new StringDecoder(), new TimeSlice()];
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
    if (error instanceof UnexpectedXmlError || error instanceof z.ZodError) return null;
    throw error;
  } finally {
    response.close();
  }
}

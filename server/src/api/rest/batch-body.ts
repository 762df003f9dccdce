// A batch is too large to parse or validate in one piece, so both are done one request at a time.
import {
  BATCH_TOO_LONG,
  type BatchRequest,
  batchRequestSchema,
  type FieldProblem,
  fieldProblems,
  invalidField,
  invalidFields,
  limits,
  MAX_FIELD_PROBLEMS,
  Problem,
  parseInput,
  type TransferRequest,
  transferRequestSchema,
} from '@towline/shared';
import { z } from 'zod';
import { KiB, MiB } from '../../lib/bytes.ts';
import { TimeSlice } from '../../lib/time-slice.ts';
import { NOT_JSON } from '../problems.ts';

/** The nesting depth of the requests: they are inside the body's object and its array. */
const REQUEST_DEPTH = 2;
/** More values than a request contains when every field and header is at its limit. */
const MAX_REQUEST_VALUES = 500;
const MAX_REQUEST_LENGTH = MiB;
const CHARACTERS_PER_STEP = 64 * KiB;

/**
 * Splits JSON text by extracting the objects and arrays at the depth of the requests. Syntax checking is left to the
 * JSON parser.
 */
class RequestSplitter {
  readonly requests: string[] = [];
  readonly #text: string;
  #outline = '';
  #cutAt = 0;
  #position = 0;
  #depth = 0;
  #isInString = false;
  #outlineValues = 0;
  #requestValues = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** The text with each element of `requests` replaced by `[index]`. */
  get outline(): string {
    return this.#outline + this.#text.slice(this.#cutAt);
  }

  /** Scans the next chunk. Returns false at the end of the text. */
  step(): boolean {
    const text = this.#text;
    const end = Math.min(text.length, this.#position + CHARACTERS_PER_STEP);
    for (; this.#position < end; this.#position += 1) {
      const character = text[this.#position];
      if (character === '"') this.#isInString = !this.#isInString;
      else if (this.#isInString) this.#position += character === '\\' ? 1 : 0;
      else if (character === ',') this.#countValue();
      else if (character === '{' || character === '[') this.#open();
      else if (character === '}' || character === ']') this.#close();
    }
    return this.#position < text.length;
  }

  #open(): void {
    if (this.#depth === REQUEST_DEPTH) {
      this.#outline += this.#text.slice(this.#cutAt, this.#position);
      this.#cutAt = this.#position;
      this.#requestValues = 0;
    }
    this.#depth += 1;
    this.#countValue();
  }

  #close(): void {
    this.#depth -= 1;
    if (this.#depth < 0) throw new Problem('invalid_input', NOT_JSON);
    if (this.#depth !== REQUEST_DEPTH) return;
    if (this.#position - this.#cutAt > MAX_REQUEST_LENGTH) throw this.#tooLarge();
    this.#outline += `[${this.requests.length}]`;
    if (this.requests.push(this.#text.slice(this.#cutAt, this.#position + 1)) > limits.batchItems)
      throw invalidField('transfers', BATCH_TOO_LONG);
    this.#cutAt = this.#position + 1;
  }

  #countValue(): void {
    if (this.#depth > REQUEST_DEPTH) this.#requestValues += 1;
    else this.#outlineValues += 1;
    if (this.#requestValues > MAX_REQUEST_VALUES) throw this.#tooLarge();
    if (this.#outlineValues > limits.batchItems + MAX_REQUEST_VALUES) throw invalidField('transfers', BATCH_TOO_LONG);
  }

  #tooLarge(): Problem {
    return invalidField(`transfers.${this.requests.length}`, 'This request is too large.');
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Problem('invalid_input', NOT_JSON);
  }
}

const outlineSchema = batchRequestSchema.extend({
  transfers: z.array(z.unknown()).max(limits.batchItems, BATCH_TOO_LONG),
});

/** Parses a body in the format of `batchRequestSchema`. Throws a Problem that lists the first invalid fields. */
export async function parseBatch(text: string): Promise<BatchRequest> {
  const slice = new TimeSlice();
  const splitter = new RequestSplitter(text || '{}');
  while (splitter.step()) await slice.next();

  const transfers: TransferRequest[] = [];
  const errors: FieldProblem[] = [];
  const outline = parseInput(outlineSchema, parseJson(splitter.outline));
  for (const [index, item] of outline.transfers.entries()) {
    const request = Array.isArray(item) ? parseJson(splitter.requests[item[0]] ?? '') : item;
    const result = transferRequestSchema.safeParse(request);
    if (result.success) transfers.push(result.data);
    else if (errors.push(...fieldProblems(result.error, ['transfers', index])) >= MAX_FIELD_PROBLEMS) break;
    await slice.next();
  }
  if (errors.length > 0) throw invalidFields(errors);
  return { ...outline, transfers };
}

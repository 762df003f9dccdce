// Old scripts and devices send malformed HTTP that curl and browsers tolerate but undici's parser rejects.

import type { Socket } from 'node:net';
import { KiB } from '../lib/bytes.ts';
import { TransferError } from '../model/transfer-error.ts';
import { trimHeader } from './http-headers.ts';

const STATUS_LINE = /^HTTP\/(\d)(?:\.(\d))?[ \t]+([1-9]\d\d)(?!\d)/i;
const FIELD = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)$/s;
const CONTROL = /[^\t\x20-\x7e\x80-\xff]/g;
const PLAIN_FIELDS = String.raw`(?:(?!content-length|transfer-encoding)[\w-]+: [!-~](?:[ -~]*[!-~])?\r\n){0,50}`;
/** Most heads are strict and declare one length, so they pass unchanged. */
const STRICT_HEAD = new RegExp(
  String.raw`^(?=HTTP/1\.1 ([1-5]\d\d) )[ -~]*\r\n${PLAIN_FIELDS}content-length: \d{1,15}\r\n${PLAIN_FIELDS}\r\n$`,
  'i',
);
const COMPRESSIONS = ['gzip', 'x-gzip', 'deflate'];

export interface ReplyHead {
  status: number;
  /** The head in strict HTTP/1.1 form, in latin1, including the final blank line. */
  text: string;
  isChunked: boolean;
  /** All declared lengths, if the reply declares conflicting ones. `text` then declares no length. */
  conflictingLengths: number[];
}

/** Joins folded lines and drops any line that is not a header. */
function parseFields(lines: string[]): [name: string, value: string][] {
  const fields: [string, string][] = [];
  for (const line of lines) {
    const [, name, value = ''] = FIELD.exec(line) ?? [];
    const last = fields.at(-1);
    if (name) fields.push([name.toLowerCase(), trimHeader(value.replace(CONTROL, ' '))]);
    else if (last && /^[ \t]/.test(line)) last[1] += ` ${trimHeader(line.replace(CONTROL, ' '))}`;
  }
  return fields;
}

/** A proxy merges a repeated length into `5, 5`. Values such as `1,234` and `-7` are ignored. */
function parseLength(value: string): number[] {
  const [first = '', ...others] = value.split(',').map(trimHeader);
  return /^\d{1,15}$/.test(first) && others.every((other) => other === first) ? [Number(first)] : [];
}

/** Parses and normalizes a reply's head, given in latin1. Returns null if it is not HTTP. */
export function normalizeHead(head: string): ReplyHead | null {
  const strictStatus = head.startsWith('HTTP') && STRICT_HEAD.exec(head)?.[1];
  if (strictStatus) return { status: Number(strictStatus), text: head, isChunked: false, conflictingLengths: [] };
  const [statusLine = '', ...lines] = head.split('\n').map((line) => line.replace(/\r{1,2}$/, ''));
  const [, major, minor, status] = STATUS_LINE.exec(statusLine) ?? [];
  if (!status) return null;
  const fields = parseFields(lines);
  const valuesOf = (wanted: string): string[] => fields.filter(([name]) => name === wanted).map(([, value]) => value);

  const codings: string[] =
    valuesOf('transfer-encoding')
      .join()
      .toLowerCase()
      .match(/[\w-]+/g) ?? [];
  const isChunked = codings.includes('chunked');
  const lengths = isChunked ? [] : [...new Set(valuesOf('content-length').flatMap(parseLength))];
  const normalized = [
    `HTTP/1.${major === '1' && minor !== '1' ? 0 : 1} ${status} `,
    ...fields
      .filter(([name]) => name !== 'content-length' && name !== 'transfer-encoding')
      .map(([name, value]) => `${name}: ${value}`),
    ...codings.flatMap((coding) => (COMPRESSIONS.includes(coding) ? `content-encoding: ${coding}` : [])),
    ...(isChunked ? ['transfer-encoding: chunked'] : []),
    ...(lengths.length === 1 ? [`content-length: ${lengths[0]}`] : []),
  ];
  return {
    status: Number(status),
    text: `${normalized.join('\r\n')}\r\n\r\n`,
    isChunked,
    conflictingLengths: lengths.length > 1 ? lengths : [],
  };
}

/** The same limit as Chromium's. */
export const MAX_HEAD_BYTES = 256 * KiB;
const MAX_CHUNK_LINE_BYTES = 4 * KiB;
/** Blank lines or a byte-order mark, left over from the last reply or printed by a script. */
const BEFORE_HEAD = /^(?:\s|\0|\xef\xbb\xbf)+/;
const END_OF_HEAD = /\n\r{0,2}\n/;
const CHUNK_LINE = /^[ \t]*0*([\da-f]{1,12})[ \t]*(?:;.*|\r*)$/is;
/** If a reply declares conflicting lengths, it ends after this much silence at exactly one of those lengths. */
const END_AFTER_SILENCE_MS = 2000;
const EMPTY = Buffer.alloc(0);

/** Consumes some of the bytes and returns the rest. */
type ByteConsumer = (bytes: Buffer) => Buffer;

/**
 * Sits between a socket and the parser, and passes each reply to the parser in strict form. Bodies that are not chunked
 * pass through unchanged.
 */
export class ReplyNormalizer {
  readonly #socket: Socket;
  readonly #host: string;
  readonly #push: Socket['push'];
  /** Null while bytes pass through unchanged. */
  #read: ByteConsumer | null = null;
  #wantsMore = true;
  /** For a reply with conflicting lengths, whether the body has reached one of them. */
  #isComplete = true;
  #silenceTimer: NodeJS.Timeout | undefined;

  constructor(socket: Socket, host: string) {
    this.#socket = socket;
    this.#host = host;
    // Patch `push` rather than add a stream in between, which would add a cost to every downloaded byte and hide how
    // the socket ended.
    this.#push = socket.push.bind(socket);
    socket.push = (bytes: Buffer | null) => (bytes === null ? this.#end() : this.#receive(bytes));
  }

  /** Must be called before each request. */
  expectReply(): void {
    this.#read = this.#headReader();
  }

  #receive(bytes: Buffer): boolean {
    let rest = bytes;
    this.#wantsMore = true;
    while (this.#read && rest.length > 0 && !this.#socket.destroyed) rest = this.#read(rest);
    if (rest.length > 0 && !this.#socket.destroyed) this.#forward(rest);
    return this.#wantsMore;
  }

  #end(): boolean {
    clearTimeout(this.#silenceTimer);
    if (this.#isComplete) return this.#push(null);
    this.#socket.destroy(
      new TransferError('transient', 'connection_lost', `${this.#host} sent less data than it announced.`),
    );
    return false;
  }

  #forward(bytes: Buffer | string): void {
    this.#wantsMore = this.#push(bytes, 'latin1');
  }

  #fail(reason: string): Buffer {
    this.#socket.destroy(new TransferError('permanent', 'bad_response', `${this.#host} ${reason}`));
    return EMPTY;
  }

  #headReader(): ByteConsumer {
    const notHttp = "did not send a valid HTTP response. Check the link's scheme and port.";
    let text = '';
    let total = 0;
    return (bytes) => {
      // Decode in small steps, to avoid converting the first bytes of the body to text as well.
      const step = bytes.subarray(0, 2 * KiB);
      const searched = Math.max(0, text.length - 3);
      text = (text + step.toString('latin1')).replace(BEFORE_HEAD, '');
      const end = END_OF_HEAD.exec(text.slice(searched));
      const length = end ? searched + end.index + end[0].length : text.length;
      const rest = bytes.subarray(step.length - (text.length - length));
      total += bytes.length - rest.length;
      if (total > MAX_HEAD_BYTES) return this.#fail('sent more headers than Towline accepts.');
      if (text.length >= 5 && !/^HTTP\//i.test(text)) return this.#fail(notHttp);
      if (!end) return rest;

      const head = normalizeHead(text.slice(0, length));
      text = '';
      if (!head || head.status === 101) return this.#fail(notHttp);
      // Skip an interim reply such as 100 Continue, which contains nothing that is needed.
      if (head.status < 200) return rest;
      this.#forward(head.text);
      this.#read = head.isChunked
        ? this.#chunkLineReader()
        : head.conflictingLengths.length > 0
          ? this.#conflictingLengthsReader(head.conflictingLengths)
          : null;
      return rest;
    };
  }

  /**
   * After a chunk, a line ending must come before the next size. Otherwise a declared size that is too small could end
   * the file early.
   */
  #chunkLineReader({ isAfterChunk = false } = {}): ByteConsumer {
    let expectsSize = !isAfterChunk;
    let text = '';
    return (bytes) => {
      const end = bytes.indexOf('\n');
      text += bytes.toString('latin1', 0, Math.min(end < 0 ? bytes.length : end, MAX_CHUNK_LINE_BYTES));
      if (end < 0 && text.length < MAX_CHUNK_LINE_BYTES) return EMPTY;
      const hex = expectsSize && text.length < MAX_CHUNK_LINE_BYTES && CHUNK_LINE.exec(text)?.[1];
      if (hex === '0') {
        this.#forward('0\r\n\r\n');
        // Discard the trailer.
        this.#read = () => EMPTY;
      } else if (hex) this.#read = this.#chunkReader(Number.parseInt(hex, 16));
      else if (end < 0 || text.trim() !== '') return this.#fail('sent a response with invalid chunked encoding.');
      [text, expectsSize] = ['', true];
      return bytes.subarray(end + 1);
    };
  }

  #chunkReader(size: number): ByteConsumer {
    let remaining = size;
    this.#forward(`${size.toString(16)}\r\n`);
    return (bytes) => {
      const chunkBytes = bytes.subarray(0, remaining);
      remaining -= chunkBytes.length;
      this.#forward(chunkBytes);
      if (remaining === 0) {
        this.#forward('\r\n');
        this.#read = this.#chunkLineReader({ isAfterChunk: true });
      }
      return bytes.subarray(chunkBytes.length);
    };
  }

  /** Any of the lengths may be the correct one, and the site may leave the socket open after sending the body. */
  #conflictingLengthsReader(lengths: number[]): ByteConsumer {
    let count = 0;
    this.#isComplete = false;
    return (bytes) => {
      count += bytes.length;
      this.#forward(bytes);
      this.#isComplete = lengths.includes(count) || lengths.every((length) => count > length);
      clearTimeout(this.#silenceTimer);
      // Silence does not count while the reader has paused the socket.
      const endIfSilent = (): void => {
        if (this.#socket.readableLength > 0 && !this.#socket.destroyed) this.#silenceTimer?.refresh();
        else {
          this.#read = () => EMPTY;
          this.#push(null);
        }
      };
      if (lengths.includes(count)) this.#silenceTimer = setTimeout(endIfSilent, END_AFTER_SILENCE_MS).unref();
      return EMPTY;
    };
  }
}

// SSH's data types (RFC 4251), which SFTP packets and key files are built from.

/** A number is encoded as uint32, a bigint as uint64, and text or bytes as a length-prefixed string. */
export type WireField = number | bigint | string | Buffer;

function encodeField(field: WireField): Buffer[] {
  if (typeof field === 'string') return encodeField(Buffer.from(field));
  if (typeof field === 'object') return [...encodeField(field.length), field];
  const bytes = Buffer.allocUnsafe(typeof field === 'number' ? 4 : 8);
  if (typeof field === 'number') bytes.writeUInt32BE(field);
  else bytes.writeBigUInt64BE(field);
  return [bytes];
}

/** Returns separate buffers, so that a caller that adds a header copies the data only once. */
export function wireParts(fields: WireField[]): Buffer[] {
  return fields.flatMap(encodeField);
}

export function toWire(...fields: WireField[]): Buffer {
  return Buffer.concat(wireParts(fields));
}

/** Reads fields sequentially. Throws a `RangeError` if the bytes end too soon. */
export class WireReader {
  #rest: Buffer;

  constructor(bytes: Buffer) {
    this.#rest = bytes;
  }

  get rest(): Buffer {
    return this.#rest;
  }

  uint32(): number {
    return this.#take(4).readUInt32BE();
  }

  uint64(): number {
    return Number(this.#take(8).readBigUInt64BE());
  }

  string(): Buffer {
    return this.#take(this.uint32());
  }

  #take(length: number): Buffer {
    if (length > this.#rest.length) throw new RangeError('A field is truncated.');
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }
}

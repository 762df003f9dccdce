import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import type { z } from 'zod';
import { fromJson } from './json.ts';

export const MIN_KEY_LENGTH = 32;
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Whether the sealed value is `{}`. Its length alone shows this, so no key is needed. */
export function isSealedEmpty(sealed: string): boolean {
  return Buffer.byteLength(sealed, 'base64') === NONCE_BYTES + TAG_BYTES + '{}'.length;
}

/**
 * Encrypts secrets that must be stored and used again. A sealed value can be opened only with the id of the row that it
 * was sealed for.
 */
export class SecretBox {
  readonly #key: Buffer;

  /** Any long random text works as a key, so operators can use whatever their secret store generates. */
  constructor(keyText: string) {
    this.#key = createHash('sha256').update(keyText.trim()).digest();
  }

  seal(value: object, rowId: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key, nonce).setAAD(Buffer.from(rowId));
    const encrypted = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString('base64');
  }

  /** Returns null if the value was sealed with another key or has been altered. */
  open<T>(sealed: string, rowId: string, schema: z.ZodType<T>): T | null {
    return fromJson(this.#decrypt(sealed, rowId), schema);
  }

  canOpen(sealed: string, rowId: string): boolean {
    return this.#decrypt(sealed, rowId) !== null;
  }

  #decrypt(sealed: string, rowId: string): string | null {
    const bytes = Buffer.from(sealed, 'base64');
    try {
      const decipher = createDecipheriv(CIPHER, this.#key, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(rowId)).setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return null;
    }
  }
}

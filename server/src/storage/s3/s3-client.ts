import { createHash } from 'node:crypto';
import type { SettingsOf } from '@towline/shared';
import aws4 from 'aws4';
import { z } from 'zod';
import { encodePath } from '../../model/remote-path.ts';
import { TransferError } from '../../model/transfer-error.ts';
import type { HttpClient, HttpRequest } from '../../net/http-client.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { statusError } from '../../net/http-status.ts';
import { type RecordHandlers, readXml } from '../remote/xml-reply.ts';

const AUTH_FAILURE_CODES = ['InvalidAccessKeyId', 'SignatureDoesNotMatch', 'ExpiredToken', 'InvalidToken'];
/** These codes come with status 400, but are caused by the network. */
const TRANSIENT_CODES = ['RequestTimeout', 'BadDigest', 'XAmzContentSHA256Mismatch', 'IncompleteBody'];

const regionSchema = z
  .string()
  .regex(/^[\w-]{1,64}$/)
  .optional()
  .catch(undefined);
const errorSchema = z.object({ Error: z.object({ Code: z.string().regex(/^[\w.]{1,64}$/), Region: regionSchema }) });
const WRONG_REGION = ['AuthorizationHeaderMalformed', 'PermanentRedirect', 'IllegalLocationConstraintException'];

export class S3Error extends TransferError {
  /** S3's own error code, or an empty string if the response had none. */
  readonly reason: string;

  constructor(error: TransferError, reason: string) {
    super(TRANSIENT_CODES.includes(reason) ? 'transient' : error.kind, 'remote_error', error.message, error.details);
    this.reason = reason;
  }
}

/** A `.catch` handler that returns null if the access key is valid but its policy does not allow the operation. */
export function nullIfDenied(error: unknown): null {
  if (error instanceof S3Error && error.reason === 'AccessDenied') return null;
  throw error;
}

export interface S3Request extends Partial<Pick<HttpRequest, 'headers' | 'body' | 'timeoutFactor'>> {
  query?: Record<string, string>;
  /** Statuses other than 2xx that are returned instead of thrown. */
  accept?: number[];
  /** Handlers for the records of a response that is a listing. */
  handlers?: RecordHandlers;
}

/**
 * Amazon expects the bucket in the host name, which does not work if the bucket's name contains a dot. Other servers
 * accept it in the path.
 */
function bucketUrl({ endpoint, region, bucket }: SettingsOf<'s3'>): string {
  if (endpoint) return `${endpoint}${bucket}/`;
  return /^[a-z\d-]+$/.test(bucket)
    ? `https://${bucket}.s3.${region}.amazonaws.com/`
    : `https://s3.${region}.amazonaws.com/${bucket}/`;
}

/** Makes signed requests to one bucket. */
export class S3Client {
  readonly #http: HttpClient;
  readonly #settings: SettingsOf<'s3'>;

  constructor(http: HttpClient, settings: SettingsOf<'s3'>) {
    this.#http = http;
    this.#settings = settings;
  }

  async request(
    method: string,
    key: string,
    signal: AbortSignal,
    { query = {}, headers = {}, accept = [], handlers: _handlers, ...rest }: S3Request = {},
  ): Promise<HttpResponse> {
    const search = Object.entries(query).map(([name, value]) => `${name}=${encodePath(value).replaceAll('/', '%2F')}`);
    const url = new URL(
      `${bucketUrl(this.#settings)}${encodePath(key)}${search.length > 0 ? '?' : ''}${search.join('&')}`,
    );
    const payloadHash = createHash('sha256')
      .update(typeof rest.body === 'string' ? rest.body : '')
      .digest('hex');
    const response = await this.#http.request({
      url,
      method,
      signal,
      headers: this.#sign(method, url, { 'x-amz-content-sha256': payloadHash, ...headers }),
      ...rest,
    });
    if ((response.status >= 200 && response.status < 300) || accept.includes(response.status)) return response;

    const { Code: code = '', Region: reportedRegion } = (await readXml(response, errorSchema))?.Error ?? {};
    if (AUTH_FAILURE_CODES.includes(code))
      throw new TransferError('permanent', 'auth_failed', `${url.host} rejected the access key (${code}).`);
    const region = reportedRegion ?? regionSchema.parse(firstHeader(response.headers, 'x-amz-bucket-region'));
    const regionAdvice = region ? `Set the connection's region to ${region}.` : "Check the connection's region.";
    const advice = [
      code && `The error code is ${code}.`,
      (response.status === 301 || WRONG_REGION.includes(code)) && regionAdvice,
    ];
    throw new S3Error(statusError(url.host, response, Date.now(), advice.filter(Boolean).join(' ')), code);
  }

  /** Makes a request and parses the response as XML that matches `schema`. */
  async requestXml<T>(schema: z.ZodType<T>, ...request: Parameters<S3Client['request']>): Promise<T> {
    const answer = await readXml(await this.request(...request), schema, request[3]?.handlers);
    if (answer === null)
      throw new TransferError(
        'transient',
        'bad_response',
        "The server did not respond like an S3 service. Check the connection's endpoint.",
      );
    return answer;
  }

  #sign(method: string, url: URL, headers: Record<string, string>): Record<string, string> {
    const { region, accessKeyId, secretAccessKey } = this.#settings;
    const signed = aws4.sign(
      { service: 's3', region, method, host: url.host, path: url.pathname + url.search, headers },
      { accessKeyId, secretAccessKey: secretAccessKey ?? '' },
    );
    const { Host: _setByTheClient, ...rest } = signed.headers as Record<string, string>;
    return rest;
  }
}

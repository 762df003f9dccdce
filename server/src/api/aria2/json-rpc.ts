// aria2's variant of JSON-RPC, independent of the transport.

import { type HistoryEvent, InputError } from '@towline/shared';
import { z } from 'zod';
import type { Caller } from '../../accounts/credentials.ts';
import { MiB } from '../../lib/bytes.ts';
import { yieldIfBusy } from '../../lib/time-slice.ts';
import { INTERNAL_ERROR } from '../../model/transfer-error.ts';
import { toProblem } from '../problems.ts';
import type { Services } from '../services.ts';
import { aria2Methods, type Method } from './methods.ts';

export const MAX_MESSAGE_BYTES = 4 * MiB;
/** The limit for one message, counting the calls in a batch and in its multicalls together. */
const MAX_CALLS = 2000;
/** Once the results of a message contain more items than this, its remaining calls are rejected. */
const MAX_RESULT_ITEMS = 20_000;

const TOO_MANY = `A message can contain at most ${MAX_CALLS.toLocaleString('en')} calls, and its response can contain at most ${MAX_RESULT_ITEMS.toLocaleString('en')} downloads.`;

export const NOTIFICATIONS: Partial<Record<HistoryEvent['type'], string>> = {
  attempt: 'aria2.onDownloadStart',
  paused: 'aria2.onDownloadPause',
  cancelled: 'aria2.onDownloadStop',
  done: 'aria2.onDownloadComplete',
  failed: 'aria2.onDownloadError',
};

const idSchema = z.object({ id: z.union([z.string(), z.number(), z.null()]) });
const requestSchema = idSchema.extend({ method: z.string(), params: z.unknown().optional() });
const multicallEntrySchema = z.object({ methodName: z.string(), params: z.array(z.unknown()).default([]) });

type Fault = { code: number; message: string };
export type RpcResponse = { id: unknown; jsonrpc: '2.0' } & ({ result: unknown } | { error: Fault });

/** The state of one message: how many calls and result items it has used so far. */
interface MessageContext {
  calls: number;
  items: number;
  /** Called with each token that has been accepted. */
  onToken(token: string, caller: Caller): void;
}

function fault(id: unknown, code: number, message: string): RpcResponse {
  return { id, jsonrpc: '2.0', error: { code, message } };
}

export function failure(message: string): RpcResponse {
  return fault(null, 1, message);
}

/**
 * Authenticates only by a token in the message itself, never by a cookie. It is therefore safe to accept calls from any
 * origin.
 */
export class JsonRpc {
  readonly #services: Services;
  readonly #methods: Map<string, Method>;

  constructor(services: Services) {
    this.#services = services;
    this.#methods = new Map(Object.entries(aria2Methods(services)).map(([name, run]) => [`aria2.${name}`, run]));
  }

  async answer(text: string, onToken: MessageContext['onToken'] = () => {}): Promise<RpcResponse | RpcResponse[]> {
    let message: unknown;
    try {
      message = JSON.parse(text);
    } catch {
      return fault(null, -32_700, 'Parse error.');
    }
    const context = { calls: 0, items: 0, onToken };
    if (!Array.isArray(message)) return this.#answerOne(message, context);
    if (message.length > MAX_CALLS) return failure(TOO_MANY);
    const responses: RpcResponse[] = [];
    for (const request of message) responses.push(await this.#answerOne(request, context));
    return responses;
  }

  async #answerOne(message: unknown, context: MessageContext): Promise<RpcResponse> {
    const request = requestSchema.safeParse(message).data;
    if (!request) return fault(idSchema.safeParse(message).data?.id ?? null, -32_600, 'Invalid Request.');
    const { id, method, params = [] } = request;
    if (!Array.isArray(params)) return fault(id, -32_602, 'Invalid params.');
    const pendingResult =
      method === 'system.multicall' ? this.#multicall(params[0], context) : this.#call(method, params, context);
    return pendingResult.then(
      (result) => ({ id, jsonrpc: '2.0', result }),
      (error: unknown) => ({ id, jsonrpc: '2.0', error: this.#faultOf(error) }),
    );
  }

  async #multicall(calls: unknown, context: MessageContext): Promise<unknown[]> {
    if (!Array.isArray(calls)) throw new InputError('The parameter at 0 has wrong type.');
    if (context.calls + calls.length > MAX_CALLS) throw new InputError(TOO_MANY);
    const runInnerCall = async (call: unknown): Promise<unknown> => {
      const inner = multicallEntrySchema.safeParse(call).data;
      if (!inner) throw new InputError('system.multicall expected struct.');
      if (inner.methodName === 'system.multicall') throw new InputError('Recursive system.multicall forbidden.');
      return [await this.#call(inner.methodName, inner.params, context)];
    };
    const results: unknown[] = [];
    for (const call of calls) results.push(await runInnerCall(call).catch((error: unknown) => this.#faultOf(error)));
    return results;
  }

  async #call(name: string, [secret, ...params]: unknown[], context: MessageContext): Promise<unknown> {
    await yieldIfBusy();
    if (++context.calls > MAX_CALLS || context.items > MAX_RESULT_ITEMS) throw new InputError(TOO_MANY);
    if (name === 'system.listMethods')
      return [...this.#methods.keys(), 'system.multicall', 'system.listMethods', 'system.listNotifications'];
    if (name === 'system.listNotifications') return Object.values(NOTIFICATIONS);
    // Trim the token, because a secret that is pasted into a form often includes a space.
    const token = typeof secret === 'string' && secret.startsWith('token:') ? secret.slice('token:'.length).trim() : '';
    const caller = token && (await this.#services.credentials.identify('token', token));
    if (!caller) throw new InputError('Unauthorized');
    context.onToken(token, caller);
    const run = this.#methods.get(name);
    if (!run) throw new InputError(`No such method: ${name.slice(0, 100)}`);
    const result = await run({ ...caller, user: { ...caller.user, onlySent: true } }, params);
    if (Array.isArray(result)) context.items += result.length;
    return result;
  }

  #faultOf(error: unknown): Fault {
    const expectedError = error instanceof InputError ? error : toProblem(error);
    if (!expectedError) this.#services.log.error({ err: error }, 'an RPC call failed');
    return { code: 1, message: expectedError?.message ?? INTERNAL_ERROR };
  }
}

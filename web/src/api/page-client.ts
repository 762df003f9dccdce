import {
  ApiClient,
  type CallArguments,
  type EndpointName,
  type Endpoints,
  Problem,
  type Reply,
  SECOND,
} from '@towline/shared';

/** These take the server no time, so their silence is a lost request or reply. */
const QUICK: EndpointName[] = [
  'session',
  'overview',
  'get',
  'fileContent',
  'history',
  'queueBatch',
  'addGroup',
  'getGroup',
  'listGroupFiles',
  'send',
  'again',
  'cancel',
  'pause',
  'resume',
  'retry',
  'background',
];
const QUICK_WITHIN_MS = 8 * SECOND;
const PROBE_WITHIN_MS = 4 * SECOND;
/** Longer than the server waits for a partner. */
const SLOW_WITHIN_MS = 90 * SECOND;
const SLOWEST_UPLOAD_BYTES_PER_MS = 20;

/** The API with a deadline on each call, since a browser waits minutes for a server that is silent. */
export class PageClient extends ApiClient {
  #slowCalls = new AbortController();

  override async call<Name extends EndpointName>(
    name: Name,
    ...[given]: CallArguments<Name>
  ): Promise<Reply<Endpoints[Name]>> {
    const input: { signal?: AbortSignal; body?: unknown } = given ?? {};
    return this.#inTime(name, input.body, (deadline) => {
      const signal = AbortSignal.any([deadline, ...(input.signal ? [input.signal] : [])]);
      return super.call(name, ...([{ ...input, signal }] as unknown as CallArguments<Name>));
    });
  }

  async fileExists(query: { location: string; path: string; stamp: string }): Promise<boolean> {
    const url = this.url('fileContent', { query });
    return (await this.#inTime('fileContent', '', (signal) => fetch(url, { method: 'HEAD', signal }))).status !== 404;
  }

  /** Ends the long waits, which also frees the browser's connections for when the server is back. */
  giveUpSlowCalls(): void {
    this.#slowCalls.abort();
    this.#slowCalls = new AbortController();
  }

  async #inTime<T>(name: EndpointName, body: unknown, request: (deadline: AbortSignal) => Promise<T>): Promise<T> {
    const deadline = this.#deadlineFor(name, body);
    try {
      return await request(deadline);
    } catch (error) {
      if (!deadline.aborted) throw error;
      throw new Problem('unavailable', 'Towline cannot be reached: it does not answer.');
    }
  }

  #deadlineFor(name: EndpointName, body: unknown = ''): AbortSignal {
    if (name === 'capabilities') return AbortSignal.timeout(PROBE_WITHIN_MS);
    if (!QUICK.includes(name)) return AbortSignal.any([AbortSignal.timeout(SLOW_WITHIN_MS), this.#slowCalls.signal]);
    return AbortSignal.timeout(QUICK_WITHIN_MS + Math.ceil(JSON.stringify(body).length / SLOWEST_UPLOAD_BYTES_PER_MS));
  }
}

import {
  ApiClient,
  type CallArguments,
  type EndpointName,
  type Endpoints,
  Problem,
  type Reply,
  SECOND,
} from '@towline/shared';

/**
 * The server answers these endpoints immediately, so a missing response means that the request or the reply was lost.
 */
const QUICK_ENDPOINTS: EndpointName[] = [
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
const QUICK_TIMEOUT_MS = 8 * SECOND;
const PROBE_TIMEOUT_MS = 4 * SECOND;
/** Longer than the server's own timeout for a remote server. */
const SLOW_TIMEOUT_MS = 90 * SECOND;
const SLOWEST_UPLOAD_BYTES_PER_MS = 20;

/** An API client that sets a timeout on every call, because browsers wait for minutes if a server does not respond. */
export class PageClient extends ApiClient {
  #slowCalls = new AbortController();

  override async call<Name extends EndpointName>(
    name: Name,
    ...[callInput]: CallArguments<Name>
  ): Promise<Reply<Endpoints[Name]>> {
    const input: { signal?: AbortSignal; body?: unknown } = callInput ?? {};
    return this.#withDeadline(name, input.body, (deadline) => {
      const signal = AbortSignal.any([deadline, ...(input.signal ? [input.signal] : [])]);
      return super.call(name, ...([{ ...input, signal }] as unknown as CallArguments<Name>));
    });
  }

  async fileExists(query: { location: string; path: string; stamp: string }): Promise<boolean> {
    const url = this.url('fileContent', { query });
    return (
      (await this.#withDeadline('fileContent', '', (signal) => fetch(url, { method: 'HEAD', signal }))).status !== 404
    );
  }

  /**
   * Aborts the pending slow calls. This also frees the browser's connections for when the server is reachable again.
   */
  abortSlowCalls(): void {
    this.#slowCalls.abort();
    this.#slowCalls = new AbortController();
  }

  async #withDeadline<T>(
    name: EndpointName,
    body: unknown,
    request: (deadline: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const deadline = this.#deadlineFor(name, body);
    try {
      return await request(deadline);
    } catch (error) {
      if (!deadline.aborted) throw error;
      throw new Problem('unavailable', 'Cannot reach Towline. The server does not respond.');
    }
  }

  #deadlineFor(name: EndpointName, body: unknown = ''): AbortSignal {
    if (name === 'capabilities') return AbortSignal.timeout(PROBE_TIMEOUT_MS);
    if (!QUICK_ENDPOINTS.includes(name))
      return AbortSignal.any([AbortSignal.timeout(SLOW_TIMEOUT_MS), this.#slowCalls.signal]);
    return AbortSignal.timeout(QUICK_TIMEOUT_MS + Math.ceil(JSON.stringify(body).length / SLOWEST_UPLOAD_BYTES_PER_MS));
  }
}

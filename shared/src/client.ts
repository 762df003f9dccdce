import { type EndpointName, type Endpoints, endpoints } from './endpoints/all.ts';
import type { CallInput, Endpoint, Reply } from './endpoints/endpoint.ts';
import { Problem, problemSchema } from './problem.ts';

interface CallOptions {
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** Lets the request outlive the page that sends it. */
  keepalive?: boolean;
}

export type CallArguments<Name extends EndpointName> =
  unknown extends CallInput<Endpoints[Name]>
    ? [input?: CallOptions]
    : [input: CallInput<Endpoints[Name]> & CallOptions];

type AnyInput = CallOptions & {
  id?: string;
  userName?: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  content?: Blob;
};

/** The API client used by the page, the CLI and the tests. An error response is thrown as a `Problem`. */
export class ApiClient {
  /**
   * `serverUrl` is the URL at which the page is served. Without a token, the client relies on the browser's session
   * cookie.
   */
  constructor(
    public serverUrl: string,
    public token?: string | undefined,
  ) {}

  url(name: EndpointName, { id = '', userName = '', query = {} }: AnyInput = {}): string {
    const path = endpoints[name].path.replace(/:\w+/g, (parameter) =>
      encodeURIComponent(parameter === ':id' ? id : userName),
    );
    const url = new URL(`${this.serverUrl.replace(/\/$/, '')}/api${path}`);
    for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, String(value));
    return url.href;
  }

  /** Resolves as soon as the response headers have arrived. */
  async send<Name extends EndpointName>(name: Name, ...[callInput]: CallArguments<Name>): Promise<Response> {
    const input = (callInput ?? {}) as AnyInput;
    const response = await fetch(this.url(name, input), {
      method: endpoints[name].method,
      headers: {
        ...(this.token !== undefined && { authorization: `Bearer ${this.token}` }),
        ...(input.body !== undefined && { 'content-type': 'application/json' }),
        ...input.headers,
      },
      body: input.body === undefined ? (input.content ?? null) : JSON.stringify(input.body),
      signal: input.signal ?? null,
      keepalive: input.keepalive ?? false,
    }).catch((error: unknown) => {
      if (input.signal?.aborted) throw error;
      throw new Problem(
        'unavailable',
        `Cannot reach Towline at ${new URL(this.serverUrl).host}. Check that the server is running and that you are online.`,
      );
    });
    if (response.ok) return response;
    const problem = problemSchema.safeParse(await response.json().catch(() => null)).data;
    if (!problem)
      throw new Problem(
        'unavailable',
        `The server, or a proxy in front of it, returned HTTP status ${response.status}.`,
      );
    throw new Problem(problem.code, problem.detail, problem.errors);
  }

  async call<Name extends EndpointName>(name: Name, ...input: CallArguments<Name>): Promise<Reply<Endpoints[Name]>> {
    const response = await this.send(name, ...input);
    const endpoint: Endpoint = endpoints[name];
    const reply = endpoint.response?.safeParse(await response.json().catch(() => null));
    if (reply?.error)
      throw new Problem(
        'unavailable',
        "The response was incomplete or did not come from Towline. Check the server's address.",
      );
    return reply?.data as Reply<Endpoints[Name]>;
  }
}

// Lists a link without a server or sockets, for table-driven tests of listing documents.

import { systemClock } from '../../server/src/lib/clock.ts';
import { listFiles } from '../../server/src/storage/listings/list-files.ts';

/**
 * `site` maps a path with its query, or a full link, to a body or to `{ status, headers, body }`. It may also be a
 * function of the URL. All other requests are answered with 404.
 */
export async function listingOf(link, site, { headers, hub = 'https://huggingface.co', ...request } = {}) {
  const [requests, files] = [[], []];
  async function answer({ url, headers: sent }) {
    requests.push({ href: url.href, headers: sent });
    const found = typeof site === 'function' ? site(url) : (site[url.href] ?? site[url.pathname + url.search]);
    const reply = typeof found === 'string' || Buffer.isBuffer(found) ? { body: found } : (found ?? { status: 404 });
    async function* body() {
      yield [Buffer.from(reply.body ?? '')];
    }
    return { status: reply.status ?? 200, headers: reply.headers ?? {}, body: body(), close() {} };
  }
  const tools = {
    network: { http: { request: answer } },
    clock: systemClock,
    hub: new URL(hub),
    savedLoginFor: async () => null,
  };
  const source = { kind: 'link', url: new URL(link), headers };
  const signal = new AbortController().signal;
  const { kind, name, batches, report } = await listFiles({ source, withChecksums: false, ...request }, tools, signal);
  for await (const batch of batches) for (const file of batch) files.push(file);
  return {
    kind,
    name,
    files,
    paths: files.map(({ path }) => path),
    links: files.map(({ source }) => source.url.href),
    leftOut: report.leftOut.map(({ path, reason }) => `${path}: ${reason}`),
    problem: report.failure?.message ?? null,
    report,
    requests,
  };
}

import { once } from 'node:events';
import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer as createTlsServer } from 'node:https';
import { sleep, systemClock } from '../../server/src/lib/clock.ts';
import { hashOf, KiB } from './bytes.ts';
import { siteCertificate } from './certificate.ts';
import { onEnd } from './scope.ts';

const LAST_YEAR = 'Mon, 06 Jan 2025 08:00:00 GMT';

const etags = new WeakMap();

function etagOf(body) {
  if (!etags.has(body)) etags.set(body, `"${hashOf(body).slice(0, 12)}"`);
  return etags.get(body);
}

/** One request to a test site, with methods for answering it. `number` counts the site's requests from 1. */
class Visit {
  constructor(site, request, response) {
    Object.assign(this, {
      site,
      request,
      response,
      path: request.url,
      headers: request.headers,
      isHttp2: request.httpVersionMajor === 2,
      number: site.visits.length + 1,
      at: site.clock.now(),
    });
  }

  /** The offset of the first requested byte. */
  get from() {
    return Number(/^bytes=(\d+)-/.exec(this.headers.range ?? '')?.[1] ?? 0);
  }

  reply(status, headers = {}, body = '') {
    this.response.writeHead(status, headers).end(Buffer.from(body));
  }

  redirect(location, headers = {}) {
    this.reply(302, { location, ...headers });
  }

  /** Writes these bytes to the socket instead of a well-formed reply. */
  raw(...parts) {
    this.request.socket.end(Buffer.concat(parts.map((part) => Buffer.from(part, 'latin1'))));
  }

  /**
   * Serves a file like a well-behaved server, unless the options say otherwise. A header set to null is omitted.
   * - `ranges` is false, 'unchecked' (If-Range is ignored), or a function that changes the served range.
   * - `rate` is in bytes per second, or is a function that returns the current rate. A rate of 0 means no limit.
   * - `fault` is { at, kind: 'cut' | 'reset' | 'stall' }, and occurs at the offset `at`.
   */
  async file(body, { headers: extra = {}, ranges = true, rate = 0, fault = null, chunked = false } = {}) {
    // Node throws if an HTTP/2 stream is answered after its client has closed it.
    if (this.request.stream?.closed || this.request.stream?.destroyed) return;
    const headers = {
      'content-type': 'application/octet-stream',
      etag: etagOf(body),
      'last-modified': LAST_YEAR,
      'accept-ranges': ranges ? 'bytes' : null,
      ...extra,
    };
    const condition = this.headers['if-range'];
    const stillValid =
      ranges === 'unchecked' || !condition || [headers.etag, headers['last-modified']].includes(condition);
    const asked = ranges && stillValid && /^bytes=(\d+)-(\d*)$/.exec(this.headers.range ?? '');
    let [start, end] = asked
      ? [Number(asked[1]), Math.min(body.length, Number(asked[2] || body.length) + 1)]
      : [0, body.length];
    if (asked && start >= body.length) return this.reply(416, { 'content-range': `bytes */${body.length}` });
    if (asked && typeof ranges === 'function') [start, end] = ranges(start, end);

    const framing = {
      'content-range': asked ? `bytes ${start}-${end - 1}/${body.length}` : null,
      'content-length': chunked ? null : end - start,
    };
    const sent = Object.entries({ ...framing, ...headers }).filter(([, value]) => value !== null);
    // Node leaves the bytes of Content-Disposition unchanged if Content-Length comes last.
    sent.sort(([a], [b]) => Number(a === 'content-length') - Number(b === 'content-length'));
    this.response.writeHead(asked ? 206 : 200, Object.fromEntries(sent)).write(Buffer.alloc(0));

    const breaks = fault && fault.at >= start && fault.at < end;
    await this.#send(body.subarray(start, breaks ? fault.at : end), rate);
    if (!breaks) this.response.end();
    else if (fault.kind !== 'stall') this.#interrupt(fault.kind);
  }

  /** Over HTTP/2, both kinds of fault end only the visit's stream. */
  #interrupt(kind) {
    const { socket, stream } = this.request;
    if (stream) stream.destroy(kind === 'reset' ? new Error('reset') : undefined);
    else if (kind === 'cut') socket.end();
    // Only a TCP socket can be reset, so a TLS socket is traced back to its TCP socket.
    else this.site.sockets.findLast(({ remotePort }) => remotePort === socket.remotePort)?.resetAndDestroy();
  }

  async #send(bytes, rate) {
    const { response, site } = this;
    let [offset, dueAt] = [0, site.clock.now()];
    while (offset < bytes.length && !(response.stream ?? response).destroyed) {
      const bytesPerSecond = typeof rate === 'function' ? rate() : rate;
      const step = bytesPerSecond ? Math.min(256 * KiB, Math.ceil(bytesPerSecond / 40)) : 256 * KiB;
      if (bytesPerSecond) {
        await sleep(site.clock, Math.max(0, dueAt - site.clock.now()));
        dueAt += (step / bytesPerSecond) * 1000;
      }
      const part = bytes.subarray(offset, offset + step);
      offset += step;
      site.bytesSent += part.length;
      await Promise.race([new Promise((written) => response.write(part, written)), this.closed]);
    }
  }
}

function createSiteServer({ http2, ...tls }, handle) {
  const options = { maxHeaderSize: 128 * KiB };
  if (!http2) return tls.cert ? createTlsServer({ ...options, ...tls }, handle) : createServer(options, handle);
  const http2Options = { allowHTTP1: true, maxSendHeaderBlockLength: 256 * KiB, maxSessionMemory: 1000 };
  return Object.assign(createSecureServer({ ...siteCertificate(), ...http2Options, ...tls }, handle), options);
}

/**
 * A download site on loopback. `answer` is called with each `Visit`. A test may replace `clock`, which sets its rates.
 * `sockets` lists every connection that the site has accepted.
 *
 * `options` is a certificate, for HTTP/1.1 over TLS. With `http2: true`, the site offers both HTTP/2 and HTTP/1.1 with
 * the trusted `siteCertificate()`, and the other options go to Node's `createSecureServer`.
 */
export async function startSite(answer, options = {}) {
  const site = {
    visits: [],
    sockets: [],
    bytesSent: 0,
    open: 0,
    maxOpen: 0,
    url: '',
    host: '',
    port: 0,
    clock: systemClock,
  };
  const handle = (request, response) => {
    const visit = new Visit(site, request, response);
    site.visits.push(visit);
    site.open += 1;
    site.maxOpen = Math.max(site.maxOpen, site.open);
    visit.closed = new Promise((resolve) => response.once('close', resolve)).then(() => {
      site.open -= 1;
      visit.closedAt = site.clock.now();
    });
    answer(visit);
  };
  const server = createSiteServer(options ?? {}, handle).on('connection', (socket) => site.sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onEnd(() => {
    server.close();
    for (const socket of site.sockets) socket.destroy();
  });
  site.port = server.address().port;
  site.host = `127.0.0.1:${site.port}`;
  site.url = `${options?.cert || options?.http2 ? 'https' : 'http'}://${site.host}`;
  return site;
}

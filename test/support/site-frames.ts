// A site that writes HTTP/2 frames directly, because Node's own server cannot misbehave in most ways.
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:tls';
import { KiB } from './bytes.ts';
import { siteCertificate } from './certificate.ts';
import { onEnd } from './scope.ts';

const TYPE = { data: 0, headers: 1, reset: 3, settings: 4, goaway: 7, continuation: 9 };
const FLAG = { endStream: 1, ack: 1, endHeaders: 4 };
const PREFACE_BYTES = 24;
const HEADER_BYTES = 9;

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function frame(type, flags, id, payload = Buffer.alloc(0)) {
  return Buffer.concat([uint32(payload.length).subarray(1), Buffer.from([type, flags]), uint32(id), payload]);
}

/** Splits a payload into frames of the default maximum size. `describe` returns each frame's type and flags. */
function frames(id, payload, describe) {
  const count = Math.max(1, Math.ceil(payload.length / (16 * KiB)));
  return Buffer.concat(
    Array.from({ length: count }, (_, index) =>
      frame(
        ...describe(index === 0, index === count - 1),
        id,
        payload.subarray(index * 16 * KiB).subarray(0, 16 * KiB),
      ),
    ),
  );
}

/** An HPACK string without Huffman coding. */
function literal(text) {
  const length = [Math.min(text.length, 127)];
  for (let rest = text.length - 127; rest >= 0; rest = rest < 128 ? -1 : rest >> 7)
    length.push(rest < 128 ? rest : (rest & 127) | 128);
  return Buffer.concat([Buffer.from(length), Buffer.from(text, 'latin1')]);
}

/** One request. `number` counts the site's HTTP/2 requests from 1, and `connection` counts its connections from 1. */
class FrameVisit {
  constructor(fields) {
    Object.assign(this, fields);
  }

  raw(bytes) {
    this.socket.write(bytes);
    return this;
  }

  /** The value of a repeated header is an array. */
  head(headers = {}, status = 200) {
    const fields = Object.entries({ ':status': status, ...headers }).flatMap(([name, values]) =>
      [values].flat().flatMap((value) => [Buffer.from([0]), literal(name), literal(String(value))]),
    );
    const describe = (isFirst, isLast) => [isFirst ? TYPE.headers : TYPE.continuation, isLast ? FLAG.endHeaders : 0];
    return this.raw(frames(this.id, Buffer.concat(fields), describe));
  }

  data(bytes) {
    return this.raw(frames(this.id, bytes, () => [TYPE.data, 0]));
  }

  end() {
    return this.raw(frame(TYPE.data, FLAG.endStream, this.id));
  }

  reset(code) {
    return this.raw(frame(TYPE.reset, 0, this.id, uint32(code)));
  }

  goaway(lastStreamId, code = 0) {
    return this.raw(frame(TYPE.goaway, 0, 0, Buffer.concat([uint32(lastStreamId), uint32(code)])));
  }
}

/** Calls `answer` with each HTTP/2 request, and ignores flow control. Over HTTP/1.1, every request gets `http1Body`. */
export async function startFrameSite(answer, http1Body) {
  const site = { url: '', visits: [], sockets: [], http1Requests: 0 };
  const http1 = createHttpServer((_request, response) => {
    site.http1Requests += 1;
    response.end(http1Body);
  });
  const server = createServer({ ...siteCertificate(), ALPNProtocols: ['h2', 'http/1.1'] }, (socket) => {
    const connection = site.sockets.push(socket.on('error', () => {}));
    if (socket.alpnProtocol !== 'h2') return void http1.emit('connection', socket);
    socket.setNoDelay().write(frame(TYPE.settings, 0, 0));
    let [received, offset] = [Buffer.alloc(0), PREFACE_BYTES];
    socket.on('data', (bytes) => {
      received = Buffer.concat([received, bytes]);
      while (offset + HEADER_BYTES <= received.length) {
        const [type, flags, id] = [received[offset + 3], received[offset + 4], received.readUInt32BE(offset + 5)];
        offset += HEADER_BYTES + received.readUIntBE(offset, 3);
        if (type === TYPE.settings && flags !== FLAG.ack) socket.write(frame(TYPE.settings, FLAG.ack, 0));
        if (type !== TYPE.headers) continue;
        site.visits.push(new FrameVisit({ site, socket, id, connection, number: site.visits.length + 1 }));
        answer(site.visits.at(-1));
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onEnd(() => {
    server.close();
    for (const socket of site.sockets) socket.destroy();
  });
  site.url = `https://127.0.0.1:${server.address().port}`;
  return site;
}

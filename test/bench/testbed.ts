import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { makeCertificate } from '../support/certificate.ts';
import { startNginx } from '../support/nginx.ts';
import { freePort } from '../support/processes.ts';
import { tempFolder } from '../support/scope.ts';
import { startProgram } from '../support/towline.ts';

/**
 * Starts nginx serving a folder of files, and Towline with its default settings. Also creates an output folder for the
 * tools that Towline is compared with.
 */
export async function startTestbed(settings = {}) {
  const [www, out, certificate] = [tempFolder(), tempFolder(), await makeCertificate()];
  chmodSync(www, 0o755);
  const ports = [];
  while (ports.length < 6) ports.push(await freePort());
  const [tlsPort, http2Port, ...plainPorts] = ports;
  await startNginx(
    tlsPort,
    `sendfile on; keepalive_requests 100000; default_type application/octet-stream;
     server {
       listen 127.0.0.1:${tlsPort} ssl; listen 127.0.0.1:${http2Port} ssl http2;
       ${plainPorts.map((port) => `listen 127.0.0.1:${port} backlog=4096;`).join(' ')}
       ssl_certificate ${certificate.certPath}; ssl_certificate_key ${certificate.keyPath}; ssl_protocols TLSv1.3;
       root ${www}; autoindex on;
       location /throttled/ { alias ${www}/; limit_rate 4m; }
       location /trickle/ { alias ${www}/; limit_rate 16k; }
       location /drip/ { alias ${www}/; limit_rate 4k; }
     }`,
  );
  const defaults = {
    TOWLINE_REDIS_URL: undefined,
    TOWLINE_RETRY_DELAYS: undefined,
    NODE_EXTRA_CA_CERTS: certificate.certPath,
  };
  const { server, ann } = await startProgram({ ...defaults, ...settings });

  return {
    www,
    out,
    server,
    ann,
    certPath: certificate.certPath,
    http2Port,
    tls: `https://127.0.0.1:${tlsPort}`,
    sites: plainPorts.map((port) => `http://127.0.0.1:${port}`),
    tidy() {
      for (const folder of [out, ann.home]) rmSync(folder, { recursive: true, force: true });
      mkdirSync(out);
    },
    /** Queues a transfer through the API, and waits until its file is published. */
    async transfer(request) {
      const { id } = await ann.call('queue', { body: request });
      const transfer = await ann.call('start', { id });
      if (transfer.status !== 'done') throw new Error(JSON.stringify(transfer));
      return id;
    },
    /** Queues the transfers as one batch, and waits until all their files are published. */
    async transferAll(transfers) {
      const { group } = await ann.call('queueBatch', { body: { transfers } });
      await ann.call('start', { id: (await ann.call('list', { query: { limit: 1 } })).items[0].id });
      const { files } = await ann.groupEnded(group, { everyMs: 5, seconds: 120 });
      if (files.done !== transfers.length) throw new Error(JSON.stringify(files));
    },
  };
}

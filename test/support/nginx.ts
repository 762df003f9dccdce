import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, launch, requireProgram, untilListening } from './processes.ts';
import { tempFolder } from './scope.ts';

/** Starts a round-robin load balancer for these nodes, and resolves to its URL. */
export async function startBalancer(nodes) {
  const port = await freePort();
  const servers = nodes.map(({ url }) => `server ${new URL(url).host} max_fails=0;`);
  await startNginx(
    port,
    `upstream nodes { ${servers.join(' ')} }
     server {
       listen 127.0.0.1:${port}; client_max_body_size 0;
       location / {
         proxy_pass http://nodes; proxy_http_version 1.1;
         proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;
       }
     }`,
  );
  return `http://127.0.0.1:${port}/`;
}

/** Starts nginx with these directives in its `http` block, and waits for `port`. */
export async function startNginx(port, directives) {
  const folder = tempFolder();
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${join(folder, kind)};`,
  );
  const config = `
    daemon off; master_process off; user ${userInfo().username}; pid ${folder}/pid; worker_rlimit_nofile 16384;
    events { worker_connections 8192; }
    http { access_log off; ${temporary.join(' ')} ${directives} }`;
  writeFileSync(join(folder, 'nginx.conf'), config);
  const running = launch(requireProgram('nginx'), ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
  await untilListening(port, running);
  return running;
}

// Serves the page from Vite, which proxies API requests to a Towline server. The server is rebuilt and restarted after
// each edit.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { type AddressInfo, createServer as createListener } from 'node:net';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { build, context, type Plugin } from 'esbuild';
import { createServer as createPageServer } from 'vite';
import { serverBundles } from './server-bundles.ts';

const BUILD_DIR = '.dev/build';
const STOP_TIMEOUT_MS = 5000;

/** The developer's shell may have these variables set for a real installation. */
const IGNORED_SETTINGS = [
  'TOWLINE_DATABASE_URL',
  'TOWLINE_ROLE',
  'TOWLINE_REDIS_URL',
  'TOWLINE_PING_URL',
  'TOWLINE_HOST',
  'TOWLINE_PORT',
  'TOWLINE_BASE_PATH',
  'TOWLINE_TRUST_PROXY',
  ...(process.env.TOWLINE_DATA_DIR ? [] : ['TOWLINE_SECRET_KEY', 'TOWLINE_SECRET_KEY_FILE']),
];

async function freePort(): Promise<number> {
  const listener = createListener().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

/** Resolves to the page's origin. */
async function servePage(serverOrigin: string): Promise<string> {
  // Vite reads NODE_ENV. Another value, inherited from the shell, would disable hot reload.
  process.env.NODE_ENV = 'development';
  const vite = await createPageServer({
    root: 'web',
    clearScreen: false,
    server: {
      // Cookies ignore ports. On 127.0.0.1, signing in here would replace the session cookie of a real Towline server.
      host: 'localhost',
      // The Host and Origin headers are passed on unchanged, so the server checks the values that the page sent.
      proxy: { '^/(api/|healthz)': { target: serverOrigin, ws: true } },
      // By default Vite would serve the whole checkout, including the data folder.
      fs: { allow: ['web', 'shared', 'node_modules'].map((folder) => resolve(folder)) },
    },
  });
  await vite.listen();
  return `http://localhost:${(vite.httpServer?.address() as AddressInfo | undefined)?.port}`;
}

const port = await freePort();
const serverOrigin = `http://127.0.0.1:${port}`;
const pageOrigin = await servePage(serverOrigin);
const environment = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !IGNORED_SETTINGS.includes(name))),
  TOWLINE_DATA_DIR: process.env.TOWLINE_DATA_DIR || '.dev/data',
  TOWLINE_HOST: '127.0.0.1',
  TOWLINE_PORT: String(port),
};
let serverProcess: ChildProcess | null = null;
let isShuttingDown = false;

function startServer(): void {
  const child = spawn(process.execPath, ['--enable-source-maps', `${BUILD_DIR}/towline.cjs`, 'serve'], {
    env: environment,
    stdio: ['ignore', 'inherit', 'pipe'],
  });
  serverProcess = child;
  createInterface(child.stderr).on('line', (line) => console.error(line.replaceAll(serverOrigin, pageOrigin)));
  child.on('close', () => {
    serverProcess = null;
    if (!child.killed && !isShuttingDown) console.error('The server has stopped. The next edit starts it again.');
  });
}

async function stopServer(): Promise<void> {
  const child = serverProcess;
  if (!child) return;
  child.kill();
  // An edit may have broken the server's graceful shutdown.
  const deadline = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT_MS);
  await once(child, 'close');
  clearTimeout(deadline);
}

/** esbuild does not start the next build until this callback has finished, so restarts never overlap. */
const restartAfterBuild: Plugin = {
  name: 'restart',
  setup({ onEnd }): void {
    onEnd(async ({ errors }) => {
      if (errors.length > 0)
        return console.error('The build failed, so the server was not restarted. The next edit starts a new build.');
      await stopServer();
      if (!isShuttingDown) startServer();
    });
  },
};

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
  process.on(signal, async () => {
    isShuttingDown = true;
    await stopServer();
    process.exit(0);
  });
// Covers an uncaught error, and also Vite, which exits the process by itself on SIGTERM.
process.on('exit', () => serverProcess?.kill('SIGKILL'));

for (const name of IGNORED_SETTINGS) if (process.env[name]) console.error(`${name} is ignored in development.`);
await rm(BUILD_DIR, { recursive: true, force: true });
const { server, launcher } = serverBundles(BUILD_DIR);
await build(launcher);
await (await context({ ...server, sourcemap: true, plugins: [restartAfterBuild] })).watch();

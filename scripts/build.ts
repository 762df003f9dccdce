// Builds dist/: the web page, the Nextcloud app's archive, the server as one bundle, and the launcher that
// `bin.towline` points to.
import { chmod, rm } from 'node:fs/promises';
import { build as bundle } from 'esbuild';
import { build as buildPage } from 'vite';
import { buildNextcloudApp } from './nextcloud-app.ts';
import { serverBundles } from './server-bundles.ts';

// Vite reads NODE_ENV. Another value, inherited from the shell, would select React's development build.
process.env.NODE_ENV = 'production';

await rm('dist', { recursive: true, force: true });

const { server, launcher } = serverBundles('dist');
await Promise.all([buildPage({ root: 'web', logLevel: 'warn' }), bundle(server), bundle(launcher)]);

await buildNextcloudApp('dist/web');
await chmod('dist/towline.cjs', 0o755);

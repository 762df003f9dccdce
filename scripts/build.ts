// Builds dist/: the page, the server as one bundle, and the launcher that `bin.towline` names.
import { chmod, rm } from 'node:fs/promises';
import { build as bundle } from 'esbuild';
import { build as buildPage } from 'vite';

// Vite reads this, and a shell that sets it otherwise would get React's development build.
process.env.NODE_ENV = 'production';

await rm('dist', { recursive: true, force: true });

const forNode = { outdir: 'dist', platform: 'node', target: 'node20.19', logLevel: 'warning' } as const;

await Promise.all([
  buildPage({ root: 'web', logLevel: 'warn' }),
  bundle({
    ...forNode,
    entryPoints: { main: 'server/src/cli/main.ts', 'hash-thread': 'server/src/staging/hash-thread.ts' },
    bundle: true,
    splitting: true,
    format: 'esm',
    // ssh2 and pg do without their optional native parts.
    external: ['better-sqlite3', 'cpu-features', 'pg-native', '*.node'],
    // Bundled CommonJS libraries require Node's own modules, and one reads `__dirname` without using it.
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url); const __dirname = '.';",
    },
  }),
  bundle({
    ...forNode,
    entryPoints: { towline: 'server/src/cli/launcher.ts' },
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
  }),
]);

await chmod('dist/towline.cjs', 0o755);

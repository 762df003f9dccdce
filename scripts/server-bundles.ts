import { readFile } from 'node:fs/promises';
import type { BuildOptions, Plugin } from 'esbuild';

/**
 * In Node 20, `{ ...a, b }` creates new hidden classes on every call, and takes microseconds for each added property.
 * `{ ...{}, ...a, b }` means the same and is up to 40 times faster. The plugin rewrites Towline's own source to that form.
 * A plain copy, `{ ...a }`, is fast already.
 */
const fastSpread: Plugin = {
  name: 'fast-spread',
  setup(build) {
    build.onLoad({ filter: /server[\\/]src[\\/].*\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(/\{(?=\s+\.\.\.(?!\w+ \}))/g, '{ ...{},'),
      loader: 'ts',
    }));
  },
};

/** Returns the esbuild options that build the server and its launcher, `towline.cjs`, into `outdir`. */
export function serverBundles(outdir: string): Record<'server' | 'launcher', BuildOptions> {
  const commonOptions = { outdir, platform: 'node', target: 'node20.19', logLevel: 'warning' } as const;
  return {
    server: {
      ...commonOptions,
      entryPoints: { main: 'server/src/app/cli/main.ts', 'hash-thread': 'server/src/storage/staging/hash-thread.ts' },
      bundle: true,
      splitting: true,
      plugins: [fastSpread],
      // V8 keeps the source text in memory, so a smaller bundle uses less memory.
      minifyWhitespace: true,
      lineLimit: 200,
      format: 'esm',
      // ssh2 and pg work without their optional native modules.
      external: ['better-sqlite3', 'cpu-features', 'pg-native', '*.node'],
      // Bundled CommonJS libraries load Node's built-in modules with `require`. One library reads `__dirname` but does
      // not use the value.
      banner: {
        js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url); const __dirname = '.';",
      },
    },
    launcher: {
      ...commonOptions,
      entryPoints: { towline: 'server/src/app/cli/launcher.ts' },
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
    },
  };
}

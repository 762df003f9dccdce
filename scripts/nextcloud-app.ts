// Builds the archive of the Nextcloud app: the PHP from web/nextcloud/, and the script from web/src/nextcloud/.
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { create as createArchive } from 'tar';
import { build } from 'vite';
import packageJson from '../package.json' with { type: 'json' };
import { NEXTCLOUD_APP_ARCHIVE, NEXTCLOUD_VERSIONS } from '../shared/src/endpoints/nextcloud.ts';

/**
 * Nextcloud up to 32 takes menu entries only from version 3 of this library, and later releases only from version 4.
 */
const FILES_LIBRARIES = { files3: '@nextcloud/files-3', files4: '@nextcloud/files' };

async function buildScript(outDir: string, filesLibrary: string): Promise<void> {
  await build({
    root: 'web',
    // Version 3 of the library imports Node's `stream` without needing it, which Vite would warn about.
    logLevel: 'error',
    publicDir: false,
    resolve: { alias: { '@nextcloud/files': filesLibrary } },
    build: {
      outDir,
      emptyOutDir: false,
      modulePreload: false,
      license: { fileName: 'licenses.md' },
      rolldownOptions: {
        input: 'web/src/nextcloud/main.ts',
        // Nextcloud adds a query to the entry's address. A chunk that imported the entry would therefore run it again.
        preserveEntrySignatures: 'strict',
        output: { entryFileNames: 'main.mjs' },
      },
    },
  });
}

export async function buildNextcloudApp(outDir: string): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'towline-nextcloud-'));
  const app = join(folder, 'towline');
  await cp('web/nextcloud', app, { recursive: true });
  const infoPath = join(app, 'appinfo/info.xml');
  const info = (await readFile(infoPath, 'utf8'))
    .replace('{version}', packageJson.version)
    .replace('{min}', String(NEXTCLOUD_VERSIONS.min))
    .replace('{max}', String(NEXTCLOUD_VERSIONS.max));
  await writeFile(infoPath, info);
  for (const [name, library] of Object.entries(FILES_LIBRARIES)) await buildScript(join(app, 'js', name), library);
  await createArchive({ file: join(outDir, NEXTCLOUD_APP_ARCHIVE), cwd: folder, gzip: true, portable: true }, [
    'towline',
  ]);
  await rm(folder, { recursive: true });
}

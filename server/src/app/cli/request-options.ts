import {
  type ApiClient,
  folderSchema,
  type IfExists,
  InputError,
  joinPath,
  parseInput,
  readHeaders,
  type TransferRequestInput,
  withDefaults,
} from '@towline/shared';
import { type Command, Option } from 'commander';
import { z } from 'zod';
import type { ExpandOptions } from './expand.ts';

export interface RequestOptions {
  to?: string;
  ifExists?: IfExists;
  key?: string;
  folder?: string;
  name?: string;
  checksum?: string;
  header?: string[];
  mirror?: string[];
  allowWebPage?: boolean;
}

export function headerOption(purpose: string): Option {
  return new Option('-H, --header <header>', `"Name: value", ${purpose}; may be repeated`).argParser(
    (header, all: string[] = []) => [...all, header],
  );
}

export function withRequestOptions(command: Command): Command {
  return command
    .option('--to <connection>', 'save to this connection instead of your default location; use "" for your files')
    .addOption(
      new Option(
        '--if-exists <choice>',
        'what to do if a file with the same name and different content exists',
      ).choices(['fail', 'replace', 'keep_both']),
    )
    .option('--key <key>', 'a business key; each key is delivered to a connection only once (one link only)')
    .option('-d, --folder <folder>', 'the destination folder; without --to, it is relative to your default location')
    .option('-o, --name <name>', 'the file name to save as (one link only)')
    .option('--checksum <checksum>', 'an MD5, SHA-1, SHA-256 or SHA-512 checksum, or a link to a list of checksums')
    .addOption(headerOption("sent only to the link's own site"))
    .option(
      '--mirror <url>',
      'another link to the same file (one link only); may be repeated',
      (url, all: string[] = []) => [...all, url],
    )
    .option('--allow-web-page', 'save the response even if it is a web page');
}

export function applyRequestOptions(requests: TransferRequestInput[], options: RequestOptions): TransferRequestInput[] {
  const { to: destination, ifExists, key: businessKey, folder, name, checksum, header = [], allowWebPage } = options;
  if (name !== undefined && requests.length > 1)
    throw new InputError('--name can be used with only one link. In a list, put an out= line under each link.');
  if (businessKey !== undefined && requests.length > 1) throw new InputError('--key can be used with only one link.');
  const { mirror: mirrors } = options;
  if (mirrors && requests.length > 1) throw new InputError('--mirror can be used with only one link.');
  for (const [option, field] of [
    ['name', 'name'],
    ['checksum', 'checksum'],
    ['mirror', 'mirrors'],
  ] as const)
    if (options[option] && requests.every((request) => request[field]?.length))
      throw new InputError(`--${option} would have no effect, because the list sets this option for every link.`);
  const headers = readHeaders(header);
  return withDefaults(requests, {
    destination: destination || undefined,
    ifExists,
    businessKey,
    folder,
    name,
    checksum,
    mirrors,
    allowWebPage,
    headers,
  });
}

/**
 * Without --to, sends the requests to the user's default location, with their folders relative to it. If a name is
 * taken there, the file gets a numbered name, as it would in the user's home.
 */
export async function applyDefaultLocation<
  Request extends Pick<TransferRequestInput, 'destination' | 'folder' | 'ifExists'>,
>(api: ApiClient, requests: Request[], { to, expand }: RequestOptions & ExpandOptions): Promise<Request[]> {
  if (to !== undefined) return requests;
  const { destination, folder } = await api.call('getDefaultLocation');
  return requests.map((request) => {
    const subfolder = parseInput(z.object({ folder: folderSchema.nullish() }), request).folder ?? '';
    const ifExists = request.ifExists ?? (expand ? undefined : 'keep_both');
    return request.destination ? request : { ...request, destination, folder: joinPath(folder, subfolder), ifExists };
  });
}

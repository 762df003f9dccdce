import { ApiClient, InputError, Problem, type Transfer } from '@towline/shared';
import { Command, Option } from 'commander';

export interface RemoteOptions {
  server: string;
  json?: boolean;
}

/** A command that talks to a running server. */
export function remoteCommand(name: string, description: string): Command {
  const { TOWLINE_PORT: port, TOWLINE_BASE_PATH: basePath = '' } = process.env;
  return new Command(name)
    .description(description)
    .addOption(
      new Option('--server <url>', 'the address of the Towline server')
        .env('TOWLINE_URL')
        .default(`http://127.0.0.1:${port || 8420}${basePath}`),
    )
    .option('--json', "print the API's JSON response")
    .addHelpText(
      'after',
      '\nThe API token is read from TOWLINE_TOKEN. Create a token under Settings > Apps and tokens, or with "towline token create NAME".',
    );
}

/**
 * The token comes from the environment and not from an option, because other users of a machine can read its command
 * lines.
 */
export function connect({ server }: RemoteOptions): ApiClient {
  if (!/^https?:\/\//.test(server) || !URL.canParse(server))
    throw new InputError('--server and TOWLINE_URL expect a URL such as http://127.0.0.1:8420.');
  const token = process.env.TOWLINE_TOKEN?.trim();
  if (!token || !/^[\w-]+$/.test(token))
    throw new Problem(
      'unauthorized',
      'Set TOWLINE_TOKEN to an API token. Create a token under Settings > Apps and tokens, or with "towline token create NAME".',
    );
  return new ApiClient(server, token);
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export function printTransfers(transfers: Transfer[], { json }: RemoteOptions): void {
  if (json) printJson({ items: transfers });
  else for (const { id, status, name } of transfers) console.log(`${id}  ${status}  ${name}`);
}

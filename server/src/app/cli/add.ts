import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import {
  decodeText,
  type Group,
  type GroupRequestInput,
  groupRequestSchema,
  InputError,
  limits,
  listTooLargeError,
  parseInput,
  readLink,
  readLinkList,
  type TransferRequestInput,
} from '@towline/shared';
import type { Command } from 'commander';
import { collect } from '../../lib/bytes.ts';
import { systemCode } from '../../model/transfer-error.ts';
import { type ExpandOptions, groupRequests, withExpandOptions } from './expand.ts';
import { connect, printJson, printTransfers, type RemoteOptions, remoteCommand } from './remote.ts';
import {
  applyDefaultLocation,
  applyRequestOptions,
  type RequestOptions,
  withRequestOptions,
} from './request-options.ts';

interface AddOptions extends RemoteOptions, RequestOptions, ExpandOptions {
  input?: string[];
  at?: string;
  skipWrong?: boolean;
  dryRun?: boolean;
}

async function readList(stream: Readable, label: string): Promise<string> {
  const bytes = await collect(stream, limits.listLength).catch((error: unknown) => {
    throw new InputError(`${label} could not be read (${systemCode(error)}).`);
  });
  if (!bytes) throw listTooLargeError(label);
  return decodeText(bytes, label);
}

async function readRequestsFromFile(file: string, skipWrong: boolean): Promise<TransferRequestInput[]> {
  const label = file === '-' ? 'Standard input' : file;
  const { requests, problems, notes } = readLinkList(
    await readList(file === '-' ? process.stdin : createReadStream(file), label),
  );
  for (const { line, message } of [...notes, ...problems]) console.error(`${label}, line ${line}: ${message}`);
  if (problems.length > 0 && !skipWrong)
    throw new InputError('Nothing was queued. Fix these lines, or pass --skip-wrong to skip them.');
  return requests;
}

function isLink(text: string, index: number): boolean {
  try {
    return Boolean(readLink(text));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    console.error(`Argument ${index + 1}: ${error.message}`);
    return false;
  }
}

/** Parses a date and time. Without a UTC offset, this machine's time zone is used. */
function parseStartTime(text: string): string {
  const time = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/.test(text) ? Date.parse(text.replace(' ', 'T')) : Number.NaN;
  if (Number.isNaN(time)) throw new InputError('--at expects a date and time such as "2027-01-31 22:00".');
  return new Date(time).toISOString();
}

async function add(urls: string[], options: AddOptions): Promise<void> {
  const { input = [], skipWrong = false } = options;
  const readsStdin = urls.includes('-') || (urls.length + input.length === 0 && !process.stdin.isTTY);
  let inputRequests: TransferRequestInput[] = urls
    .filter((url, index) => url !== '-' && (!skipWrong || isLink(url, index)))
    .map((url) => ({ url }));
  for (const file of new Set([...input, ...(readsStdin ? ['-'] : [])]))
    inputRequests = inputRequests.concat(await readRequestsFromFile(file, skipWrong));
  if (inputRequests.length === 0)
    throw new InputError('No links were given. Pass them as arguments, with --input FILE, or on standard input.');
  const startAt = options.at === undefined ? undefined : parseStartTime(options.at);
  const transfers = applyRequestOptions(inputRequests, options).map((request) => ({ ...request, startAt }));
  const groups = groupRequests(transfers, options);
  if (options.dryRun) return printJson(groups ? { groups } : { transfers });
  if (groups) return addGroups(groups, options);
  const api = connect(options);
  const body = { transfers: await applyDefaultLocation(api, transfers, options) };
  printTransfers((await api.call('queueBatch', { body })).items, options);
}

async function addGroups(requests: GroupRequestInput[], options: AddOptions): Promise<void> {
  for (const request of requests) parseInput(groupRequestSchema, request);
  const groups: Group[] = [];
  const api = connect(options);
  for (const body of await applyDefaultLocation(api, requests, options))
    groups.push(await api.call('addGroup', { body }));
  if (options.json) printJson({ groups });
  else for (const { id, status, name } of groups) console.log(`${id}  ${status}  ${name}`);
}

export function addCommand(): Command {
  return withRequestOptions(
    withExpandOptions(
      remoteCommand('add', 'queue links and exit without waiting; if any link is invalid, nothing is queued').argument(
        '[url...]',
        'the links to download; if omitted, a list is read from standard input',
      ),
    ),
  )
    .option(
      '-i, --input <file>',
      "read a list from a file: one link per line, a table, aria2's input format, or curl or wget commands; may be repeated",
      (file, all: string[] = []) => [...all, file],
    )
    .option('--at <time>', 'start at this time, such as "2027-01-31 22:00"')
    .option('--skip-wrong', 'skip invalid links and lines, and queue the rest')
    .option(
      '--dry-run',
      'print the requests instead of sending them; passwords are shown, and your default location is not applied',
    )
    .action(add);
}

// The --expand option: each link expands to many files and becomes a group.
import { type Group, type GroupRequestInput, InputError, type TransferRequestInput } from '@towline/shared';
import { type Command, Option } from 'commander';
import prettyBytes from 'pretty-bytes';

export interface ExpandOptions {
  expand?: boolean;
  include?: string[];
  exclude?: string[];
}

function globOption(flag: string, purpose: string): Option {
  return new Option(`${flag} <glob>`, `with --expand: ${purpose}; may be repeated`).argParser(
    (glob, all: string[] = []) => [...all, glob],
  );
}

export function withExpandOptions(command: Command): Command {
  return command
    .option('--expand', 'download all files of a folder, page, RSS or Atom feed, Metalink, or range such as [01-20]')
    .addOption(globOption('--include', 'download only the files that match'))
    .addOption(globOption('--exclude', 'skip the files that match'));
}

/** Converts the requests to group requests. Returns null without --expand. */
export function groupRequests(
  requests: TransferRequestInput[],
  { expand, include, exclude }: ExpandOptions,
): GroupRequestInput[] | null {
  if (!expand && (include || exclude)) throw new InputError('--include and --exclude require --expand.');
  if (!expand) return null;
  return requests.map(({ url, headers, destination, folder, ifExists, startAt, checksum, ...singleFileFields }) => {
    const [field] = Object.entries(singleFileFields).find(([, value]) => value !== undefined) ?? [];
    if (field) throw new InputError(`"${field}" applies to a single file and cannot be used with --expand.`);
    return { url, headers, destination, folder, ifExists, startAt, checksum, include, exclude };
  });
}

export function groupLine({ name, status, files, bytes, totalBytes, leftOutCount, error }: Group): string {
  const facts = [
    `${files.done + files.skipped} of ${files.total} files`,
    totalBytes === null || status === 'done'
      ? prettyBytes(bytes)
      : `${prettyBytes(bytes)} of ${prettyBytes(totalBytes)}`,
    files.skipped > 0 && `${files.skipped} already existed`,
    files.failed > 0 && `${files.failed} failed`,
    leftOutCount > 0 && `${leftOutCount} left out`,
  ];
  return `${name}: ${status}, ${facts.filter(Boolean).join(', ')}${error ? `\n  ${error.message}` : ''}`;
}

/** Returns the group's summary line, followed by a line for each entry that was left out. */
export function groupReport(group: Group): string {
  const { leftOut, leftOutCount } = group;
  const entries = leftOut.map(({ path, reason }) => `Left out ${path || 'the rest of the listing'}: ${reason}`);
  const more = leftOutCount > leftOut.length ? [`Left out ${leftOutCount - leftOut.length} more`] : [];
  return [groupLine(group), ...entries, ...more].join('\n  ');
}

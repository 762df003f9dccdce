// Tells when a followed link answers with something other than what it gave before, such as a maintenance page.

import { hasDate, type ListingKind, nameOf } from '@towline/shared';
import { splitExtension } from '../../core/file-name.ts';
import { fromJson, toJson } from '../../db/json.ts';
import { type FollowedDocument, followedDocumentSchema } from '../../db/schedule-schema.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { hashOf } from '../../queue/run-files.ts';
import { savedFiles } from './keep-last.ts';
import type { Selection, SourceListing } from './new-files.ts';
import type { Run } from './run.ts';
import { followedBy, type NamedSchedule } from './stored-schedule.ts';

const KIND_NAMES: Record<ListingKind, string> = {
  index: 'a directory index',
  folder: 'a folder',
  range: 'a range',
  page: 'a web page',
  feed: 'a feed',
  metalink: 'a Metalink',
  repository: 'a repository',
};
const ADVICE = 'Nothing was saved or deleted. If the change is permanent, accept it on the schedule.';

/** Null if the schedule has not yet listed its present link. */
export function documentOf(schedule: NamedSchedule): FollowedDocument | null {
  const document = fromJson(schedule.document, followedDocumentSchema);
  return document?.link === followedBy(schedule) ? document : null;
}

/** The document after the user has accepted its change. With no files to compare, the next listing passes. */
export function acceptedDocument({ link, kind, changedTo }: FollowedDocument): FollowedDocument {
  return { link, kind, ...changedTo, files: 0, replacesAll: kind === changedTo?.kind };
}

function isWebPage(kind: ListingKind): boolean {
  return kind === 'page' || kind === 'index';
}

function patternsOf({ occurrence: { settings } }: Run): string {
  return hashOf(JSON.stringify([settings.pattern, settings.include, settings.exclude]));
}

/** The same for names that differ only in their numbers, dates or hashes. */
function shapeOf(name: string): string {
  return name
    .toLowerCase()
    .replace(/ \(\d+\)/, '')
    .replace(/[\da-f]+/g, (part) => (/\d/.test(part) ? '0' : part));
}

function isSameKind(run: Run, before: FollowedDocument, kind: ListingKind, { known }: Selection): boolean {
  if (kind === before.kind || !before.isGuess) return kind === before.kind;
  // Each kind makes its keys in its own way, so a known key proves the kind.
  if (known > 0) return true;
  if (!isWebPage(kind)) return before.kind !== 'page';
  // A link with a date has other files on each day, so nothing is left to compare.
  return before.kind === null && hasDate(run.occurrence.settings.url ?? '');
}

/** Whether `keepLast` would delete good files for the links of an unrelated page of the same kind. */
async function isUnrelatedPage(
  run: Run,
  before: FollowedDocument,
  { kind, title }: SourceListing,
  { wanted, known }: Selection,
): Promise<boolean> {
  const { keepLast, url = '' } = run.occurrence.settings;
  const hasLostMostFiles = known * 2 < before.files && (before.patterns ?? patternsOf(run)) === patternsOf(run);
  if (!keepLast || !isWebPage(kind) || wanted.length === 0 || !hasLostMostFiles) return false;
  const saved = new Set(await mapInSlices(await savedFiles(run), ({ path }) => shapeOf(nameOf(path))));
  const fresh = await mapInSlices(wanted, ({ path }) => shapeOf(nameOf(path)));
  if (saved.size === 0 || fresh.some((shape) => saved.has(shape)) || wanted.some((file) => file.isNamedBySite))
    return false;
  const extensions = new Set([...saved].map((shape) => splitExtension(shape).extension));
  if (fresh.some((shape) => !extensions.has(splitExtension(shape).extension))) return true;
  if (kind !== 'page' || before.replacesAll || hasDate(url)) return false;
  return shapeOf(title) !== shapeOf(before.title ?? title) || (known === 0 && before.files > 1);
}

async function describeChange(
  run: Run,
  before: FollowedDocument,
  listing: SourceListing,
  selection: Selection,
): Promise<string | null> {
  const earlier = before.kind ? KIND_NAMES[before.kind] : 'the files that it listed before';
  if (!isSameKind(run, before, listing.kind, selection))
    return `The link gives ${KIND_NAMES[listing.kind]} instead of ${earlier}. ${ADVICE}`;
  return (await isUnrelatedPage(run, before, listing, selection))
    ? `The page has lost its usual files, and links to unrelated files. It may be a maintenance page. ${ADVICE}`
    : null;
}

/** Records what a followed link gives. If that is a different document, it resolves to the reason why the run must fail. */
export async function checkDocument(run: Run, listing: SourceListing, selection: Selection): Promise<string | null> {
  const [{ schedule }, { kind, title, files }] = [run, listing];
  if (schedule.source_id !== null) return null;
  const before = documentOf(schedule);
  const change = before && (await describeChange(run, before, listing, selection));
  const present = { link: followedBy(schedule), kind, title, files: files.length, patterns: patternsOf(run) };
  const document = toJson(
    change ? { ...before, changedTo: { kind, title } } : { ...present, replacesAll: before?.replacesAll },
  );
  if (document !== schedule.document) await run.changeSchedule({ document });
  return change;
}

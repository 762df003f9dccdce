// Detects when a followed link returns a different document than before, such as a maintenance page.

import { hasDate, type ListingKind, nameOf } from '@towline/shared';
import { fromJson, toJson } from '../db/json.ts';
import { type FollowedDocument, followedDocumentSchema } from '../db/schedule-schema.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import { splitExtension } from '../model/file-name.ts';
import { hashOf } from '../queue/run-files.ts';
import { releaseSavedFiles, savedFiles } from './keep-last.ts';
import type { Selection, SourceListing } from './new-files.ts';
import type { Run } from './run.ts';
import { followedSourceHash, type NamedSchedule } from './stored-schedule.ts';

const KIND_NAMES: Record<ListingKind, string> = {
  index: 'a directory index',
  folder: 'a folder',
  range: 'a range',
  page: 'a web page',
  feed: 'an RSS or Atom feed',
  metalink: 'a Metalink',
  repository: 'a repository',
};
const ADVICE =
  'Nothing was saved or deleted. If the change is permanent, select "Accept the change" on the Schedules page.';
/** The placeholder document for a schedule that has never followed a link. */
const UNKNOWN_DOCUMENT: FollowedDocument = { link: '', kind: null, isGuess: true, files: 0 };

/**
 * Returns the stored description of the followed document, or null if the schedule has not yet listed its current link.
 */
export function documentOf(schedule: NamedSchedule): FollowedDocument | null {
  const document = fromJson(schedule.document, followedDocumentSchema);
  return document?.link === followedSourceHash(schedule) ? document : null;
}

/** Whether the last run treated an ambiguous page as a directory index. Undefined if no run has had to decide that. */
export function wasIndex(schedule: NamedSchedule): boolean | undefined {
  const { kind, isGuess, isLikelyIndex } = documentOf(schedule) ?? UNKNOWN_DOCUMENT;
  if (kind === 'page' && !isGuess) return false;
  return isLikelyIndex || undefined;
}

/**
 * Returns the document to store after the user has accepted the change. It has no files to compare with, so the next
 * listing passes the check.
 */
export function acceptedDocument({ changedTo, ...document }: FollowedDocument): FollowedDocument {
  const { link, kind } = document;
  return { link, kind: changedTo?.kind ?? kind, files: 0, replacesAll: kind === changedTo?.kind };
}

function isWebPage(kind: ListingKind): boolean {
  return kind === 'page' || kind === 'index';
}

function hashPatterns({ occurrence: { settings } }: Run): string {
  return hashOf(JSON.stringify([settings.pattern, settings.include, settings.exclude]));
}

/** Returns a file's extension. All numbered extensions, such as `.001`, count as one type. */
function fileTypeOf(path: string): string {
  return splitExtension(nameOf(path))
    .extension.toLowerCase()
    .replace(/^\.\d+$/, '.0');
}

/** Returns the shape of a file's name, which is the same for names that differ only in numbers, dates or hashes. */
function nameShapeOf(path: string): string {
  return nameOf(path)
    .toLowerCase()
    .replace(/ \(\d+\)/, '')
    .replace(/[\da-f]+/g, (part) => (/\d/.test(part) ? '0' : part));
}

function isSameKind(run: Run, before: FollowedDocument, kind: ListingKind, { knownCount }: Selection): boolean {
  if (kind === before.kind || !before.isGuess) return kind === before.kind;
  // Each kind of listing builds its keys differently, so a known key proves that the kind is unchanged.
  if (knownCount > 0) return true;
  if (!isWebPage(kind)) return before.kind !== 'page';
  // A link with a date lists different files each day, so there is nothing to compare.
  return before.kind === null && hasDate(run.occurrence.settings.url ?? '');
}

async function collectFileTypes(files: { path: string }[]): Promise<Set<string>> {
  return new Set(await mapInSlices(files, ({ path }) => fileTypeOf(path)));
}

/**
 * Returns the name shapes of the files. If most files belong to a series, only shapes of a series are returned, because
 * a file such as a footer's `terms.pdf` may also be on a maintenance page.
 */
async function usualShapesOf(files: { path: string }[]): Promise<Set<string>> {
  const shapes = await mapInSlices([...new Set(files.map(({ path }) => path))], nameShapeOf);
  const counts = new Map<string, number>();
  for (const shape of shapes) counts.set(shape, (counts.get(shape) ?? 0) + 1);
  const inSeries = shapes.filter((shape) => counts.get(shape) !== 1);
  return new Set(inSeries.length * 2 > shapes.length ? inSeries : shapes);
}

/** Whether a page of the same kind no longer lists the schedule's usual files, and lists other files instead. */
async function isUnrelatedPage(
  run: Run,
  before: FollowedDocument,
  { kind, isLikelyIndex, files }: SourceListing,
  { wanted, knownCount }: Selection,
): Promise<boolean> {
  const { keepLast, url = '' } = run.occurrence.settings;
  const mayBePage = kind === 'page' || Boolean(isLikelyIndex);
  const isChecked = mayBePage || (kind === 'index' && keepLast);
  const hasSamePatterns = (before.patterns ?? hashPatterns(run)) === hashPatterns(run);
  if (!isChecked || !hasSamePatterns || wanted.every((file) => file.isNamedBySite)) return false;

  const [saved, listedTypes] = [await savedFiles(run), await collectFileTypes(files)];
  const savedTypes = await mapInSlices(saved, ({ path }) => fileTypeOf(path));
  const usualTypes = new Set([...(before.types ?? []), ...savedTypes]);
  const hasNewType = [...(await collectFileTypes(wanted))].some((type) => !usualTypes.has(type));
  const lostTypes = new Set(before.types?.filter((type) => !listedTypes.has(type)));
  const lostLinks = before.files - knownCount;
  // A main type makes up at least a third of the saved files. Without saved files, most links must have disappeared.
  const isMainTypeLost =
    saved.length > 0
      ? savedTypes.filter((type) => lostTypes.has(type)).length * 3 >= saved.length
      : lostLinks * 2 > before.files;
  if (lostTypes.size > 0 && (isMainTypeLost || hasNewType)) return true;

  // File types reveal nothing if a page of PDFs is replaced by a page of other PDFs. When `keepLast` would delete
  // files, the names are compared too.
  if (!keepLast || saved.length === 0) return false;
  const usualShapes = await usualShapesOf(saved);
  if ((await mapInSlices(files, ({ path }) => usualShapes.has(nameShapeOf(path)))).includes(true)) return false;
  const swapsSeveral = Math.max(wanted.length, lostLinks) > 1;
  return hasNewType || (swapsSeveral && mayBePage && !before.replacesAll && !hasDate(url));
}

async function describeChange(
  run: Run,
  before: FollowedDocument,
  listing: SourceListing,
  selection: Selection,
): Promise<string | null> {
  const earlier = before.kind ? KIND_NAMES[before.kind] : 'the files that it listed before';
  if (!isSameKind(run, before, listing.kind, selection))
    return `The link now returns ${KIND_NAMES[listing.kind]} instead of ${earlier}. ${ADVICE}`;
  return (await isUnrelatedPage(run, before, listing, selection))
    ? `The page no longer links to its usual files, and links to unrelated files instead. It may be a maintenance page. ${ADVICE}`
    : null;
}

async function listsSavedFile(run: Run, { files }: SourceListing): Promise<boolean> {
  const savedNames = new Set(await mapInSlices(await savedFiles(run), ({ path }) => nameOf(path)));
  return files.some(({ path }) => savedNames.has(nameOf(path)));
}

/**
 * Records which document a followed link returned. If the document has changed, resolves to the reason why the run must
 * fail. Otherwise resolves to null.
 */
export async function checkDocument(run: Run, listing: SourceListing, selection: Selection): Promise<string | null> {
  const [{ schedule }, { kind, isLikelyIndex, files }] = [run, listing];
  if (schedule.source_id !== null) return null;
  const before = documentOf(schedule);
  const stored = fromJson(schedule.document, followedDocumentSchema) ?? UNKNOWN_DOCUMENT;
  const change = await describeChange(run, stored, listing, selection);
  if (before && change) {
    await run.changeSchedule({ document: toJson({ ...before, changedTo: { kind } }) });
    return change;
  }
  // A change is allowed here, because the user has chosen a new link. That link may return another podcast or a
  // maintenance page, so `keepLast` must not delete the files saved so far.
  const isOtherSource = !before && stored !== UNKNOWN_DOCUMENT && !(await listsSavedFile(run, listing));
  if (change || isOtherSource) await run.write(({ sql }) => releaseSavedFiles(sql, schedule.id));

  const patterns = hashPatterns(run);
  // Keep the earlier types, because a page may first lose its files and show other files only in a later run.
  const earlierTypes = selection.wanted.length === 0 && before?.patterns === patterns ? (before.types ?? []) : [];
  const types = isWebPage(kind) ? [...new Set([...earlierTypes, ...(await collectFileTypes(files))])] : [];
  const document = toJson({
    link: followedSourceHash(schedule),
    kind,
    isLikelyIndex,
    files: files.length,
    types,
    patterns,
    replacesAll: before?.replacesAll,
  });
  if (document !== schedule.document) await run.changeSchedule({ document });
  return null;
}

import {
  type DefaultLocation,
  type IfExists,
  InputError,
  isDownloadCommand,
  type LinkList,
  originOf,
  parseInput,
  readHeaders,
  readLinkList,
  type TransferRequestInput,
  transferRequestSchema,
  withDefaults,
} from '@towline/shared';
import { z } from 'zod';
import { parseFutureDateTime } from '../../ui/DateTimeField.tsx';
import { readField } from '../../ui/form-values.ts';

/** These options apply only to the links that were in the form when they were entered, not to links added later. */
const LINK_OPTIONS = ['name', 'businessKey', 'checksum', 'headers'] as const;
const SINGLE_LINK_OPTIONS: Option[] = ['name', 'businessKey'];

const text = z.string().default('');

export const draftSchema = z.object({
  text,
  /** Whether the user has chosen a destination or folder. Until then, the draft uses the user's default location. */
  isPlaced: z.boolean().default(false),
  /** The default location when the user made that choice, as JSON. */
  defaultAtChoice: text,
  destination: text,
  /** An empty string means the destination's default. */
  ifExists: text,
  folder: text,
  startAt: text,
  name: text,
  businessKey: text,
  checksum: text,
  headers: text,
  /**
   * The URLs that each option applies to. An empty list means that the option was entered before any link, and applies
   * to the links entered next.
   */
  givenFor: z.record(z.string(), z.array(z.string())).default({}),
});

/** The contents of the paste form, as typed. */
export type Draft = z.output<typeof draftSchema>;
export type Option = Exclude<keyof Draft, 'text' | 'givenFor' | 'isPlaced' | 'defaultAtChoice'>;

export const EMPTY_DRAFT: Draft = draftSchema.parse({});

function parseLinkList(text: string): LinkList {
  try {
    return readLinkList(text);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return {
      requests: [],
      entries: [],
      problems: [{ line: 0, message: error.message, entry: text }],
      notes: [],
      repeats: 0,
    };
  }
}

let lastParsed = { text: '', list: parseLinkList('') };

/** Parses the draft's text. The last result is cached, because the text can contain 10,000 links. */
export function parseLinkListCached(text: string): LinkList {
  if (text !== lastParsed.text) lastParsed = { text, list: parseLinkList(text) };
  return lastParsed.list;
}

export function containsLink(text: string): boolean {
  return parseLinkList(text).requests.length > 0;
}

function urlsOf({ requests }: LinkList): string[] {
  return requests.map(({ url }) => url);
}

/** Returns the URLs in the list that the option applies to. */
export function urlsForOption(draft: Draft, option: Option, list: LinkList): string[] {
  const optionUrls = new Set(draft.givenFor[option]);
  const links = urlsOf(list).filter((url) => optionUrls.size === 0 || optionUrls.has(url));
  return SINGLE_LINK_OPTIONS.includes(option) && links.length > 1 ? [] : links;
}

/**
 * Returns the option's value, or an empty string if the option applies to none of the links in the list. The form
 * displays and submits this same value.
 */
export function effectiveOptionValue(draft: Draft, option: Option, list: LinkList): string {
  const waitsForLink = list.requests.length === 0 && !draft.givenFor[option]?.length;
  return waitsForLink || urlsForOption(draft, option, list).length > 0 ? draft[option] : '';
}

export function withOption(draft: Draft, option: Option, value: string, list: LinkList): Draft {
  const isNew =
    LINK_OPTIONS.some((linkOption) => linkOption === option) && effectiveOptionValue(draft, option, list) === '';
  return { ...draft, [option]: value, givenFor: { ...draft.givenFor, ...(isNew && { [option]: urlsOf(list) }) } };
}

/** Returns the options that have a value and could apply to all links in the list, but currently do not. */
export function unappliedOptions(draft: Draft, list: LinkList): Option[] {
  const count = list.requests.length;
  const applicableOptions = LINK_OPTIONS.filter(
    (option) => draft[option] && (count === 1 || !SINGLE_LINK_OPTIONS.includes(option)),
  );
  return applicableOptions.filter((option) => urlsForOption(draft, option, list).length < count);
}

export function withOptionsForAll(draft: Draft, list: LinkList): Draft {
  const widened = unappliedOptions(draft, list).map((option) => [option, urlsOf(list)]);
  return { ...draft, givenFor: { ...draft.givenFor, ...Object.fromEntries(widened) } };
}

/**
 * Replaces the draft's text. `isCorrection` marks an edit whose inserted text contains no link. A corrected link keeps
 * its options as long as its origin stays the same.
 */
export function withText(draft: Draft, text: string, { isCorrection = false } = {}): Draft {
  const [before, after] = [urlsOf(parseLinkListCached(draft.text)), urlsOf(parseLinkListCached(text))];
  const [urlsBefore, urlsAfter] = [new Set(before), new Set(after)];
  const [removedUrl, addedUrl] = [before.find((url) => !urlsAfter.has(url)), after.find((url) => !urlsBefore.has(url))];
  const isLinkCorrected =
    isCorrection && removedUrl && addedUrl && originOf(new URL(removedUrl)) === originOf(new URL(addedUrl));
  const isStillTyping = isCorrection && (after.length > 0 || text.length > draft.text.length);
  function updateOptionUrls(optionUrls: string[] = []): string[] {
    if (optionUrls.length > 0) return optionUrls.map((url) => (isLinkCorrected && url === removedUrl ? addedUrl : url));
    return isStillTyping ? [] : before.length > 0 ? before : after;
  }
  const givenFor = LINK_OPTIONS.filter((option) => draft[option]).map((linkOption) => [
    linkOption,
    updateOptionUrls(draft.givenFor[linkOption]),
  ]);
  return { ...draft, text, givenFor: Object.fromEntries(givenFor) };
}

/**
 * Replaces the draft's text with pasted text. A single curl or wget command is split into the link, name and headers
 * fields, so that the user sees what will be sent. A command is not split if it sets a folder, which would stay in the
 * folder field for later links, or if parsing it produced a note, which would be lost.
 */
export function withPastedText(draft: Draft, pasted: string): Draft {
  const list = parseLinkList(isDownloadCommand(pasted) ? pasted : '');
  const [request] = list.requests;
  if (!request || request.folder || list.requests.length + list.problems.length + list.notes.length > 1)
    return withText(draft, pasted.trimEnd());
  const headers = Object.entries(request.headers ?? {}).map(([name, value]) => `${name}: ${value}`);
  const extractedOptions = {
    ...(request.name && { name: request.name }),
    ...(headers[0] && { headers: headers.join('\n') }),
  };
  const next = withText(draft, request.url);
  const givenFor = Object.fromEntries(Object.keys(extractedOptions).map((option) => [option, [request.url]]));
  return { ...next, ...extractedOptions, givenFor: { ...next.givenFor, ...givenFor } };
}

/**
 * Puts links on their own lines when they are pasted next to or inside another link, unless they are pasted as the
 * value of a query parameter. Returns the text to insert, and the number of characters after the selection to skip
 * before inserting it. Returns null if the paste needs no adjustment.
 */
export function placeLinksOnOwnLines(
  before: string,
  pasted: string,
  after: string,
): { text: string; skip: number } | null {
  if (/[?&][\w.-]+=$/.test(before.slice(-200)) || !containsLink(pasted)) return null;
  const [lineBefore, lineAfter = ''] = [before.slice(before.lastIndexOf('\n') + 1), after.split('\n', 1)[0]];
  if (containsLink(lineBefore) || lineBefore.includes('://'))
    return { text: `\n${pasted.trimEnd()}`, skip: lineAfter.length };
  return containsLink(lineAfter) ? { text: `${pasted.trimEnd()}\n`, skip: 0 } : null;
}

/** Returns the draft without these entries. If no entries remain, only the destination and folder are kept. */
export function withoutEntries(draft: Draft, entriesToRemove: ReadonlySet<string>): Draft {
  const { entries, problems } = parseLinkListCached(draft.text);
  if (!entries.some((entry) => entriesToRemove.has(entry))) return draft;
  const remaining = [...entries.filter((entry) => !entriesToRemove.has(entry)), ...problems.map(({ entry }) => entry)];
  if (remaining.length > 0) return withText(draft, remaining.join('\n'));
  const { isPlaced, defaultAtChoice, destination, folder } = draft;
  return { ...EMPTY_DRAFT, isPlaced, defaultAtChoice, destination, folder };
}

export function withEntries(draft: Draft, entriesToAdd: string[]): Draft {
  const present = new Set(parseLinkListCached(draft.text).entries);
  const missing = entriesToAdd.filter((entry) => !present.has(entry));
  return missing.length === 0 ? draft : withText(draft, [...missing, draft.text].join('\n').trimEnd());
}

export function withDefaultLocation(draft: Draft, defaultLocation: DefaultLocation): Draft {
  return draft.isPlaced
    ? draft
    : { ...draft, destination: defaultLocation.destination ?? '', folder: defaultLocation.folder };
}

/**
 * Returns the chosen `ifExists` or its default. The default is `keep_both` in the user's home and in their default
 * location, and `fail` elsewhere.
 */
export function effectiveIfExists({ ifExists, destination }: Draft, defaultLocation: DefaultLocation): IfExists {
  return (ifExists as IfExists) || (destination && destination !== defaultLocation.destination ? 'fail' : 'keep_both');
}

/**
 * Returns the requests to submit, with the options applied. Throws a `Problem` that names the field of any invalid
 * option.
 */
export function buildRequests(draft: Draft, list: LinkList, defaultLocation: DefaultLocation): TransferRequestInput[] {
  const optionValue = (option: Option): string | undefined => effectiveOptionValue(draft, option, list) || undefined;
  const { destination, folder, startAt } = draft;
  const common = {
    ...(destination && { destination }),
    ifExists: effectiveIfExists(draft, defaultLocation),
    folder,
    startAt: startAt ? readField('startAt', startAt, parseFutureDateTime) : undefined,
  };
  const linkOptionValues = {
    name: optionValue('name'),
    businessKey: destination ? optionValue('businessKey') : undefined,
    checksum: optionValue('checksum'),
    headers: readField('headers', optionValue('headers') ?? '', (lines) => readHeaders(lines.split('\n'))),
  };
  parseInput(transferRequestSchema.omit({ url: true }), { ...common, ...linkOptionValues });

  const urlsByOption = new Map(LINK_OPTIONS.map((option) => [option, new Set(urlsForOption(draft, option, list))]));
  const withHeaders = list.requests.filter(({ url }) => urlsByOption.get('headers')?.has(url));
  readField('headers', linkOptionValues.headers, (headers) => withDefaults(withHeaders, { headers }));
  return list.requests.flatMap((request) => {
    const appliedOptions = LINK_OPTIONS.filter((option) => urlsByOption.get(option)?.has(request.url));
    return withDefaults([request], {
      ...common,
      ...Object.fromEntries(appliedOptions.map((option) => [option, linkOptionValues[option]])),
    });
  });
}

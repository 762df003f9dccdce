import {
  type IfExists,
  InputError,
  isCurlCommand,
  type LinkList,
  readHeaders,
  readLinkList,
  type TransferRequestInput,
  transferRequestSchema,
  withDefaults,
} from '@towline/shared';
import { isoOfLocal } from '../../ui/format.ts';

/** The form as typed. */
export interface Draft {
  text: string;
  destination: string;
  ifExists: string;
  businessKey: string;
  folder: string;
  name: string;
  checksum: string;
  headers: string;
  startAt: string;
}

export type DraftErrors = Partial<Record<keyof Draft, string>>;

export const EMPTY_DRAFT: Draft = {
  text: '',
  destination: '',
  ifExists: 'fail',
  businessKey: '',
  folder: '',
  name: '',
  checksum: '',
  headers: '',
  startAt: '',
};

export function listOf(text: string): LinkList {
  try {
    return readLinkList(text);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { requests: [], entries: [], problems: [{ line: 0, message: error.message, entry: text }], repeats: 0 };
  }
}

/** Adds pasted text to the draft. One cURL command is spread over the fields, so that the user sees what will be sent. */
export function withPasted(draft: Draft, pasted: string): Draft {
  const { requests, problems } = listOf(isCurlCommand(pasted) && draft.text.trim() === '' ? pasted : '');
  const [request] = requests;
  if (request && requests.length === 1 && problems.length === 0) {
    const headers = Object.entries(request.headers ?? {}).map(([name, value]) => `${name}: ${value}`);
    return { ...draft, text: request.url, name: request.name ?? draft.name, headers: headers.join('\n') };
  }
  return { ...draft, text: [draft.text.trimEnd(), pasted.trimEnd()].filter(Boolean).join('\n') };
}

/** The requests to send, with the options applied; or what is wrong with the options. */
export function requestsOf(
  draft: Draft,
  links: TransferRequestInput[],
): { requests: TransferRequestInput[] } | { errors: DraftErrors } {
  const options = {
    ...(draft.destination && {
      destination: draft.destination,
      ifExists: draft.ifExists as IfExists,
      businessKey: (links.length === 1 && draft.businessKey) || undefined,
    }),
    folder: draft.folder,
    name: (links.length === 1 && draft.name) || undefined,
    checksum: draft.checksum || undefined,
    startAt: isoOfLocal(draft.startAt),
  };
  try {
    const defaults = { ...options, headers: readHeaders(draft.headers.split('\n')) };
    const issues = transferRequestSchema.omit({ url: true }).safeParse(defaults).error?.issues;
    if (issues) return { errors: Object.fromEntries(issues.map(({ path, message }) => [path[0], message])) };
    return { requests: withDefaults(links, defaults) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { errors: { headers: error.message } };
  }
}

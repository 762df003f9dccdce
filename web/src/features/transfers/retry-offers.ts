// Decides which fixes a failed transfer offers.
import type { ErrorCode, RetryRequest, Transfer } from '@towline/shared';

const STATUSES_FIXED_BY_NEW_LINK = [401, 403, 404, 410];
const ERRORS_FIXED_BY_NEW_LINK: ErrorCode[] = ['web_page', 'too_many_redirects', 'auth_failed', 'source_missing'];
const ERRORS_FIXED_BY_NEW_NAME: ErrorCode[] = ['name_refused', 'name_taken'];

/** The retries that need one click, for errors that need a decision from the user. */
export const RETRY_OPTIONS: Partial<
  Record<ErrorCode, [label: string, change: Pick<RetryRequest, 'allowWebPage' | 'ifExists' | 'resend'>][]>
> = {
  web_page: [['Save the web page', { allowWebPage: true }]],
  name_taken: [
    ['Keep both', { ifExists: 'keep_both' }],
    ['Replace', { ifExists: 'replace' }],
  ],
  already_delivered: [['Send again', { resend: true }]],
  outcome_unknown: [['Send again', { resend: true }]],
};

export function isFixedByNewName({ status, error }: Transfer): boolean {
  return status === 'failed' && error !== null && ERRORS_FIXED_BY_NEW_NAME.includes(error.code);
}

/**
 * Returns the label of the button that opens the form in the detail dialog, or null if that form cannot fix the error.
 */
export function editButtonLabel(transfer: Transfer, mayChangeLink: boolean): string | null {
  const { error, phase, source } = transfer;
  if (isFixedByNewName(transfer)) return 'New name';
  if (!error || phase !== 'fetching' || source !== 'link' || !mayChangeLink) return null;
  if (error.code.startsWith('checksum')) return 'New checksum';
  if (error.code === 'password_needed') return 'Enter password';
  const isLinkError =
    ERRORS_FIXED_BY_NEW_LINK.includes(error.code) || STATUSES_FIXED_BY_NEW_LINK.includes(error.httpStatus ?? 0);
  return isLinkError ? 'New link' : null;
}

import { type Group, InputError, isDownloadCommand, originOf, readHeaders, readLinkList } from '@towline/shared';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { submitOnEnter, TextArea } from '../../ui/Field.tsx';

/** Matches a cookie such as `session=abc`, as opposed to a header such as `Cookie: session=abc`. */
const BARE_COOKIE = /^[^\s:=]+=/;

function readLoginHeaders(typed: string, site: string): Record<string, string> {
  const text = typed.trim();
  if (!isDownloadCommand(text)) return readHeaders((BARE_COOKIE.test(text) ? `Cookie: ${text}` : text).split('\n'));
  const { requests, problems } = readLinkList(text);
  const [request] = requests;
  if (!request) throw new InputError(problems[0]?.message ?? 'This command contains no link.');
  const commandSite = originOf(new URL(request.url));
  if (commandSite !== site) throw new InputError(`This command is for ${commandSite}. Copy a request to ${site}.`);
  if (Object.keys(request.headers ?? {}).length === 0)
    throw new InputError('This command contains no cookie or other header.');
  return request.headers ?? {};
}

interface Props {
  group: Group;
  /** The site that refused the group's login. */
  site: string;
  onRetried(group: Group): void;
  onClose(): void;
}

export function NewCookieDialog({ group: { id, name }, site, onRetried, onClose }: Props): ReactNode {
  return (
    <FormDialog
      title={`New cookie for ${name}`}
      submitLabel="Retry with this cookie"
      onClose={onClose}
      onSubmit={(values) => {
        const headers = values.read('headers', (text) => readLoginHeaders(text, site));
        return api.call('retryGroup', { id, body: { site, headers } }).then(onRetried);
      }}
    >
      <p className="grow">
        Sign in to {site} in your browser. Then open the Network tab of the developer tools, right-click a request to
        that site, and choose “Copy as cURL”.
      </p>
      <TextArea
        name="headers"
        label="cURL command, cookie or headers"
        hint={`All unfinished files from ${site} will use the new cookie. No other site receives it.`}
        required
        onKeyDown={submitOnEnter}
      />
    </FormDialog>
  );
}

import { useMutation } from '@tanstack/react-query';
import { Problem } from '@towline/shared';
import { useState } from 'react';
import { newIdempotencyKey } from '../api/client.ts';
import { type SubmitMode, startImmediateTransfers, submitLinks } from '../api/submit.ts';
import {
  buildRequests,
  type Draft,
  EMPTY_DRAFT,
  parseLinkListCached,
  withoutEntries,
} from '../features/paste/draft.ts';
import { formatCount } from '../ui/format.ts';
import { renewAccess } from './access.ts';
import { checkFolder } from './nextcloud-files.ts';

export interface Submission {
  draft: Draft;
  isSending: boolean;
  successMessage: string | undefined;
  error: Error | null;
  edit(update: (draft: Draft) => Draft): void;
  send(folderPath: string, submitMode: SubmitMode): void;
  clearOutcome(): void;
}

interface Attempt {
  draft: Draft;
  key: string;
  folderPath: string;
  submitMode: SubmitMode;
}

/** Holds the dialog's links and submits them. The state outlives the dialog, so closing the dialog loses nothing. */
export function useSubmission(onFailure: (folderPath: string) => void): Submission {
  const [draft, setDraft] = useState(EMPTY_DRAFT);
  // The key changes only after a success, so that submitting again after a lost reply creates no duplicates.
  const [key, setKey] = useState(newIdempotencyKey);
  const [outcome, setOutcome] = useState<{ successMessage?: string; error?: Error }>({});
  const clearOutcome = (): void => setOutcome({});

  /** Resolves to the message for the user. */
  async function submit({ draft, key, folderPath, submitMode }: Attempt): Promise<string> {
    const list = parseLinkListCached(draft.text);
    if (list.requests.length === 0)
      throw new Problem('invalid_input', list.problems[0]?.message ?? 'Paste a link first.');
    const [access, { folder }] = await Promise.all([renewAccess(), checkFolder(folderPath)]);
    if (!access)
      throw new Problem('forbidden', 'Nothing was started, because Towline needed a new app password. Try again.');
    const location = { destination: access.destination, folder };
    const transfers = await submitLinks(buildRequests({ ...draft, ...location }, list, location), submitMode, key);
    setKey(newIdempotencyKey());
    setDraft((current) => withoutEntries(current, new Set(list.entries)));
    if (submitMode === 'now') void startImmediateTransfers(transfers).catch(() => {});
    return `${formatCount(list.requests.length, 'link')} ${submitMode === 'now' ? 'started' : 'queued'}.`;
  }

  const sending = useMutation({
    mutationFn: submit,
    onMutate: clearOutcome,
    onSuccess: (successMessage) => setOutcome({ successMessage }),
    onError(error, { folderPath }) {
      setOutcome({ error });
      onFailure(folderPath);
    },
  });

  return {
    draft,
    isSending: sending.isPending,
    successMessage: outcome.successMessage,
    error: outcome.error ?? null,
    edit(update) {
      setDraft(update);
      clearOutcome();
    },
    send: (folderPath, submitMode) => sending.mutate({ draft, key, folderPath, submitMode }),
    clearOutcome,
  };
}

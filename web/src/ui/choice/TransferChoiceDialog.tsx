import type { IfExists, Transfer } from '@towline/shared';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { applyActionResult } from '../../api/overview.ts';
import type { SubmitMode } from '../../api/submit.ts';
import { Button } from '../Button.tsx';
import { toastError } from '../Toasts.tsx';
import { ChoiceDialog } from './ChoiceDialog.tsx';

interface Props {
  /** A transfer that has stopped with `many_files`. Its `destination` must be the reference to use in requests. */
  transfer: Transfer;
  ifExists?: IfExists | undefined;
  submitMode?: SubmitMode;
  onSubmitted(): void;
  onClose(): void;
}

/** Shows the files of a link that turned out to be a folder, a podcast or a similar list of files. */
export function TransferChoiceDialog({ transfer, ifExists, submitMode, onSubmitted, onClose }: Props): ReactNode {
  const { id, url, destination, folder } = transfer;
  async function saveListItself(): Promise<void> {
    applyActionResult(await api.call('retry', { id, body: { allowWebPage: true } }));
    onSubmitted();
    onClose();
  }
  return (
    <ChoiceDialog
      source={{ transfer: id }}
      url={url}
      target={{ destination, folder, ifExists }}
      alternative={
        <Button className="plain" onClick={() => saveListItself().catch(toastError)}>
          Save only the list itself, as one file
        </Button>
      }
      {...{ submitMode, onSubmitted, onClose }}
    />
  );
}

import {
  InputError,
  invalidField,
  readHeaders,
  readLinkList,
  replaceHeaders,
  type Transfer,
  type TransferRequestInput,
  withLogin,
} from '@towline/shared';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { applyActionResult } from '../../api/overview.ts';
import { Button } from '../../ui/Button.tsx';
import { DateTimeField, parseFutureDateTime } from '../../ui/DateTimeField.tsx';
import { submitOnEnter, TextArea, TextField } from '../../ui/Field.tsx';
import { Form } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { toastError } from '../../ui/Toasts.tsx';
import { isFixedByNewName } from './retry-offers.ts';

interface LinkReplacement {
  url: string | undefined;
  headers: Record<string, string> | undefined;
}

function parseReplacementLink(text: string): Partial<TransferRequestInput> {
  const { requests, problems } = readLinkList(text);
  if (problems[0]) throw new InputError(problems[0].message);
  if (requests.length > 1)
    throw new InputError(`This text contains ${requests.length} links. Paste only the link for this file.`);
  return requests[0] ?? {};
}

function readLinkReplacement(values: FormValues): LinkReplacement {
  const { url, headers: pastedHeaders } = values.read('url', parseReplacementLink);
  const typedHeaders = values.read('headers', (text) => readHeaders(text.split('\n')));
  const headers = replaceHeaders(pastedHeaders ?? {}, typedHeaders);
  const hasHeaders = Object.keys(headers).length > 0;
  if (!url && !hasHeaders) throw invalidField('url', 'Paste a link or a curl or wget command, or enter new headers.');
  return { url, headers: hasHeaders ? headers : undefined };
}

/** A form for the settings that can be changed in the transfer's current state. */
export function TransferEditForm({ transfer }: { transfer: Transfer }): ReactNode {
  const { id, name, status, error, phase, source, url } = transfer;
  if (status === 'queued') {
    const setStartTime = async (values: FormValues): Promise<void> =>
      applyActionResult(
        await api.call('resume', { id, body: { startAt: values.read('startAt', parseFutureDateTime) } }),
      );
    return (
      <Form key="time" submitLabel="Set start time" onSubmit={setStartTime}>
        <DateTimeField name="startAt" label="Start at" required />
      </Form>
    );
  }
  const retry = (body: Partial<LinkReplacement> | { checksum: string } | { name: string }): Promise<void> =>
    api.call('retry', { id, body }).then(applyActionResult);
  if (isFixedByNewName(transfer))
    return (
      <Form key="name" submitLabel="Retry with this name" onSubmit={(values) => retry({ name: values('name') })}>
        <TextField name="name" label="New name" defaultValue={name} autoFocus required />
      </Form>
    );
  if ((status !== 'failed' && status !== 'cancelled') || phase === 'delivering' || source !== 'link') return null;
  if (error?.code === 'many_files') return null;
  if (error?.code === 'password_needed') {
    const retryWithPassword = (values: FormValues): Promise<void> =>
      retry({ url: withLogin(url, `:${values('password')}`) });
    return (
      <Form key="password" submitLabel="Retry with this password" onSubmit={retryWithPassword}>
        <TextField name="password" label="Password of the share" type="password" autoFocus required />
      </Form>
    );
  }
  const textAreaProps = { rows: 2, autoFocus: true, onKeyDown: submitOnEnter };
  return error?.code.startsWith('checksum') ? (
    <Form
      key="checksum"
      submitLabel="Retry with this checksum"
      onSubmit={(values) => retry({ checksum: values('checksum') })}
      extraButtons={<Button onClick={() => retry({ checksum: '' }).catch(toastError)}>Retry without a checksum</Button>}
    >
      <TextArea
        name="checksum"
        label="New checksum"
        hint="You can also paste a list of checksums, or the link to such a list."
        required
        {...textAreaProps}
      />
    </Form>
  ) : (
    <Form key="link" submitLabel="Retry with this link" onSubmit={(values) => retry(readLinkReplacement(values))}>
      <TextArea
        name="url"
        label="New link"
        hint="To renew the cookies too, paste your browser’s “Copy as cURL” or a wget command. If the new link leads to the same file, the download resumes where it stopped."
        {...textAreaProps}
      />
      <details>
        <summary>Keep the link and renew only the cookie</summary>
        <TextArea
          name="headers"
          label="New headers"
          rows={2}
          hint="For example “Cookie: session=…”. You can then leave the link empty."
        />
      </details>
    </Form>
  );
}

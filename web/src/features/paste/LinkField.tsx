import { isDownloadCommand } from '@towline/shared';
import type { ClipboardEvent, ReactNode, Ref } from 'react';
import { submitOnEnter } from '../../ui/Field.tsx';
import { containsLink, type Draft, placeLinksOnOwnLines, withText } from './draft.ts';

const MAX_ROWS = 8;

export function selectLine(field: HTMLTextAreaElement, line: number): void {
  const lines = field.value.split('\n');
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  field.focus();
  field.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  field.scrollTop = (field.scrollHeight * (line - 2)) / lines.length;
}

function isCorrection({ data, inputType }: InputEvent): boolean {
  return data ? !containsLink(data) : /^(delete|history|insertLineBreak)/.test(inputType);
}

interface LinkFieldProps {
  ref: Ref<HTMLTextAreaElement>;
  value: string;
  isInvalid: boolean;
  onEdit(update: (draft: Draft) => Draft): void;
  /** Called when a curl or wget command is pasted in place of all the text. */
  onCommand(command: string): void;
}

export function LinkField({ ref, value, isInvalid, onEdit, onCommand }: LinkFieldProps): ReactNode {
  function handlePaste(event: ClipboardEvent<HTMLTextAreaElement>): void {
    const [area, pastedText] = [event.currentTarget, event.clipboardData.getData('text/plain')];
    const [before, after] = [area.value.slice(0, area.selectionStart), area.value.slice(area.selectionEnd)];
    // Where possible, let the browser handle the paste, so that the user can undo it.
    if ((before + after).trim() === '') {
      if (!isDownloadCommand(pastedText)) return;
      onCommand(pastedText);
    } else {
      const insertion = placeLinksOnOwnLines(before, pastedText, after);
      if (!insertion) return;
      area.setRangeText('');
      area.setRangeText(insertion.text, before.length + insertion.skip, before.length + insertion.skip, 'end');
      const text = area.value;
      onEdit((current) => withText(current, text));
    }
    event.preventDefault();
  }

  return (
    <textarea
      id="links"
      ref={ref}
      rows={Math.min(MAX_ROWS, value.split('\n', MAX_ROWS).length)}
      wrap="off"
      placeholder="https://example.com/file.iso"
      inputMode="url"
      enterKeyHint="go"
      autoCapitalize="off"
      autoComplete="off"
      spellCheck={false}
      aria-describedby="links-hint"
      aria-invalid={isInvalid}
      value={value}
      onChange={({ target: { value: text }, nativeEvent }) =>
        onEdit((current) => withText(current, text, { isCorrection: isCorrection(nativeEvent as InputEvent) }))
      }
      onPaste={handlePaste}
      onKeyDown={submitOnEnter}
    />
  );
}

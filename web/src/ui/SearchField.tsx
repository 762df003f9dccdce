import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { TextField } from './Field.tsx';

const TYPING_PAUSE_MS = 200;

interface SearchFieldProps {
  label?: string;
  placeholder: string;
  value: string;
  maxLength?: number;
  /** Called when typing pauses. */
  onSearch(words: string): void;
}

export function SearchField({
  label = 'Search',
  placeholder,
  value,
  maxLength = 200,
  onSearch,
}: SearchFieldProps): ReactNode {
  const [pendingText, setPendingText] = useState<string | null>(null);
  const search = useEffectEvent(onSearch);
  useEffect(() => {
    if (pendingText === null) return;
    const timer = window.setTimeout(() => {
      search(pendingText);
      setPendingText(null);
    }, TYPING_PAUSE_MS);
    return () => window.clearTimeout(timer);
  }, [pendingText]);
  return (
    <TextField
      label={label}
      type="search"
      placeholder={placeholder}
      maxLength={maxLength}
      value={pendingText ?? value}
      onChange={({ target }) => setPendingText(target.value)}
    />
  );
}

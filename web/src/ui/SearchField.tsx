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
  const [typed, setTyped] = useState<string | null>(null);
  const search = useEffectEvent(onSearch);
  useEffect(() => {
    if (typed === null) return;
    const timer = window.setTimeout(() => {
      search(typed);
      setTyped(null);
    }, TYPING_PAUSE_MS);
    return () => window.clearTimeout(timer);
  }, [typed]);
  return (
    <TextField
      label={label}
      type="search"
      placeholder={placeholder}
      maxLength={maxLength}
      value={typed ?? value}
      onChange={({ target }) => setTyped(target.value)}
    />
  );
}

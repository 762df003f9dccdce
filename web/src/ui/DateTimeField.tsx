import { InputError, MINUTE } from '@towline/shared';
import type { ReactNode } from 'react';
import { TextField, type TextFieldProps } from './Field.tsx';
import { formatDateTime, LOCAL_TIME_ZONE } from './format.ts';

/** A date and time input in this device's time zone. */
export function DateTimeField({ hint = '', ...field }: TextFieldProps): ReactNode {
  return (
    <TextField
      type="datetime-local"
      max="9999-12-31T23:59"
      hint={`Time zone: ${LOCAL_TIME_ZONE}. ${hint}`}
      {...field}
    />
  );
}

/** Converts the field's value to ISO 8601. Throws if the time is in the past, but accepts the current minute. */
export function parseFutureDateTime(value: string): string {
  const date = new Date(value);
  if (date.getTime() + MINUTE > Date.now()) return date.toISOString();
  throw new InputError(`This time is in the past. It is now ${formatDateTime(new Date().toISOString())}.`);
}

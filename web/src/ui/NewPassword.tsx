import { invalidField, limits } from '@towline/shared';
import type { ReactNode } from 'react';
import { TextField } from './Field.tsx';
import type { FormValues } from './form-values.ts';

/** The fields for a new password and its confirmation. */
export function NewPasswordFields({ label }: { label: string }): ReactNode {
  const passwordProps = { type: 'password', autoComplete: 'new-password', required: true };
  return (
    <>
      <TextField
        name="password"
        label={label}
        hint={`At least ${limits.passwordMinLength} characters.`}
        {...passwordProps}
      />
      <TextField name="again" label={`Repeat ${label.toLowerCase()}`} {...passwordProps} />
    </>
  );
}

export function readNewPassword(values: FormValues): string {
  if (values('password') !== values('again')) throw invalidField('again', 'The two passwords do not match.');
  return values('password');
}

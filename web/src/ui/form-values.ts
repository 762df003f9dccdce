// Reads a form's values, and maps errors to the fields that they concern.
import { type FieldProblem, InputError, invalidField, invalidFields, Problem } from '@towline/shared';
import { errorMessage } from '../api/client.ts';

export type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** Returns the text of the control with this name. A checked checkbox returns "on". */
export interface FormValues {
  (name: string): string;
  all(name: string): string[];
  /**
   * Parses the control's text with `read`. If `read` throws an `InputError`, the error is shown next to the control.
   */
  read<T>(name: string, read: (text: string) => T): T;
}

export interface FormErrors {
  byControl: Record<string, string>;
  /** The errors that concern no particular control. */
  general: string;
}

export const NO_FORM_ERRORS: FormErrors = { byControl: {}, general: '' };

/** Calls `read`, and rethrows an `InputError` as a validation error for the named field. */
export function readField<Given, T>(name: string, given: Given, read: (given: Given) => T): T {
  try {
    return read(given);
  } catch (error) {
    throw error instanceof InputError ? invalidField(name, error.message) : error;
  }
}

export function readFormValues(form: HTMLFormElement): FormValues {
  const data = new FormData(form);
  const textOf = (name: string): string => String(data.get(name) ?? '');
  return Object.assign(textOf, {
    all: (name: string) => data.getAll(name).map(String),
    read: <T>(name: string, read: (text: string) => T) => readField(name, textOf(name), read),
  });
}

/** Returns the controls that can display an error. */
function findValidatedControls(form: HTMLFormElement): Control[] {
  return [...form.querySelectorAll<Control>('[name][aria-invalid]')];
}

/**
 * Returns Towline's message for the browser's validation error on this control, or an empty string if the control is
 * valid.
 */
function getValidationMessage(control: Control): string {
  const { validity, type } = control;
  if (validity.badInput) return type === 'number' ? 'This must be a number.' : 'This field is incomplete.';
  if (validity.valueMissing || (control.required && control.value.trim() === '' && type !== 'password'))
    return type === 'file' ? 'Choose a file.' : 'This field is required.';
  if (validity.rangeUnderflow) return `This must be at least ${control.getAttribute('min')}.`;
  if (validity.rangeOverflow)
    return type === 'number' ? `This must be at most ${control.getAttribute('max')}.` : 'Check the year.';
  return validity.stepMismatch ? 'This must be a whole number.' : '';
}

/**
 * Returns the form's values, and throws if a control is invalid. Without this check, a partly typed time would be read
 * as empty.
 */
export function readValidFormValues(form: HTMLFormElement): FormValues {
  const validationResults = findValidatedControls(form).map((control) => ({
    field: control.name,
    detail: getValidationMessage(control),
  }));
  if (validationResults.some(({ detail }) => detail))
    throw invalidFields(validationResults.filter(({ detail }) => detail));
  return readFormValues(form);
}

function toFieldProblems(error: unknown): FieldProblem[] {
  const field = error instanceof Problem && { name_taken: 'name', wrong_password: 'password' }[error.code as string];
  return (error instanceof Problem && error.errors) || [{ field: field || '', detail: errorMessage(error) }];
}

/**
 * Assigns an error's messages to the form's controls. `controlNames` maps API field names to control names, where they
 * differ.
 */
export function toFormErrors(
  form: HTMLFormElement,
  error: unknown,
  controlNames: Record<string, string> = {},
): FormErrors {
  const names = findValidatedControls(form).map(({ name }) => name);
  const byControl: FormErrors['byControl'] = {};
  const generalMessages: string[] = [];
  for (const { field, detail } of toFieldProblems(error)) {
    const fieldPrefix = `${controlNames[field] ?? field}.`;
    // An error can refer to one item in a control's list, or to a group of controls.
    const name =
      names.find((controlName) => fieldPrefix.startsWith(`${controlName}.`)) ??
      names.find((controlName) => controlName.startsWith(fieldPrefix));
    if (name) byControl[name] ??= detail;
    else generalMessages.push(detail);
  }
  return { byControl, general: generalMessages.slice(0, 3).join(' ') };
}

/** Expands the sections that contain invalid controls, and focuses the first invalid control. */
export function focusFirstInvalidControl(form: HTMLFormElement, { byControl }: FormErrors): void {
  const invalidControls = findValidatedControls(form).filter(({ name }) => name in byControl);
  for (const control of invalidControls) control.closest('details')?.setAttribute('open', '');
  invalidControls[0]?.focus();
}

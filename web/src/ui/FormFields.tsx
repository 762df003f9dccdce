import { type FormField, normalizeDuration } from '@towline/shared';
import { type ReactNode, useId } from 'react';
import { Checkbox, SelectField, TextArea, TextField } from './Field.tsx';
import type { FormValues } from './form-values.ts';
import { TimeZoneField } from './TimeZoneField.tsx';

export type Stored = Record<string, unknown>;

/**
 * Adds the stored values to the options if they are missing. Otherwise a list of options that is stale or still loading
 * would silently change the setting.
 */
export function including(options: [string, string][], stored: unknown): [string, string][] {
  const missing = [stored ?? []].flat().filter((value) => !options.some(([known]) => known === value));
  return [...options, ...missing.map((value): [string, string] => [String(value), String(value)])];
}

/** Splits the text at commas that are neither inside braces nor escaped. */
function globsIn(text: string): string[] {
  return text.match(/(?:\\.|\{[^{}]*\}|[^,])+/g) ?? [];
}

function removalOf(name: string): string {
  return `remove ${name}`;
}

function Several({ field, value }: { field: FormField; value: unknown }): ReactNode {
  const options = including(field.options ?? [], value);
  if (options.length === 0) return null;
  return (
    <fieldset className="field">
      <legend>{field.label}</legend>
      {options.map(([option, text]) => (
        <Checkbox
          key={option}
          name={field.name}
          value={option}
          label={text}
          defaultChecked={[value].flat().includes(option)}
        />
      ))}
      {field.hint && <p>{field.hint}</p>}
    </fieldset>
  );
}

function Flag({ field: { name, label, hint }, value }: { field: FormField; value: unknown }): ReactNode {
  const id = useId();
  const box = <Checkbox name={name} label={label} defaultChecked={Boolean(value)} aria-describedby={hint && id} />;
  if (!hint) return box;
  return (
    <div className="field">
      {box}
      <p id={id}>{hint}</p>
    </div>
  );
}

export function FormControl({ field, value }: { field: FormField; value: unknown }): ReactNode {
  const { name, label, kind, options, required, placeholder, hint, isRemovable } = field;
  if (kind === 'flag') return <Flag field={field} value={value} />;
  if (kind === 'several') return <Several field={field} value={value} />;
  const isSecret = kind === 'secret' || kind === 'key';
  const props = {
    name,
    label,
    required,
    placeholder,
    hint,
    defaultValue: [value ?? []]
      .flat()
      .map((one) => (kind === 'globs' ? globsIn(String(one)).join('\\,') : one))
      .join(', '),
    beside: isRemovable && (
      <div style={{ flex: 'none', alignSelf: 'center' }}>
        <Checkbox name={removalOf(name)} label="Remove" aria-label={`Remove: ${label}`} />
      </div>
    ),
  };
  if (options) return <SelectField options={including(options, value)} {...props} />;
  if (kind === 'zone') return <TimeZoneField {...props} />;
  if (kind === 'key') return <TextArea rows={1} wrap="off" {...props} />;
  return (
    <TextField
      type={kind === 'secret' ? 'password' : kind === 'number' ? kind : 'text'}
      autoComplete={isSecret ? 'new-password' : 'off'}
      {...props}
    />
  );
}

export function FormFields({ fields, stored }: { fields: FormField[]; stored: Stored }): ReactNode {
  return (
    <div className="columns">
      {fields.map((field) => (
        <FormControl key={field.name} field={field} value={stored[field.name]} />
      ))}
    </div>
  );
}

function readValue({ name, kind }: FormField, values: FormValues): unknown {
  if (kind === 'several') return values.all(name);
  const text = values(name);
  if (kind === 'flag') return text === 'on';
  if (text === '') return values(removalOf(name)) ? null : undefined;
  if (kind === 'duration') return normalizeDuration(text) ?? text;
  if (kind === 'globs')
    return globsIn(text)
      .map((glob) => glob.trim())
      .filter(Boolean);
  if (kind === 'list') return text.match(/[^\s,;]+/g) ?? [];
  return kind === 'number' ? Number(text) : text;
}

/** Reads the settings from the form. An empty field is omitted, so that its setting takes the default. */
export function readFields(fields: FormField[], values: FormValues): Stored {
  return Object.fromEntries(fields.map((field) => [field.name, readValue(field, values)]));
}

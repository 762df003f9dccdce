import {
  type ChangeEvent,
  type ComponentProps,
  createContext,
  type KeyboardEvent,
  type ReactNode,
  use,
  useId,
  useState,
} from 'react';

/** The error messages of a form's controls, keyed by control name. */
export const FieldErrorsContext = createContext<Record<string, string>>({});

interface LabelProps {
  label: string;
  hint?: ReactNode;
  /** Rendered next to the control. */
  beside?: ReactNode;
}

interface ControlProps {
  id: string;
  'aria-describedby': string | undefined;
  'aria-invalid': boolean;
}

function Field({
  name = '',
  label,
  hint,
  beside,
  control,
}: LabelProps & { name: string | undefined; control(props: ControlProps): ReactNode }): ReactNode {
  const id = useId();
  const error = use(FieldErrorsContext)[name];
  const note = error ?? hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <div className="field-line">
        {control({ id, 'aria-describedby': note ? `${id}-note` : undefined, 'aria-invalid': Boolean(error) })}
        {beside}
      </div>
      {note && (
        <p id={`${id}-note`} className={error ? 'field-error' : undefined} role={error ? 'alert' : undefined}>
          {note}
        </p>
      )}
    </div>
  );
}

const NO_AUTOCORRECT_PROPS = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false };

export type TextFieldProps = LabelProps & ComponentProps<'input'>;

export function TextField({ label, hint, beside, ...input }: TextFieldProps): ReactNode {
  return (
    <Field
      {...{ label, hint, beside }}
      name={input.name}
      control={(props) => <input {...NO_AUTOCORRECT_PROPS} {...props} {...input} />}
    />
  );
}

export function TextArea({ label, hint, beside, ...area }: LabelProps & ComponentProps<'textarea'>): ReactNode {
  return (
    <Field
      {...{ label, hint, beside }}
      name={area.name}
      control={(props) => <textarea rows={3} {...NO_AUTOCORRECT_PROPS} {...props} {...area} />}
    />
  );
}

/**
 * A key handler for a text area that usually holds one pasted line. Enter submits a single line. With several lines,
 * Ctrl+Enter submits.
 */
export function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  const { value, form } = event.currentTarget;
  const shouldSubmit = event.ctrlKey || event.metaKey || !(event.shiftKey || value.trim().includes('\n'));
  if (event.key !== 'Enter' || !shouldSubmit || event.nativeEvent.isComposing) return;
  event.preventDefault();
  form?.requestSubmit();
}

export function SelectField({
  label,
  hint,
  options,
  ...select
}: LabelProps & ComponentProps<'select'> & { options: [value: string, text: string][] }): ReactNode {
  // Keep the selected option even if it disappears from `options`, as after a rename in another tab. Otherwise the
  // first option would be selected silently.
  const [selectedOption, setSelectedOption] = useState<[string, string]>();
  const isSelectionMissing =
    selectedOption &&
    (select.value ?? selectedOption[0]) === selectedOption[0] &&
    !options.some(([value]) => value === selectedOption[0]);
  const shownOptions = isSelectionMissing ? [...options, selectedOption] : options;
  function handleChange(event: ChangeEvent<HTMLSelectElement>): void {
    setSelectedOption(shownOptions.find(([value]) => value === event.target.value));
    select.onChange?.(event);
  }
  const optionElements = shownOptions.map(([value, text]) => (
    <option key={value} value={value}>
      {text}
    </option>
  ));
  return (
    <Field
      {...{ label, hint }}
      name={select.name}
      control={(props) => (
        <select {...props} {...select} onChange={handleChange}>
          {optionElements}
        </select>
      )}
    />
  );
}

export function Checkbox({ label, ...input }: { label: string } & ComponentProps<'input'>): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...input} />
      {label}
    </label>
  );
}

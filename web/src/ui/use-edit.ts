import { type FieldProblem, invalidFields } from '@towline/shared';
import { useState } from 'react';

type Fields = Record<string, unknown>;

interface Edit<T> {
  /**
   * The record as it was when the form opened. The form is filled from this snapshot, even if the record is refetched.
   */
  snapshot: T;
  /**
   * Returns the settings to save: `edited`, except that each field that still equals `initial` takes the currently
   * stored value. `explicitFields` count as edited even if they are unchanged, such as the address that a password was
   * typed for. Throws, once per conflict, if an edited field was also changed elsewhere.
   */
  merge<Settings extends object>(initial: Settings, edited: Settings, explicitFields?: string[]): Promise<Settings>;
}

function isJsonEqual(a: unknown, b: unknown): boolean {
  return JSON.stringify(a ?? null) === JSON.stringify(b ?? null);
}

function conflictProblem(field: string, storedValue: unknown): FieldProblem {
  const items = [storedValue ?? []].flat();
  const quoted = items.every((item) => typeof item === 'string') ? ` to “${items.join(', ')}”` : '';
  return {
    field,
    detail: `This setting was changed${quoted} after you opened the form. Save again to overwrite that change.`,
  };
}

/** Prevents a form that has been open for a while from overwriting changes that another tab or user has saved since. */
export function useEdit<T extends object | null>(record: T, readStored: () => Promise<object>): Edit<T> {
  const [snapshot] = useState(record);
  /** The stored values that the user has seen, either in the form or in a conflict message. */
  const [seenValues] = useState<Fields>({ ...record });

  async function merge<Settings extends object>(
    initial: Settings,
    edited: Settings,
    explicitFields: string[] = [],
  ): Promise<Settings> {
    const stored = (await readStored()) as Fields;
    const merged = { ...edited } as Fields;
    const conflicts: FieldProblem[] = [];
    for (const [field, value] of Object.entries(edited)) {
      if (isJsonEqual((snapshot as Fields)[field], stored[field])) continue;
      if (isJsonEqual(value, (initial as Fields)[field]) && !explicitFields.includes(field))
        merged[field] = stored[field];
      else if (!isJsonEqual(stored[field], value) && !isJsonEqual(stored[field], seenValues[field])) {
        conflicts.push(conflictProblem(field, stored[field]));
        seenValues[field] = stored[field];
      }
    }
    if (conflicts.length > 0) throw invalidFields(conflicts);
    return merged as Settings;
  }

  return { snapshot, merge };
}

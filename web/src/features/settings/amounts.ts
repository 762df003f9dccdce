/** Returns a number field's value multiplied by `unit`, or null if the field is empty. */
export function parseAmount(value: string, unit: number): number | null {
  return value === '' ? null : Math.round(Number(value) * unit);
}

export function amountToFieldValue(amount: number | null, unit: number): string {
  return amount === null ? '' : String(amount / unit);
}

export const MEGA = 1e6;
export const GIGA = 1e9;

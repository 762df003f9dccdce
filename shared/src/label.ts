import { z } from 'zod';

const MAX_LENGTH = 64;

const textSchema = z
  .string()
  .trim()
  .min(1, 'Enter a name.')
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'A name cannot contain control characters.');

/** The name of an object, by which other objects refer to it. */
export const labelSchema = textSchema.max(MAX_LENGTH);

/**
 * A reference to a connection or channel by name. A team's connection or channel can also be written as `TEAM/NAME`.
 */
export const referenceSchema = textSchema.max(2 * MAX_LENGTH + 1);

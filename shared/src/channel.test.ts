import { expect, test } from 'vitest';
import { z } from 'zod';
import { channelChangesSchema } from './channel.ts';
import { field } from './form-field.ts';

test.for([
  [{ port: 25, to: ['a@a.test'], url: 'checked later' }, true],
  [{ to: 'a@a.test, b@a.test' }, true],
  [{ port: null, username: null, password: null, secret: null, token: null }, true],
  [{ url: null }, false],
  [{ port: '25' }, false],
  [{ colour: 'red' }, false],
])('the change %j has the fields of a channel: %s', ([changes, isValid]) => {
  expect(channelChangesSchema.safeParse(changes).success).toBe(isValid);
});

test('a number setting gets a number field, whatever its range', () => {
  const schemas = [z.number().min(2), z.int().max(0).optional(), z.number().default(5), z.string().min(9)];
  expect(schemas.map((schema) => field(schema, { label: 'A' }).formField.kind)).toEqual([
    'number',
    'number',
    'number',
    undefined,
  ]);
});

import { expect, test } from 'vitest';
import { channelChangesSchema } from './channel.ts';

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

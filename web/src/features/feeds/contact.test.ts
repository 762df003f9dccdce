import { expect, test } from 'vitest';
import { splitContact } from './contact.ts';

test.for([
  ['Eva, eva@bank.example, +49 30 1234567.', ['mailto:eva@bank.example', 'tel:+49301234567']],
  ['+49 (0)30 123-4567', ['tel:+49301234567']],
  ['+1 (555) 010-0199 or +1 555 010 0188', ['tel:+15550100199', 'tel:+15550100188']],
  ['+49 30 1234567 (24/7)', ['tel:+49301234567']],
  ['+49 30 1234567 24/7', ['tel:+49301234567']],
  ['+44 20 7946 0000 / 0001', ['tel:+442079460000']],
  ['+44 20 7946 0000/0001', ['tel:+442079460000']],
  ['+49 6221/123456', []],
  ['Desk 4, UTC+1', []],
])('the contact %j has the links %j', ([contact, links]) => {
  const parts = splitContact(contact);
  expect(parts.flatMap(({ href }) => href ?? [])).toEqual(links);
  expect(parts.map(({ text }) => text).join('')).toBe(contact);
});

import { expect, test } from 'vitest';
import { describeAuditDetail } from './describe-audit.ts';

test.each([
  [
    'user',
    'admin: false to true, quotaBytes: null to 1000000',
    ['Admin: changed from no to yes', 'Storage quota: changed from none to 1 MB'],
  ],
  ['server', 'allowHosts: [] to ["a.lan","b.lan"]', ['Allowed private hosts: changed from none to “a.lan”, “b.lan”']],
  ['connection', 'host: "a" to "b", password', ['Host: changed from “a” to “b”', 'Password: changed']],
  ['feed', 'contact: "" to "Jo, up to 5: \\"desk\\""', ['Partner contact: changed from none to “Jo, up to 5: "desk"”']],
  ['feed', 'cron: "0 6 * * *" to "0 7 * * *"', ['Time: changed from 06:00 to 07:00']],
  ['user', 'Can no longer use "media".', ['Can no longer use "media".']],
  ['feed', 'holidays: [] to ["2027-01-01",20', ['holidays: [] to ["2027-01-01",20']],
  ['user', '', []],
])('a change of a %s with the detail %s is shown in words', (kind, detail, lines) => {
  expect(describeAuditDetail({ kind, action: 'changed', detail })).toEqual(lines);
});

test.each([
  ['connection', 'sftp bank.test 22 ann', ['Type: SFTP', 'Address: bank.test 22 ann']],
  ['channel', 'email ops@example.com', ['Type: E-mail', 'Address: ops@example.com']],
  ['schedule', 'bank', ['Source: bank']],
  ['token', 'laptop (full)', ['Name: laptop (full)']],
])('a new %s with the detail %s is shown with labels', (kind, detail, lines) => {
  expect(describeAuditDetail({ kind, action: 'added', detail })).toEqual(lines);
});

import { expect, test } from 'vitest';
import { readConfig } from './config.ts';

test('the defaults match the manual', () => {
  expect(readConfig({ TOWLINE_PORT: '' })).toMatchObject({
    TOWLINE_HOST: '127.0.0.1',
    TOWLINE_PORT: 8420,
    TOWLINE_ALLOW_HOSTS: [],
    TOWLINE_RETRY_DELAYS: [2000, 10_000, 60_000, 300_000, 900_000, 3_600_000],
    TOWLINE_STALL_TIMEOUT: 60_000,
    TOWLINE_WORKER_LEASE: 30_000,
    TOWLINE_MAX_BACKGROUND: 16,
    TOWLINE_MAX_PER_SITE: 4,
    TOWLINE_MAX_IMMEDIATE: 32,
  });
});

test.for([
  ['TOWLINE_PORT', '80a', 'an integer'],
  ['TOWLINE_HOST', '0.0.0.0:8420', 'without a port'],
  ['TOWLINE_MAX_PER_SITE', '0', 'from 1'],
  ['TOWLINE_STALL_TIMEOUT', '60', 'such as 30s'],
  ['TOWLINE_RETRY_DELAYS', '1s,,2s', 'such as 30s'],
  ['TOWLINE_REDIS_URL', 'localhost:6379', 'redis://'],
  ['TOWLINE_ALLOW_HOSTS', 'nas.lan, 10.0.0.0/', 'CIDR'],
  ['TOWLINE_BASE_PATH', 'https://example.com/x', 'such as /towline'],
  ['TOWLINE_TRUST_PROXY', 'true', 'CIDR'],
  ['TOWLINE_DATABASE_URL', 'mysql://db/towline', 'postgres://'],
  ['TOWLINE_DATABASE_URL', 'postgres://ann:pass#word@db/towline', 'percent-encoded'],
  ['TOWLINE_ROLE', 'worker', 'SQLite supports only one node'],
  ['HTTPS_PROXY', 'ftp://proxy', 'socks5://'],
])('%s=%s is rejected with a message that names the expected format', ([name, value, expected]) => {
  expect(() => readConfig({ [name]: value })).toThrow(new RegExp(`^${name} is invalid.*${expected}`));
});

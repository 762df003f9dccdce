import { expect, test } from 'vitest';
import { startInProcess } from '../support/towline.ts';

const url = 'http://127.0.0.1:9/a.bin';

test('invalid input returns a problem document that names the cause, and nothing is stored', async () => {
  const { ann } = await startInProcess();
  const cases = [
    [{}, /url: This is required/],
    [{ url: 'gopher://example.com/a' }, /begin with http/],
    [{ url: `${url}?${'x'.repeat(20_000)}` }, /limit of 16,384/],
    [{ url, folder: 'a/../../b' }, /folder: "\.\." cannot be used/],
    [{ url, folder: '/etc' }, /Enter a relative path/],
    [{ url, name: 'a/b' }, /name: .*cannot contain "\/"/],
    [{ url, checksum: 'f'.repeat(63) }, /63 hex digits/],
    [{ url, cheksum: 'f'.repeat(64) }, /cheksum/],
    [{ url, headers: { a: 'b\r\nc: d' } }, /line breaks/],
    [{ url, headers: { 'a b': 'c' } }, /header name/],
    [{ url, startAt: 'tonight' }, /Enter a time such as/],
    ['{"url": "http://me:hunter2@', /^The request body is not valid JSON\.$/],
  ];
  for (const [body, detail] of cases) {
    const response = await ann.fetch('/transfers', {
      method: 'POST',
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    expect(response.headers.get('content-type')).toMatch('application/problem+json');
    expect(await response.json()).toMatchObject({
      status: 400,
      code: 'invalid_input',
      detail: expect.stringMatching(detail),
    });
  }
  await expect(ann.queue(url, { name: 'x'.repeat(300_000) })).rejects.toMatchObject({
    code: 'too_large',
    message: expect.stringContaining('256 KiB'),
  });
  for (const query of ['status=finished', 'limit=0', 'limit=1001', 'cursor=x'])
    expect((await ann.fetch(`/transfers?${query}`)).status).toBe(400);
  expect(await ann.count()).toBe(0);
});

test('the OpenAPI document lists exactly the routes that the server handles', async () => {
  const { ann } = await startInProcess();
  const { openapi, paths } = await ann.call('openApi');
  const [documented, answered] = [[], []];
  for (const [path, operations] of Object.entries(paths)) {
    for (const method of ['get', 'post', 'put', 'patch', 'delete']) {
      // A fixed path is also matched by a route that has `{id}` in its place.
      const matching = Object.keys(paths).filter((other) =>
        new RegExp(`^${other.replace('{id}', '[^/]+')}$`).test(path),
      );
      if (matching.some((other) => paths[other][method])) documented.push(`${method} ${path}`);
      if (operations[method]?.operationId === 'logout') {
        answered.push(`${method} ${path}`);
        continue;
      }
      const response = await ann.fetch(path.replace('{id}', 'none'), { method: method.toUpperCase() });
      expect(response.status).toBeLessThan(500);
      if (!(await response.text()).includes('Unknown API route')) answered.push(`${method} ${path}`);
    }
  }
  expect([openapi, answered]).toEqual(['3.1.0', documented]);
  expect(paths['/transfers'].post.requestBody.content['application/json'].schema).toMatchObject({
    required: ['url'],
    properties: { url: { type: 'string', maxLength: 16_384 } },
  });
  expect(paths['/transfers/batch'].post.requestBody.content['application/json'].schema.properties.transfers.type).toBe(
    'array',
  );
});

test('a modifying request with an unknown query parameter is refused', async () => {
  const { ann } = await startInProcess();
  ann.write('a', '');
  const answers = [
    await ann.fetch('/files?path=a&locaton=media', { method: 'DELETE' }),
    await ann.fetch('/transfers?destination=bank', { method: 'POST', body: '{"url":"http://127.0.0.1:9/a"}' }),
  ];
  expect([answers.map(({ status }) => status), ann.files(), await ann.count()]).toEqual([[400, 400], ['a'], 0]);
});

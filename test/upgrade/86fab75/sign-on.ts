/** Signs in through the test provider as a browser would, and resolves to the session's user. */
export async function signOn(server, subject) {
  const cookies = new Map();
  async function visit(url, { headers, ...request } = {}) {
    const cookie = [...cookies.values()].join('; ');
    const reply = await fetch(url, { redirect: 'manual', headers: { cookie, ...headers }, ...request });
    for (const [pair] of reply.headers.getSetCookie().map((header) => header.split(';')))
      cookies.set(pair.split('=')[0], pair);
    if (!reply.headers.has('location')) return reply;
    await reply.body?.cancel();
    return visit(new URL(reply.headers.get('location'), url));
  }

  const begun = await visit(`${server.url}api/sso`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', origin: new URL(server.url).origin },
    body: JSON.stringify({ page: server.url }),
  });
  const form = await visit((await begun.json()).url);
  await visit(form.url, { method: 'POST', body: new URLSearchParams({ subject }) });
  return (await (await visit(`${server.url}api/session`)).json()).user;
}

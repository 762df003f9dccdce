import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';
import { onEnd } from './scope.ts';
import { startSite } from './site.ts';

/** Starts a webhook receiver that records POST requests. It answers 503 while `isDown` is set. */
export async function startHook() {
  const hook = { posts: [], isDown: false, url: '' };
  const site = await startSite(async (visit) => {
    const body = await text(visit.request);
    if (!hook.isDown) hook.posts.push({ headers: visit.headers, body });
    visit.reply(hook.isDown ? 503 : 200);
  });
  const messages = (type) =>
    hook.posts.map(({ body }) => JSON.parse(body)).filter((message) => !type || message.type === type);
  return Object.assign(hook, { url: `${site.url}/hook/s3cret-path`, messages });
}

/**
 * Starts a real SMTP server. It offers STARTTLS if it has a certificate, and accepts a password with or without TLS.
 */
export async function startMailServer(certificate = null) {
  const inbox = { mails: [], encrypted: [], logins: [], port: 0 };
  const server = new SMTPServer({
    ...(certificate ?? { disabledCommands: ['STARTTLS'] }),
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth({ username, password }, { secure }, done) {
      inbox.logins.push({ username, password, secure });
      done(null, { user: username });
    },
    async onData(stream, { secure }, done) {
      inbox.encrypted.push(secure);
      inbox.mails.push(await PostalMime.parse(await text(stream)));
      done();
    },
  }).on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onEnd(() => new Promise((closed) => server.close(closed)));
  inbox.port = server.server.address().port;
  return Object.assign(inbox, {
    channel: { type: 'email', host: '127.0.0.1', port: inbox.port, from: 'towline@example.com', to: 'ops@example.com' },
  });
}

import { invalidField, Problem, type Session, type sessionEndpoints, type User } from '@towline/shared';
import { parse as parseCookies, serialize as serializeCookie } from 'cookie';
import type { Request, Response } from 'express';
import { FLOW_TTL_MS, type SignOnProvider, SSO_SESSION_MS } from '../../../accounts/sign-on-flow.ts';
import type { Author } from '../../../db/audit.ts';
import { DAY, SECOND } from '../../../lib/clock.ts';
import { anonymousAuthor, refuseOtherSites, SESSION_COOKIE } from '../../identify.ts';
import { checkPasswordsAreOn, passwordLimits } from '../../password-limits.ts';
import type { Services } from '../../services.ts';
import { openApiDocument } from '../openapi.ts';
import { type RoutesFor, SENT } from '../route.ts';

/** Each sign-on flow has its own cookie, so that two tabs can sign in at the same time. */
function flowCookie(state: unknown): string {
  return `towline_sso_${String(state).replace(/\W/g, '').slice(0, 12)}`;
}

export function sessionRoutes(services: Services): RoutesFor<typeof sessionEndpoints> {
  const { users, credentials, firstAdmin, failures, defaults, sso, allowsPasswords, clock } = services;
  const { nextcloudStore, nextcloudApp } = services;

  async function signInMethods(): Promise<Session['signInBy']> {
    return { password: allowsPasswords, sso: sso !== null, nextcloud: (await nextcloudStore.settings()) !== null };
  }

  async function sessionOf(user: User): Promise<Session> {
    const { id, name, admin, teams } = user;
    const accountDetails = { account: await users.signInMethodsOf(user), defaultLocation: await defaults.of(user) };
    return {
      user: { id, name, admin, teams },
      setupNeeded: false,
      signInBy: await signInMethods(),
      ...accountDetails,
      counts: await users.countVisibleTo(user),
    };
  }

  async function setCookie(
    author: Author,
    user: User,
    request: Request,
    response: Response,
    origin: string | null,
  ): Promise<void> {
    const { secret } = await credentials.issue({ ...author, name: user.name }, 'session', user, {
      label: request.headers['user-agent']?.slice(0, 300) ?? '',
      origin,
      ...(author.via === 'sso' && { ttlMs: SSO_SESSION_MS }),
    });
    const secure = origin ? origin.startsWith('https:') : request.secure;
    // Without a Path attribute, the browser sends the cookie only to this API, whatever prefix a proxy adds. For that
    // to work, every route that sets the cookie must be directly below /api.
    const options = { httpOnly: true, sameSite: 'strict', secure, maxAge: (400 * DAY) / SECOND } as const;
    response.append('set-cookie', serializeCookie(SESSION_COOKIE, secret, options));
  }

  async function signIn(
    request: Request,
    response: Response,
    findUser: (author: Author) => Promise<User>,
  ): Promise<Session> {
    refuseOtherSites(request);
    const author = anonymousAuthor(request, clock.now());
    const user = await findUser(author);
    await setCookie(
      author,
      user,
      request,
      response,
      request.headers.origin?.startsWith('http') ? request.headers.origin : null,
    );
    return sessionOf(user);
  }

  function requireSso(): SignOnProvider {
    if (!sso) throw new Problem('not_found', 'Single sign-on is not set up on this server.');
    return sso;
  }

  async function finishSignOn(provider: SignOnProvider, request: Request, response: Response): Promise<typeof SENT> {
    const [author, name] = [anonymousAuthor(request, clock.now(), 'sso'), flowCookie(request.query.state)];
    const sealed = parseCookies(request.headers.cookie ?? '')[name];
    const query = request.originalUrl.replace(/^[^?]*/, '');
    const { user, outcome, flow, nextUrl } = await provider.finish(author, sealed, query);
    if (user && flow) await setCookie(author, user, request, response, new URL(flow.redirectUri).origin);
    if (!nextUrl) response.append('set-cookie', serializeCookie(name, '', { maxAge: 0 }));
    response.redirect(303, nextUrl ?? `../${outcome ? `?sso=${outcome}` : ''}${flow?.hash ?? ''}`);
    return SENT;
  }

  return {
    session: async ({ caller }) =>
      caller
        ? sessionOf(caller.user)
        : { user: null, setupNeeded: allowsPasswords && !(await users.any()), signInBy: await signInMethods() },
    login: {
      before: [checkPasswordsAreOn(services), ...passwordLimits({ failures, users }, (request) => request.body?.name)],
      handle: ({ body, request, response }) =>
        signIn(request, response, async (author) => {
          const user = await users.authenticate(author, body.name, body.password);
          await sso?.checkMayUsePassword(author, user);
          return user;
        }),
    },
    loginByLink: ({ body, request, response }) => signIn(request, response, () => credentials.redeem(body.token)),
    async beginSso({ body, caller, request, response }) {
      refuseOtherSites(request);
      const page = new URL(body.page);
      if (page.origin !== request.headers.origin)
        throw invalidField('page', 'This address must have the same origin as the page that sends the request.');
      if (body.link && caller?.user.via !== 'browser')
        throw new Problem('unauthorized', 'Sign in with a browser first.');
      const provider = body.provider === 'nextcloud' ? nextcloudApp : requireSso();
      const { url, state, sealed } = await provider.begin(
        anonymousAuthor(request, clock.now(), 'sso'),
        page,
        body.link ? caller : null,
      );
      // SameSite must be Lax, because the redirect back comes from another site.
      const options = {
        httpOnly: true,
        sameSite: 'lax',
        secure: page.protocol === 'https:',
        maxAge: FLOW_TTL_MS / SECOND,
      } as const;
      response.append('set-cookie', serializeCookie(flowCookie(state), sealed, options));
      return { url };
    },
    finishSso: ({ request, response }) => finishSignOn(requireSso(), request, response),
    finishNextcloudSso: ({ request, response }) => finishSignOn(nextcloudApp, request, response),
    openApi: async () => openApiDocument(),
    setup: {
      before: [checkPasswordsAreOn(services)],
      handle: ({ body, request, response }) => signIn(request, response, (author) => firstAdmin.create(author, body)),
    },
    async logout({ caller, response }) {
      await credentials.revoke(caller.user, caller.credentialId);
      response.append('set-cookie', serializeCookie(SESSION_COOKIE, '', { maxAge: 0 }));
    },
  };
}

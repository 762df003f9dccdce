import { promisify } from 'node:util';
import {
  type Endpoint,
  type EndpointName,
  endpoints,
  invalidFields,
  limits,
  Problem,
  parseInput,
} from '@towline/shared';
import express, { type Request, type RequestHandler, type Response, Router } from 'express';
import { can, SERVER } from '../../accounts/can.ts';
import type { Caller } from '../../accounts/credentials.ts';
import { bearerToken, identify } from '../identify.ts';
import { checkBodyInScope, checkMayCall, NEXTCLOUD_ENDPOINTS } from '../limited-tokens.ts';
import type { Services } from '../services.ts';
import { allowNextcloudOrigin } from './nextcloud-cors.ts';
import { RequestThrottle } from './request-throttle.ts';
import { type Routes, SENT } from './route.ts';
import { accountRoutes } from './routes/account.ts';
import { adminRoutes } from './routes/admin.ts';
import { alertRoutes } from './routes/alerts.ts';
import { connectionRoutes } from './routes/connections.ts';
import { feedRoutes } from './routes/feeds.ts';
import { fileRoutes } from './routes/files.ts';
import { groupRoutes } from './routes/groups.ts';
import { loginRoutes } from './routes/logins.ts';
import { nextcloudRoutes } from './routes/nextcloud.ts';
import { scheduleRoutes } from './routes/schedules.ts';
import { sessionRoutes } from './routes/session.ts';
import { teamRoutes } from './routes/teams.ts';
import { transferRoutes } from './routes/transfers.ts';
import { trashRoutes } from './routes/trash.ts';

type AnyHandler = (call: object) => Promise<unknown>;

interface AnyRoute {
  before?: RequestHandler[];
  parseBody?(text: string): Promise<unknown>;
  handle: AnyHandler;
}

function authorize(services: Services, name: EndpointName | null): RequestHandler {
  const access = name && (endpoints[name] as Endpoint).access;
  return async (request, response, next) => {
    if (access === 'anonymous') return next();
    const caller = await identify(services.credentials, request);
    if (!caller && access !== 'public')
      throw new Problem('unauthorized', 'Sign in, or send a valid API token as "Authorization: Bearer TOKEN".');
    if (access === 'admin' && !(caller && can(caller.user, 'manage', SERVER)))
      throw new Problem('forbidden', 'Only an admin can do this.');
    if (caller && name) checkMayCall(caller, name);
    response.locals.caller = caller;
    next();
  };
}

/**
 * Requires the JSON content type or a token, because a form on another site can send neither. With a token any type is
 * accepted, so that `curl -d` works.
 */
function readJson({ maxBodyBytes = limits.bodyBytes }: Endpoint, as: 'json' | 'text'): RequestHandler {
  const parse = express[as]({ limit: maxBodyBytes, type: () => true });
  return (request, response, next) => {
    const isOtherType = request.headers['content-type'] !== undefined && request.is('json') === false;
    const isUntyped = request.headers['content-type'] === undefined && !response.locals.caller;
    if ((isOtherType || isUntyped) && bearerToken(request) === undefined)
      throw new Problem('invalid_input', 'Send the body as application/json.');
    parse(request, response, next);
  };
}

/** A large body is read only here, once the request has its slot, so that waiting requests use no memory. */
async function bodyOf(endpoint: Endpoint, route: AnyRoute, request: Request, response: Response): Promise<unknown> {
  if (!route.parseBody) return endpoint.body && parseInput(endpoint.body, request.body ?? {});
  await promisify(readJson(endpoint, 'text'))(request, response);
  return route.parseBody(request.body ?? '');
}

/**
 * Rejects unknown query parameters except on GET. A change must not proceed while a misspelled or misplaced parameter
 * is ignored.
 */
function checkQueryIsKnown({ method, query }: Endpoint, request: Request): void {
  const unknown = Object.keys(request.query).find((name) => !Object.hasOwn(query?.shape ?? {}, name));
  if (method !== 'GET' && unknown !== undefined)
    throw invalidFields([{ field: unknown.slice(0, 100), detail: 'Unknown query parameter.' }]);
}

async function handleRequest(
  services: Services,
  name: EndpointName,
  route: AnyRoute,
  request: Request,
  response: Response,
): Promise<void> {
  const endpoint: Endpoint = endpoints[name];
  const caller = response.locals.caller as Caller | null;
  checkQueryIsKnown(endpoint, request);
  const query = endpoint.query && parseInput(endpoint.query, request.query);
  const body = await bodyOf(endpoint, route, request, response);
  if (caller) await checkBodyInScope(caller, name, body, services);
  const reply = await route.handle({
    ...request.params,
    query,
    body,
    caller,
    user: caller?.user,
    request,
    response,
  });
  if (reply === SENT) return;
  if (endpoint.response) response.status(endpoint.status ?? 200).json(reply);
  else response.status(204).end();
}

/** Creates the routes below /api: exactly one for each endpoint that `shared` declares. */
export function createRouter(services: Services): Router {
  const routes: Routes = {
    ...sessionRoutes(services),
    ...transferRoutes(services),
    ...groupRoutes(services),
    ...fileRoutes(services),
    ...trashRoutes(services),
    ...accountRoutes(services),
    ...adminRoutes(services),
    ...nextcloudRoutes(services),
    ...teamRoutes(services),
    ...connectionRoutes(services),
    ...loginRoutes(services),
    ...scheduleRoutes(services),
    ...feedRoutes(services),
    ...alertRoutes(services),
  };
  const throttle = new RequestThrottle();
  const router = Router();
  router.use((_request, response, next) => {
    response.set('cache-control', 'no-store');
    next();
  });

  const nextcloudPaths = NEXTCLOUD_ENDPOINTS.map((name) => endpoints[name].path);
  router.all(nextcloudPaths, allowNextcloudOrigin(services));

  for (const [name, endpoint] of Object.entries<Endpoint>(endpoints)) {
    const definition = routes[name as EndpointName] as AnyHandler | AnyRoute;
    const route = typeof definition === 'function' ? { handle: definition } : definition;
    const method = endpoint.method.toLowerCase() as Lowercase<Endpoint['method']>;
    const bodyParsers = endpoint.body && !route.parseBody ? [readJson(endpoint, 'json')] : [];
    const middleware = [authorize(services, name as EndpointName), ...bodyParsers, ...(route.before ?? [])];
    router[method](endpoint.path, ...middleware, (request, response) =>
      throttle.run(response.locals.caller?.user.id, name as EndpointName, request, () =>
        handleRequest(services, name as EndpointName, route, request, response),
      ),
    );
  }

  router.use(authorize(services, null), () => {
    throw new Problem('not_found', 'Unknown API route.');
  });
  return router;
}

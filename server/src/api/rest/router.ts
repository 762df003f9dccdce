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
import { can, SERVER } from '../../access/can.ts';
import type { Caller } from '../../access/credentials.ts';
import { bearerToken, identify } from '../identify.ts';
import { checkMayAsk, checkMayCall } from '../limited-tokens.ts';
import type { Services } from '../services.ts';
import { RequestTurns } from './request-turns.ts';
import { type Routes, SENT } from './route.ts';
import { accountRoutes } from './routes/account.ts';
import { adminRoutes } from './routes/admin.ts';
import { alertRoutes } from './routes/alerts.ts';
import { connectionRoutes } from './routes/connections.ts';
import { feedRoutes } from './routes/feeds.ts';
import { fileRoutes } from './routes/files.ts';
import { groupRoutes } from './routes/groups.ts';
import { loginRoutes } from './routes/logins.ts';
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

function admit(services: Services, name: EndpointName | null): RequestHandler {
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

/** Another site's form cannot send the JSON type, or a token. With a token the type may be left out, as `curl -d` does. */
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

/** A large body is read only now, in the request's turn, so that those that wait hold no memory. */
async function bodyOf(endpoint: Endpoint, route: AnyRoute, request: Request, response: Response): Promise<unknown> {
  if (!route.parseBody) return endpoint.body && parseInput(endpoint.body, request.body ?? {});
  await promisify(readJson(endpoint, 'text'))(request, response);
  return route.parseBody(request.body ?? '');
}

/** A change must not go ahead with a misspelt or misplaced parameter ignored. */
function checkQueryIsKnown({ method, query }: Endpoint, request: Request): void {
  const unknown = Object.keys(request.query).find((name) => !Object.hasOwn(query?.shape ?? {}, name));
  if (method !== 'GET' && unknown !== undefined)
    throw invalidFields([{ field: unknown.slice(0, 100), detail: 'This route has no such query parameter.' }]);
}

async function answer(
  { defaults }: Services,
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
  if (caller) await checkMayAsk(caller, name, body, defaults);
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

/** The routes below /api: one for each endpoint that `shared` declares, and no other. */
export function createRouter(services: Services): Router {
  const routes: Routes = {
    ...sessionRoutes(services),
    ...transferRoutes(services),
    ...groupRoutes(services),
    ...fileRoutes(services),
    ...trashRoutes(services),
    ...accountRoutes(services),
    ...adminRoutes(services),
    ...teamRoutes(services),
    ...connectionRoutes(services),
    ...loginRoutes(services),
    ...scheduleRoutes(services),
    ...feedRoutes(services),
    ...alertRoutes(services),
  };
  const turns = new RequestTurns();
  const router = Router();
  router.use((_request, response, next) => {
    response.set('cache-control', 'no-store');
    next();
  });

  for (const [name, endpoint] of Object.entries<Endpoint>(endpoints)) {
    const given = routes[name as EndpointName] as AnyHandler | AnyRoute;
    const route = typeof given === 'function' ? { handle: given } : given;
    const method = endpoint.method.toLowerCase() as Lowercase<Endpoint['method']>;
    const reading = endpoint.body && !route.parseBody ? [readJson(endpoint, 'json')] : [];
    const steps = [admit(services, name as EndpointName), ...reading, ...(route.before ?? [])];
    router[method](endpoint.path, ...steps, (request, response) =>
      turns.run(response.locals.caller?.user.id, name as EndpointName, request, () =>
        answer(services, name as EndpointName, route, request, response),
      ),
    );
  }

  router.use(admit(services, null), () => {
    throw new Problem('not_found', 'The API has no such route.');
  });
  return router;
}

import { type Endpoint, endpoints, problemSchema } from '@towline/shared';
import { z } from 'zod';
import { version } from '../../../../package.json';

const PARAMETER = /:(\w+)/g;

function jsonSchema(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}

function parametersOf({ path, query }: Endpoint): object[] {
  const { properties = {}, required = [] } = query ? jsonSchema(query, 'input') : {};
  return [
    ...[...path.matchAll(PARAMETER)].map(([, name]) => ({
      name,
      in: 'path',
      required: true,
      schema: { type: 'string' },
    })),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: 'query',
      required: required.includes(name),
      schema,
    })),
  ];
}

function successOf({ response, produces, status = 200 }: Endpoint): object {
  if (response)
    return {
      [status]: {
        description: 'Success.',
        content: { 'application/json': { schema: jsonSchema(response, 'output') } },
      },
    };
  if (status === 303) return { 303: { description: 'A redirect.' } };
  return produces
    ? { 200: { description: 'Success.', content: { [produces]: {} } } }
    : { 204: { description: 'Success.' } };
}

function operationOf(operationId: string, endpoint: Endpoint): object {
  const { summary, access, body, consumes } = endpoint;
  return {
    operationId,
    summary,
    ...((access === 'public' || access === 'anonymous') && { security: [] }),
    ...(access === 'admin' && { description: 'For admins only.' }),
    parameters: parametersOf(endpoint),
    ...(body && {
      requestBody: {
        required: !body.safeParse({}).success,
        content: { 'application/json': { schema: jsonSchema(body, 'input') } },
      },
    }),
    ...(consumes && { requestBody: { required: true, content: { [consumes]: {} } } }),
    responses: { ...successOf(endpoint), default: { $ref: '#/components/responses/problem' } },
  };
}

/** Returns the API description as OpenAPI 3.1, generated from the same schemas that parse the requests. */
export function openApiDocument(): { openapi: string; [member: string]: unknown } {
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, endpoint] of Object.entries<Endpoint>(endpoints)) {
    const path = endpoint.path.replace(PARAMETER, '{$1}');
    paths[path] = { ...paths[path], [endpoint.method.toLowerCase()]: operationOf(name, endpoint) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Towline', version },
    servers: [{ url: '.' }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: {
        problem: {
          description: 'An error.',
          content: { 'application/problem+json': { schema: jsonSchema(problemSchema, 'output') } },
        },
      },
    },
  };
}

import { z } from 'zod';
import { loginSchema, sessionSchema, setupSchema } from '../account.ts';
import type { Endpoint } from './endpoint.ts';

export const sessionEndpoints = {
  session: {
    method: 'GET',
    path: '/session',
    summary: 'Get the signed-in user, if any.',
    access: 'public',
    response: sessionSchema,
  },
  login: {
    method: 'POST',
    path: '/session',
    summary: 'Sign in and get a cookie.',
    access: 'public',
    body: loginSchema,
    response: sessionSchema,
  },
  loginByLink: {
    method: 'POST',
    path: '/sign-in-link',
    summary: 'Sign in with the token from a link that `towline user sign-in` printed.',
    access: 'public',
    body: z.strictObject({ token: z.string().max(128) }),
    response: sessionSchema,
  },
  beginSso: {
    method: 'POST',
    path: '/sso',
    summary:
      'Start a single sign-on. Send the browser to the returned `url`. With `link`, your account is linked to the provider.',
    access: 'public',
    body: z.strictObject({
      page: z
        .url({ protocol: /^https?$/ })
        .max(32_768)
        .describe('The address of the page that the browser returns to.'),
      link: z.boolean().default(false),
      provider: z.enum(['oidc', 'nextcloud']).default('oidc'),
    }),
    response: z.object({ url: z.string() }),
  },
  finishSso: {
    method: 'GET',
    path: '/sso',
    summary: 'The callback for the single sign-on provider. Redirects to the page.',
    access: 'anonymous',
    status: 303,
  },
  finishNextcloudSso: {
    method: 'GET',
    path: '/nextcloud-sso',
    summary: "The callback for the sign-in with Nextcloud. Redirects to the page, or to Nextcloud's consent screen.",
    access: 'anonymous',
    status: 303,
  },
  logout: { method: 'DELETE', path: '/session', summary: 'Sign out.' },
  openApi: {
    method: 'GET',
    path: '/openapi.json',
    summary: 'Get the OpenAPI document for this API.',
    response: z.looseObject({ openapi: z.string() }),
  },
  setup: {
    method: 'POST',
    path: '/setup',
    summary: 'Create the first admin account with the token that the server printed.',
    access: 'public',
    body: setupSchema,
    response: sessionSchema,
    status: 201,
  },
} as const satisfies Record<string, Endpoint>;

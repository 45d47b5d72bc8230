import { Hono } from 'hono';
import { ApiError } from '../shared/api/status.ts';
import { authenticate } from './access/authenticate.ts';
import type { AppEnv } from './env.ts';
import { auditLog } from './http/audit.ts';
import { operation } from './http/operation.ts';
import { failure, json } from './http/response.ts';

export const app = new Hono<AppEnv>();

app.use(auditLog);
app.get(
  '/healthz',
  operation({ summary: 'Tell that the Worker is up', needs: 'nothing', response: { description: 'It is up' } }),
  () => json({ status: 'ok' }),
);

// Every route below needs a token.
app.use(authenticate);

app.notFound(() => {
  throw new ApiError(404, 'NotFound', 'the server could not find the requested resource');
});
app.onError((error) => {
  if (error instanceof ApiError) return failure(error.status);
  return failure(new ApiError(500, 'InternalError', 'the Worker failed on this request; its log has the cause').status);
});

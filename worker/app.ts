import { Hono } from 'hono';
import { DOCUMENTS_PATH } from '../shared/apiserver/meta/document-kinds.ts';
import { ApiError, noSuchRoute } from '../shared/apiserver/meta/status.ts';
import { PROTOCOL, PROTOCOL_HEADER } from '../shared/protocol/version.ts';
import { documentRoutes } from './documents/routes.ts';
import { auditLog } from './http/audit.ts';
import { authenticate } from './http/authenticate.ts';
import type { AppEnv } from './http/context.ts';
import { leaseMemory } from './http/memory.ts';
import { describeRoutes } from './http/openapi.ts';
import { operation } from './http/operation.ts';
import { unexpectedFailure } from './http/platform-failure.ts';
import { discardRefusedBody } from './http/request.ts';
import { failure, json } from './http/response.ts';
import { discoveryRoutes } from './kubernetes/discovery-routes.ts';
import { resourceRoutes } from './kubernetes/resource-routes.ts';
import { accessRoutes } from './routes/access.ts';
import { driftRoutes } from './routes/drift.ts';
import { exportRoutes } from './routes/export.ts';
import { nodeLoadRoutes } from './routes/node-load.ts';
import { planRoutes } from './routes/plan.ts';
import { prehashRoutes } from './routes/prehash.ts';
import { readRoutes } from './routes/read.ts';
import { serverRoutes } from './routes/server.ts';
import { statusRoutes } from './routes/status.ts';
import { syncRoutes } from './routes/sync.ts';
import { webhookRoutes } from './routes/webhooks.ts';
import { pageFiles } from './ui/files.ts';
import { viewRoutes } from './ui/views.ts';

export const app = new Hono<AppEnv>({ strict: false });

app.use(async (c, next) => {
  await next();
  c.res.headers.set(PROTOCOL_HEADER, String(PROTOCOL));
});
app.use(discardRefusedBody, auditLog);
app.get(
  '/healthz',
  operation({ summary: 'Tell that the Worker is up', needs: 'nothing', response: { description: 'It is up' } }),
  () => json({ status: 'ok' }),
);
app.route('/ui', pageFiles);

// Every route below needs a token.
app.use(authenticate, leaseMemory);

app.get(
  '/openapi.json',
  operation({ summary: 'Describe these routes', needs: 'token', response: { description: 'This document' } }),
  () => json(describeRoutes(app.routes)),
);
app.route('/', accessRoutes);
app.route(DOCUMENTS_PATH, documentRoutes);
const ownRoutes = [
  statusRoutes,
  syncRoutes,
  prehashRoutes,
  serverRoutes,
  nodeLoadRoutes,
  readRoutes,
  planRoutes,
  webhookRoutes,
  driftRoutes,
  exportRoutes,
];
for (const routes of [...ownRoutes, viewRoutes, discoveryRoutes, resourceRoutes])
  app.route('/clusters/:cluster', routes);

app.notFound(() => {
  throw noSuchRoute();
});
app.onError((error) => failure((error instanceof ApiError ? error : unexpectedFailure(error)).status));

import { Hono, type Next } from 'hono';
import { read } from '../../shared/apiserver/api/read.ts';
import { scaleOf } from '../../shared/apiserver/api/scale.ts';
import { ApiError, notFound } from '../../shared/apiserver/meta/status.ts';
import type { AppContext, AppEnv } from '../http/context.ts';
import { addWarnings, json } from '../http/response.ts';
import { deletesCollections } from './discovery.ts';
import { list } from './list.ts';
import { openCluster } from './open-cluster.ts';
import { flag } from './options.ts';
import { presentation, wantsTable } from './presentation.ts';
import { refTo, type RequestInfo, requestInfoOf } from './request-info.ts';
import { watch } from './watch.ts';
import { create, patch, remove, removeCollection, replace } from './write.ts';

type Handler = (c: AppContext, info: RequestInfo) => Promise<Response>;

export const resourceRoutes = new Hono<AppEnv>();

for (const path of ['/api/:version/:resource{.+}', '/apis/:group/:version/:resource{.+}']) {
  resourceRoutes.all(path, sendWarnings, async (c) => {
    const { cluster, store } = openCluster(c);
    const info = await requestInfoOf(c, cluster, store);
    c.set('warnings', info.warnings);
    const handler = handlerFor(c, info);
    if (!handler)
      throw new ApiError(405, 'MethodNotAllowed', 'the server does not allow this method on the requested resource');
    return handler(c, info);
  });
}

/** Warnings go with a refusal as well as with an answer. */
async function sendWarnings(c: AppContext, next: Next): Promise<void> {
  await next();
  addWarnings(c.res.headers, c.get('warnings') ?? []);
}

function handlerFor(c: AppContext, { type, namespace, name, subresource }: RequestInfo): Handler | undefined {
  const { method } = c.req;
  if (name) {
    const handlers: Record<string, Handler | undefined> = {
      GET: get,
      PUT: replace,
      PATCH: patch,
      DELETE: subresource ? undefined : remove,
    };
    return handlers[method];
  }
  if (method === 'GET') return flag(c, 'watch') ? watch : list;
  if (type.namespaced && !namespace) return undefined;
  if (method === 'DELETE' && deletesCollections(type)) return removeCollection;
  return method === 'POST' ? create : undefined;
}

async function get(c: AppContext, info: RequestInfo): Promise<Response> {
  const { cluster, store, type, name, subresource } = info;
  c.var.caller.require('read', cluster, refTo(info));
  const stored = await store.get(refTo(info));
  if (!stored) throw notFound(type, name);
  if (subresource === 'scale') return json(scaleOf(type, read(type, stored)));
  return json(wantsTable(c) ? presentation(c, info).alone(stored) : read(type, stored));
}

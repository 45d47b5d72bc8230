import * as v from 'valibot';
import { Hono } from 'hono';
import { SECRET } from '../../shared/apiserver/meta/object-ref.ts';
import type { PrehashKeys } from '../../shared/protocol/prehash.ts';
import type { AppEnv } from '../http/context.ts';
import { operation } from '../http/operation.ts';
import { clusterOf, validated } from '../http/request.ts';
import { json } from '../http/response.ts';
import { prehashKey } from '../store/digests.ts';
import { readBatch } from './batch.ts';

const KeysRequest = v.strictObject({ secrets: v.array(v.object({ namespace: v.string(), name: v.string() })) });

export const prehashRoutes = new Hono<AppEnv>();

for (const [route, needs] of [
  ['/sync', 'sync'],
  ['/digest', 'secrets'],
] as const) {
  prehashRoutes.post(
    `${route}/keys`,
    operation({
      summary: `Give the keys with which a client hides the values of Secrets before it sends them to ${route}`,
      needs,
      body: { description: 'The Secrets, which need not exist', schema: KeysRequest },
      response: {
        description: 'The inner half of each key, in order',
        schema: v.object({ keys: v.array(v.string()) }),
      },
    }),
    async (c) => {
      const { secrets } = validated(KeysRequest, await readBatch(c, 'secrets'), 'the request');
      const keys: string[] = [];
      for (const ref of secrets.map((secret) => ({ ...SECRET, ...secret }))) {
        c.var.caller.require(needs, clusterOf(c), ref);
        keys.push(await prehashKey(c.env, ref));
      }
      return json({ keys } satisfies PrehashKeys);
    },
  );
}

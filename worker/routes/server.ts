import { Hono } from 'hono';
import * as v from 'valibot';
import { LIMITS } from '../../shared/limits.ts';
import { tooLarge } from '../../shared/apiserver/meta/status.ts';
import type { ServerReceipt } from '../../shared/protocol/server.ts';
import { byteLength } from '../../shared/value/text/byte-length.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import type { AppEnv } from '../http/context.ts';
import { operation } from '../http/operation.ts';
import { clusterOf, validated } from '../http/request.ts';
import { json, jsonText } from '../http/response.ts';
import { CatalogClient } from '../store/catalog-client.ts';
import { readBatch } from './batch.ts';
import { CatalogSource } from './catalog-source.ts';
import { withRaw } from './paging.ts';
import { MarkShape, Name, Text } from './schemas.ts';

const Names = v.optional(v.array(Name));
const Flag = v.optional(v.boolean());
const ApiVersion = v.pipe(Name, v.regex(/^([^/]+\/)?[^/]+$/, 'must be a version, or a group and a version'));

const ServerShape = v.object({
  version: v.object({ gitVersion: Name, major: Text, minor: Text }),
  assumed: v.optional(Text),
  apis: v.array(
    v.object({
      apiVersion: ApiVersion,
      unreadable: v.optional(v.string()),
      openApiHash: v.optional(Name),
      kinds: v.array(
        v.object({
          kind: Name,
          plural: Text,
          singular: v.optional(Text),
          shortNames: Names,
          categories: Names,
          namespaced: v.boolean(),
          status: Flag,
          scale: Flag,
          transient: Flag,
        }),
      ),
    }),
  ),
});

const FieldShape = v.object({
  type: Name,
  default: v.optional(v.unknown()),
  keys: Names,
  set: v.optional(v.literal(true)),
  atomic: Flag,
  patchStrategy: v.optional(v.array(v.picklist(['merge', 'retainKeys', 'replace']))),
  patchMergeKey: v.optional(Name),
});

const StructureShape = v.object({
  apiVersion: ApiVersion,
  kinds: v.record(v.string(), Name),
  structs: v.record(
    v.string(),
    v.object({
      atomic: v.optional(v.literal(true)),
      open: v.optional(v.literal(true)),
      fields: v.record(v.string(), v.union([Name, FieldShape])),
    }),
  ),
});

const ServerRecord = v.strictObject({
  server: ServerShape,
  structures: v.optional(v.array(StructureShape), []),
  mark: v.optional(MarkShape),
  clusterUid: v.optional(Name),
});
const ServerQuery = v.strictObject({ structures: v.optional(v.string(), '') });

export const serverRoutes = new Hono<AppEnv>();

serverRoutes.get(
  '/server',
  operation({
    summary: "Tell the version and the kinds of a mirror's API server, and the structure of some API versions",
    needs: 'read',
    query: ServerQuery,
    response: {
      description:
        'Without "server" until a sync has recorded it. "structures" are those that the query lists, by commas',
      schema: v.object({ server: v.optional(ServerShape), structures: v.array(StructureShape) }),
    },
  }),
  async (c) => {
    const wanted = validated(ServerQuery, c.req.query(), 'the query').structures.split(',').filter(Boolean);
    const source = new CatalogSource(new CatalogClient(c.env, clusterOf(c)), c.var.caller);
    const { server, structures } = await source.serverRecord(wanted);
    return jsonText(withRaw({ server }, { structures: `[${structures.join()}]` }));
  },
);

serverRoutes.put(
  '/server',
  operation({
    summary: "Record the version, the kinds and the OpenAPI structure of a mirror's API server",
    needs: 'sync',
    body: {
      description: 'It governs every object, so the token must be one for the whole cluster',
      schema: ServerRecord,
    },
    response: {
      description: 'The API versions whose structure is still wanted',
      schema: v.object({ wanted: v.array(v.string()) }),
    },
  }),
  async (c) => {
    const cluster = clusterOf(c);
    c.var.caller.requireAll('sync', cluster);
    const { server, structures, ...origin } = validated(ServerRecord, await readBatch(c, 'structures'), 'the request');
    const texts = structures.map((structure) => ({ apiVersion: structure.apiVersion, text: stringifyJson(structure) }));
    for (const { apiVersion, text } of [{ apiVersion: 'discovery', text: stringifyJson(server) }, ...texts]) {
      if (byteLength(text) > LIMITS.serverRecordBytes)
        throw tooLarge(`the record of ${apiVersion} is larger than the limit of ${LIMITS.serverRecordBytes} bytes`);
    }
    const catalog = new CatalogClient(c.env, cluster);
    const { head } = await catalog.ask((remote) => remote.triage(cluster, [], origin));
    const wanted = await catalog.ask((remote) => remote.recordServer(cluster, head.epoch, server, texts));
    return json({ wanted } satisfies ServerReceipt);
  },
);

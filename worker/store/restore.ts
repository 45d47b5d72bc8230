import { mapConcurrently } from '../../shared/value/batches.ts';
import type { ClusterMode } from '../../shared/protocol/cluster.ts';
import type { ExportRecord, RestoreRequest } from '../../shared/protocol/export.ts';
import { SECRET, sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import type { Env } from '../platform/env.ts';
import type { CatalogClient } from './catalog-client.ts';
import { hashesOf } from './digests.ts';
import type { State } from './records.ts';
import { alreadyInUse } from './refusals.ts';
import type { Resource } from './resource.ts';
import { askResource, RESOURCES_AT_ONCE } from './resource-client.ts';
import { contentOf, versionOf } from './state.ts';
import { withDigests } from './stored-secret.ts';

/** Brings a part of an export into the cluster that its first part created. It is safe to repeat. */
export async function restoreBatch(
  catalog: CatalogClient,
  { id, mode, records = [], coverage }: RestoreRequest,
): Promise<void> {
  const { env, cluster } = catalog;
  const { epoch, restore } = await catalog.ask((remote) => remote.startRestore(cluster, mode, id));
  if (restore?.finished && records.length > 0) throw alreadyInUse(cluster);
  await mapConcurrently(records, RESOURCES_AT_ONCE, async (record) => {
    const { group, kind, namespace, name } = record;
    const address = { cluster, epoch, ref: { group, kind, namespace, name } };
    const state = await stateOf(env, record, mode);
    await askResource(env, address, (resource: Resource) => resource.restore(address, state));
  });
  if (coverage) await catalog.ask((remote) => remote.finishRestore(cluster, epoch, coverage));
}

async function stateOf(env: Env, record: ExportRecord, mode: ClusterMode): Promise<State> {
  const { apiVersion, uid, resourceVersion, revision, seenAt, doubt } = record;
  // An export may be from before a migration, or have had values edited into it.
  const { object, tracking } = sameKind(record, SECRET) ? await withDigests(env, record, record) : record;
  const version = object && !doubt ? versionOf(object) : { apiVersion, uid, resourceVersion, doubt };
  const content = contentOf({ version, object, tracking, seenAt });
  const hashes = mode === 'mirror' && object && content.object ? await hashesOf(object, content.object) : {};
  return { ...content, revision, version: { ...version, ...hashes } };
}

import { formatPath } from '../../../shared/apiserver/fields/path.ts';
import { pathOfPointer } from '../../../shared/apiserver/merge/place.ts';
import { SCHEMALESS } from '../../../shared/apiserver/schema/schema.ts';
import { declare, type Declared } from '../../../shared/documents/declared.ts';
import { resourceVersionOf } from '../../../shared/documents/document.ts';
import { afterCeding } from '../../../shared/documents/rehearse.ts';
import type { Release } from '../../../shared/release/release.ts';
import { type JsonObject, listIn } from '../../../shared/value/json.ts';
import { Refusal } from '../../cluster/client/connection.ts';
import type { WorkerOptions } from '../../cluster/live/sources.ts';
import type { ApplyResult } from '../apply/apply-manifests.ts';
import { DocumentClient } from './client.ts';

/** Applies documents in the order given. One that is refused does not stop the others. */
export async function* applyDocuments(
  releases: readonly Release[],
  options: WorkerOptions & { readonly dryRun?: boolean },
): AsyncGenerator<ApplyResult> {
  const client = new DocumentClient(options);
  const dryRun = options.dryRun ? 'All' : undefined;
  for (const declared of releases.flatMap(({ manifests, options }) =>
    manifests.map((each) => declare(each, options)),
  )) {
    const failed = (remark: string): ApplyResult => ({ ...declared.ref, outcome: 'failed', remark });
    try {
      if (declared.obstacle) yield failed(declared.obstacle.reason);
      else if (declared.members) yield* await applyStack(client, declared, dryRun);
      else yield await applyDocument(client, declared, dryRun);
    } catch (error) {
      if (!(error instanceof Refusal) || error.status.code === 401 || error.status.code >= 500) throw error;
      yield failed(error.status.message);
    }
  }
}

async function applyDocument(client: DocumentClient, declared: Declared, dryRun?: string): Promise<ApplyResult> {
  const { ref, manager, options, resourceVersions } = declared;
  const { forceConflicts = false, cede = [] } = options;
  const before = await client.lookUp(ref);
  const send = async (body: JsonObject, force: boolean): Promise<ApplyResult> => {
    const query = { fieldManager: manager, force: String(force), dryRun, resourceVersion: resourceVersions[0] };
    const after = await client.send(ref, { method: 'PATCH', query, body, once: resourceVersions.length > 0 });
    if (before.state !== 'present') return { ...ref, outcome: 'created' };
    // Masked values look alike, but then the plan or the version tells.
    const isSame = dryRun
      ? listIn(after, 'plan').length === 0
      : resourceVersionOf(before.object) === resourceVersionOf(after);
    return { ...ref, outcome: isSame ? 'unchanged' : 'configured' };
  };
  try {
    // Forcing at once would take the ceded fields too.
    return await send(declared.sent, forceConflicts && cede.length === 0);
  } catch (error) {
    const conflicts = (error instanceof Refusal ? (error.status.details?.causes ?? []) : []).flatMap((cause) =>
      cause.manager === undefined
        ? []
        : { path: pathOfPointer({}, cause.field ?? '', SCHEMALESS), owner: { manager: cause.manager } },
    );
    const retry = conflicts.length > 0 && afterCeding(declared, declared.sent, conflicts);
    if (!retry) throw error;
    const ceded = retry.ceded.leaves().map(formatPath);
    return {
      ...(await send(retry.sent, forceConflicts)),
      ...(ceded.length > 0 && { remark: `ceded ${ceded.join(', ')}` }),
    };
  }
}

async function applyStack(client: DocumentClient, declared: Declared, dryRun?: string): Promise<ApplyResult[]> {
  const { ref, manifest, options, resourceVersions } = declared;
  const before = await client.lookUp(ref);
  const query = { force: String(options.forceConflicts ?? false), dryRun };
  const answer = await client.send(ref, {
    method: 'PUT',
    query,
    body: manifest.object,
    once: resourceVersions.length > 0,
  });
  const members = listIn(answer, dryRun ? 'plan' : 'results') as unknown as Pick<
    ApplyResult,
    'kind' | 'name' | 'outcome'
  >[];
  const isSame = members.every(({ outcome }) => outcome === 'unchanged');
  return [
    { ...ref, outcome: before.state !== 'present' ? 'created' : isSame ? 'unchanged' : 'configured' },
    ...members.map(({ kind, name, outcome }) => ({ ...ref, kind, name, outcome })),
  ];
}

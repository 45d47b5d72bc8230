import { structureOf } from '../../shared/apiserver/schema/open-api.ts';
import { versionPath } from '../../shared/apiserver/schema/server.ts';
import { type FieldData, factsOf } from '../../shared/apiserver/schema/type-data.ts';
import type { KubeApiServer } from '../cluster/kube-apiserver.ts';

export interface DeclaredStruct {
  readonly atomic: boolean;
  readonly fields: ReadonlyMap<string, FieldData>;
  /** `apiVersion kind`, for a struct that is a kind. */
  readonly kind?: string;
}

export type Structs = ReadonlyMap<string, DeclaredStruct>;

/** Every struct that the server's OpenAPI declares for the kinds of those API versions. */
export async function readStructs(server: KubeApiServer, apiVersions: Iterable<string>): Promise<Structs> {
  const structs = new Map<string, DeclaredStruct>();
  for (const apiVersion of apiVersions) {
    const { status, body } = await server.request('GET', `/openapi/v3${versionPath(apiVersion)}`);
    if (status !== 200) throw new Error(`The OpenAPI of ${apiVersion} answered ${status}`);
    // A Scale is described in the groups that have that subresource.
    for (const structure of [structureOf(apiVersion, body), structureOf('autoscaling/v1', body)]) {
      const kinds = new Map(
        Object.entries(structure.kinds).map(([kind, name]) => [name, `${structure.apiVersion} ${kind}`]),
      );
      for (const [name, { atomic = false, fields }] of Object.entries(structure.structs)) {
        const facts = new Map(Object.entries(fields).map(([key, field]) => [key, factsOf(field)]));
        structs.set(name, { atomic, fields: facts, kind: kinds.get(name) ?? structs.get(name)?.kind });
      }
    }
  }
  return structs;
}

import type { Cluster } from '../cluster.ts';
import { kindKey, refOf, SYSTEM_NAMESPACES } from '../../apiserver/meta/object-ref.ts';
import { getIn } from '../../value/json.ts';
import { AdmissionRefusal, type AdmissionRequest, notEvaluated, type Remark } from './request.ts';

export class MissingNamespace extends AdmissionRefusal {}

/** The NamespaceLifecycle plug-in, which refuses a new object whose Namespace is missing or going. */
export function checkNamespace(request: AdmissionRequest, cluster: Cluster): void {
  const { namespace } = request.ref;
  if (request.old || !namespace) return;
  const found = cluster.namespace(namespace);
  if (found.state === 'absent') {
    const details = { name: namespace, kind: 'namespaces' };
    throw new MissingNamespace(404, 'NotFound', `namespaces "${namespace}" not found`, details);
  }
  if (found.state === 'present' && getIn(found.object, 'metadata', 'deletionTimestamp')) {
    const message = `unable to create new content in namespace ${namespace} because it is being terminated`;
    throw new AdmissionRefusal(403, 'Forbidden', message);
  }
}

/** Remarks on new objects whose Namespace the live data cannot speak for. */
export class UnverifiedNamespaces {
  readonly #cluster: Cluster;
  readonly #inUse = new Set(SYSTEM_NAMESPACES);
  readonly #listedKinds = new Set<string>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Where the data lacks Namespaces, another object of the same kind can still show that one exists. */
  async remarksOn({ ref, old }: AdmissionRequest): Promise<Remark[]> {
    const found = old || !ref.namespace ? undefined : this.#cluster.namespace(ref.namespace);
    if (!found || !('reason' in found)) return [];
    if (!this.#inUse.has(ref.namespace) && !this.#listedKinds.has(kindKey(ref))) {
      this.#listedKinds.add(kindKey(ref));
      for (const object of await this.#cluster.source.list(ref)) this.#inUse.add(refOf(object).namespace);
    }
    if (this.#inUse.has(ref.namespace)) return [];
    const message = `This is refused if the Namespace ${ref.namespace} does not exist, and ${found.reason}.`;
    const gap = `Whether the Namespace ${ref.namespace} exists: ${found.reason}.`;
    return [notEvaluated('namespace-unverified', message, gap)];
  }
}

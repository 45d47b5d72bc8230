import { Registry } from '../../../shared/apiserver/api/registry.ts';
import { CRD, type ObjectRef } from '../../../shared/apiserver/meta/object-ref.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { WorkerClient } from '../../cluster/client/worker-client.ts';
import { isCalled } from '../../cluster/kube/discovery.ts';
import { openWorker, type SourceOptions, withLiveSources } from '../../cluster/live/sources.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { namedDocument } from '../documents/named-document.ts';

export interface NamedObject {
  readonly ref: ObjectRef;
  /** Knows the object's kind, if the source has its definition. */
  readonly registry: Registry;
}

/** The object that a person means by `KIND/NAME`, with the kind spelt in any way that kubectl takes. */
export async function resolveName(
  written: string,
  namespace: string | undefined,
  source: LiveSource,
): Promise<NamedObject> {
  const [, kindName, name] = /^([^/]+)\/(.+)$/.exec(written) ?? [];
  if (!kindName || !name) throw new CannotRun(`name the object as KIND/NAME, such as deployment/web, not "${written}"`);
  const findIn = (registry: Registry): NamedObject | undefined => {
    const type = registry.all().find((each) => isCalled(each, kindName));
    if (!type) return undefined;
    const { group, kind, namespaced } = type;
    return { ref: { group, kind, namespace: namespaced ? (namespace ?? 'default') : '', name }, registry };
  };
  const known = findIn(new Registry()) ?? findIn(new Registry(await source.list(CRD)));
  if (known) return known;

  const [, kind, group] = /^([A-Z]\w*)\.(.+)$/.exec(kindName) ?? [];
  if (!kind || !group) {
    throw new CannotRun(`no kind is called "${kindName}"; if its CRD is not at hand, spell it as Kind.group`);
  }
  return { ref: { group, kind, namespace: namespace ?? '', name }, registry: new Registry() };
}

/** The document or object that `KIND/NAME` means in a Worker, and the client that reaches it. */
export async function namedInWorker(
  written: string,
  options: SourceOptions & { readonly namespace?: string },
): Promise<{ ref: ObjectRef; client: WorkerClient }> {
  const document = await namedDocument(written, options);
  if (document) return { ref: document.ref, client: document.client.worker };
  const client = openWorker(options);
  const { ref } = await withLiveSources(options, async (sources) =>
    resolveName(written, options.namespace, await sources.open(options.cluster)),
  );
  return { ref, client };
}

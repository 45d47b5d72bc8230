import { APPLICATION } from '../../../shared/tools/argocd/application.ts';
import type { Installation } from '../../../shared/tools/argocd/installation.ts';
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { type JsonObject, objectIn, objectsIn, stringIn } from '../../../shared/value/json.ts';
import type { ControllerContext } from '../controller.ts';

const CONFIG_MAP = { group: '', kind: 'ConfigMap' };
const USUAL_NAMESPACES = ['argocd', 'argo-cd', 'openshift-gitops'];

/** The Argo CD that looks after an Application or an ApplicationSet, which may lie in another namespace. */
export async function installationOf(object: JsonObject, context: ControllerContext): Promise<Installation> {
  const [own, stated] = [refOf(object).namespace, stringIn(object, 'status', 'controllerNamespace')];
  const among = async (namespaces: readonly string[]): Promise<Installation | undefined> => {
    for (const namespace of new Set(namespaces)) {
      const found = await context.get({ ...CONFIG_MAP, namespace, name: 'argocd-cm' });
      if (found.state === 'present') return { namespace, data: objectIn(found.object, 'data') ?? {} };
    }
    return undefined;
  };
  if (stated) return (await among([stated])) ?? { namespace: stated };
  const inOwn = await among([own]);
  if (inOwn) return inOwn;
  const controllers = await controllerNamespaces(context);
  const known = controllers.get(own) ?? [...controllers.values()];
  return (await among([known, USUAL_NAMESPACES].flat())) ?? { namespace: controllers.get(own) ?? own };
}

/** For each namespace with an Application that has been reconciled: where that Argo CD runs. */
export function controllerNamespaces(context: ControllerContext): Promise<ReadonlyMap<string, string>> {
  return context.once(`argocd controllers ${context.cluster}`, async () => {
    const applications = await context.liveObjects(APPLICATION);
    return new Map(
      applications.flatMap((each) => {
        const stated = stringIn(each, 'status', 'controllerNamespace');
        return stated ? [[refOf(each).namespace, stated] as const] : [];
      }),
    );
  });
}

/** A flag of one of Argo CD's programs. */
export async function commandParameter(
  key: string,
  { namespace }: Installation,
  context: ControllerContext,
): Promise<string | undefined> {
  const found = await context.get({ ...CONFIG_MAP, namespace, name: 'argocd-cmd-params-cm' });
  return found.state === 'present' ? stringIn(found.object, 'data', key) || undefined : undefined;
}

/** The ConfigMaps that may define plug-ins: that of Argo CD's Helm chart, and those that the repo server mounts. */
export async function pluginConfigMaps({ namespace }: Installation, context: ControllerContext): Promise<JsonObject[]> {
  const server = await context.get({ group: 'apps', kind: 'Deployment', namespace, name: 'argocd-repo-server' });
  const volumes = server.state === 'present' ? objectsIn(server.object, 'spec', 'template', 'spec', 'volumes') : [];
  const names = new Set(['argocd-cmp-cm', ...volumes.flatMap((each) => stringIn(each, 'configMap', 'name') ?? [])]);
  const found = await Promise.all([...names].map((name) => context.get({ ...CONFIG_MAP, namespace, name })));
  return found.flatMap((lookup) => (lookup.state === 'present' ? [lookup.object] : []));
}

import type { Installation } from '../../../shared/tools/argocd/installation.ts';
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { type JsonObject, objectIn, objectsIn, stringIn } from '../../../shared/value/json.ts';
import type { ControllerContext } from '../controller.ts';

const CONFIG_MAP = { group: '', kind: 'ConfigMap' };
const USUAL_NAMESPACES = ['argocd', 'argo-cd', 'openshift-gitops'];

/** The Argo CD that looks after an Application or an ApplicationSet, which may lie in another namespace. */
export async function installationOf(object: JsonObject, context: ControllerContext): Promise<Installation> {
  const [own, stated] = [refOf(object).namespace, stringIn(object, 'status', 'controllerNamespace')];
  for (const namespace of stated ? [stated] : new Set([own, ...USUAL_NAMESPACES])) {
    const found = await context.get({ ...CONFIG_MAP, namespace, name: 'argocd-cm' });
    if (found.state === 'present') return { namespace, data: objectIn(found.object, 'data') ?? {} };
  }
  return { namespace: stated ?? own };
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

// Argo CD's own workloads are listed only when something depends on one of their flags, which is rare.
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Installation } from '../../../shared/tools/argocd/installation.ts';
import { type JsonObject, objectsIn, stringIn, stringsIn } from '../../../shared/value/json.ts';
import type { ControllerContext } from '../controller.ts';

/** The three ways in which a program of Argo CD gets one setting. */
export interface Flag {
  /** In `argocd-cmd-params-cm`. */
  readonly key: string;
  readonly name: string;
  readonly variable: string;
}

/** The values that workloads give it themselves. A flag without one is `true`. */
export async function valuesOnWorkloads(
  flag: Flag,
  installation: Installation,
  context: ControllerContext,
): Promise<string[]> {
  return (await containersOf(installation, context)).flatMap((container) => {
    const words = ['command', 'args'].flatMap((key) => stringsIn(container, key)).flatMap((word) => word.split(/[ =]/));
    const at = words.indexOf(`--${flag.name}`);
    const variable = objectsIn(container, 'env').find(({ name }) => name === flag.variable);
    if (at < 0) return stringIn(variable, 'value') ?? [];
    return /^[^-]/.test(words[at + 1] ?? '') ? (words[at + 1] ?? []) : 'true';
  });
}

function containersOf({ namespace }: Installation, context: ControllerContext): Promise<JsonObject[]> {
  return context.once(`argocd containers ${context.cluster} ${namespace}`, async () => {
    const source = await context.open(context.cluster);
    const lists = ['Deployment', 'StatefulSet'].map((kind) => source.list({ group: 'apps', kind }, { namespace }));
    return (await Promise.all(lists))
      .flat()
      .filter((each) => refOf(each).namespace === namespace)
      .flatMap((each) => objectsIn(each, 'spec', 'template', 'spec', 'containers'));
  });
}

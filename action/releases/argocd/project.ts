import { APP_PROJECT, type Application, IN_CLUSTER, trackedObjects } from '../../../shared/tools/argocd/application.ts';
import type { Installation } from '../../../shared/tools/argocd/installation.ts';
import { namespaceRefusal, objectRefusal, sourceRefusal } from '../../../shared/tools/argocd/project.ts';
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { ArgoCdProject } from '../../../shared/release/options.ts';
import { objectIn, stringIn } from '../../../shared/value/json.ts';
import type { ControllerContext } from '../controller.ts';
import { type Destination, liveRegistry } from './clusters.ts';

/** What an Application's AppProject means for it. */
export interface Permission {
  readonly project?: ArgoCdProject;
  /** Why Argo CD refuses the whole Application. */
  readonly refusal?: string;
  /** Why it would refuse objects that the Application has now. A change to the project matters only if these change. */
  readonly objections?: readonly string[];
}

/** Where rules that cannot be seen may allow more, none is held against the Application. */
export async function permissionOf(
  application: Application,
  { address }: Destination,
  installation: Installation,
  context: ControllerContext,
): Promise<Permission> {
  const { project: name, sources, namespace } = application;
  const found = await context.get({ ...APP_PROJECT, namespace: installation.namespace, name });
  if (found.state === 'absent' && name !== 'default' && (await context.list(APP_PROJECT)).length > 0) {
    return { refusal: `its AppProject ${name} does not exist` };
  }
  if (found.state !== 'present' || installation.data?.globalProjects) return {};

  const project = { name, spec: objectIn(found.object, 'spec') ?? {}, cluster: address };
  const mayBeScoped = async (): Promise<boolean> =>
    (await liveRegistry(installation, context))?.hasProjectScoped ?? true;
  const ofSource = sources.map((each) => sourceRefusal(project, stringIn(each, 'repoURL') ?? '')).find(Boolean);
  const ofDestination = namespaceRefusal(project, namespace);
  if (ofDestination && address.server !== IN_CLUSTER.server && (await mayBeScoped())) return {};
  const objections = trackedObjects(application, 'all').flatMap(
    ({ object }) => objectRefusal(project, refOf(object)) ?? [],
  );
  return {
    project,
    refusal: ofDestination ?? (ofSource && !(await mayBeScoped()) ? ofSource : undefined),
    objections: [...new Set(objections)],
  };
}

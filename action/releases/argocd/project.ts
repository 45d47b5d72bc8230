import { APP_PROJECT, type Application, IN_CLUSTER, trackedObjects } from '../../../shared/tools/argocd/application.ts';
import { type Installation, listsNamespace } from '../../../shared/tools/argocd/installation.ts';
import { accountOf, namespaceRefusal, objectRefusal, sourceRefusal } from '../../../shared/tools/argocd/project.ts';
import { describeRef, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { ArgoCdProject } from '../../../shared/release/options.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import { objectIn, stringIn, stringsIn } from '../../../shared/value/json.ts';
import type { ControllerContext } from '../controller.ts';
import { type Destination, liveRegistry } from './clusters.ts';

/** What an Application's AppProject means for it. */
export interface Permission {
  readonly project?: ArgoCdProject;
  /** Why Argo CD refuses the whole Application. */
  readonly refusal?: string;
  /** Why it would refuse objects that the Application has now. A change to the project matters only if these change. */
  readonly objections?: readonly string[];
  /** The user that its syncs impersonate. */
  readonly identity?: string;
  readonly unchecked?: readonly Unchecked[];
}

export async function permissionOf(
  application: Application,
  { address }: Destination,
  installation: Installation,
  context: ControllerContext,
): Promise<Permission> {
  const { project: name, object, destination } = application;
  if (destination.name && destination.server) return { refusal: 'its destination has both a name and a server' };
  const found = await context.get({ ...APP_PROJECT, namespace: installation.namespace, name });
  if (found.state === 'absent' && name !== 'default' && (await context.list(APP_PROJECT)).length > 0) {
    return { refusal: `its AppProject ${name} does not exist` };
  }
  if (found.state !== 'present') return impersonationOf(application, undefined, installation);

  const project = { name, spec: objectIn(found.object, 'spec') ?? {}, cluster: address };
  const { namespace } = refOf(object);
  if (namespace !== installation.namespace && !listsNamespace(stringsIn(project.spec, 'sourceNamespaces'), namespace))
    return { refusal: `the sourceNamespaces of the AppProject ${name} do not allow Applications in "${namespace}"` };
  const rules = installation.data?.globalProjects ? {} : await rulesOf(application, project, installation, context);
  const impersonation = impersonationOf(application, project, installation);
  return { ...rules, ...impersonation, refusal: rules.refusal ?? impersonation.refusal };
}

function impersonationOf(
  application: Application,
  project: ArgoCdProject | undefined,
  { data }: Installation,
): Permission {
  if (data?.['application.sync.impersonation.enabled'] !== 'true') return {};
  const account = project ? accountOf(project, application) : 'unknown';
  if (typeof account === 'object') return { identity: account.user };
  if (account === 'unknown' || data.globalProjects) {
    const message = `${describeRef(refOf(application.object))} syncs as a service account of its AppProject, and which one is not known.`;
    return { unchecked: [{ code: 'setting-unmodelled', message }] };
  }
  if (data['application.sync.impersonation.enforced'] === 'false') return {};
  return {
    refusal: `the AppProject ${application.project} has no entry in destinationServiceAccounts for its destination`,
  };
}

/** Where rules that cannot be seen may allow more, none is held against the Application. */
async function rulesOf(
  application: Application,
  project: ArgoCdProject,
  installation: Installation,
  context: ControllerContext,
): Promise<Permission> {
  const { sources, namespace } = application;
  const mayBeScoped = async (): Promise<boolean> =>
    (await liveRegistry(installation, context))?.hasProjectScoped ?? true;
  const ofSource = sources.map((each) => sourceRefusal(project, stringIn(each, 'repoURL') ?? '')).find(Boolean);
  const ofDestination = namespaceRefusal(project, namespace);
  if (ofDestination && project.cluster.server !== IN_CLUSTER.server && (await mayBeScoped())) return {};
  const objections = trackedObjects(application, 'all').flatMap(
    ({ object }) => objectRefusal(project, refOf(object)) ?? [],
  );
  return {
    project,
    refusal: ofDestination ?? (ofSource && !(await mayBeScoped()) ? ofSource : undefined),
    objections: [...new Set(objections)],
  };
}

import * as v from 'valibot';
import { DEPLOYERS } from '../../shared/release/options.ts';
import { FAILURES } from '../../shared/release/report/gate.ts';
import { DURATION } from '../system/duration.ts';

// Descriptions are shown by editors, through the JSON Schema that scripts/generate-config-schema.ts writes.

function setting<T extends v.GenericSchema>(
  schema: T,
  description: string,
): v.OptionalSchema<v.GenericSchema<v.InferInput<T>, v.InferOutput<T>>, undefined> {
  return v.optional(v.pipe(schema, v.description(description)));
}

const text = v.pipe(v.string(), v.nonEmpty('must not be empty'));
const texts = v.pipe(v.array(text), v.nonEmpty('must not be empty'));
const textMap = v.record(v.string(), v.string());
const failures = v.pipe(v.array(v.picklist(FAILURES)), v.nonEmpty('must not be empty'));
const failOn = v.union(
  [v.literal('none'), v.picklist(FAILURES), failures],
  `must be "none", or a list of ${FAILURES.join(', ')}`,
);
const duration = v.pipe(
  v.string('must be a duration such as 90s, 15m, 2h or 1d'),
  v.regex(DURATION, 'must be a duration such as 90s, 15m, 2h or 1d'),
);
const urlPrefix = v.pipe(
  v.string(),
  v.regex(/^(?:https?|oci):\/\/[^*@]+$/, 'must be an https://, http:// or oci:// prefix, without * or a login'),
);
const pointers = v.array(v.pipe(v.string(), v.regex(/^\//, 'must be a JSON pointer such as /spec/replicas')));

const objectPattern = {
  group: setting(v.string(), 'The API group; "" is the core group. * stands for any text.'),
  kind: setting(text, 'The kind. * stands for any text.'),
  namespace: setting(v.string(), 'The namespace. * stands for any text.'),
  name: setting(text, "The object's name. * stands for any text."),
};

const cedeRule = v.strictObject({
  ...objectPattern,
  paths: v.pipe(texts, v.description('Fields as reports spell them, such as .spec.replicas.')),
  manager: v.pipe(text, v.description('The field manager that they are ceded to.')),
});

const ignoreRule = v.strictObject({
  ...objectPattern,
  findings: setting(failures, 'What to ignore. The default is conflict, overwrite, drift and warning.'),
  paths: setting(texts, 'Fields as reports spell them.'),
  manager: setting(text, 'The other field manager.'),
  codes: setting(texts, 'Warning codes.'),
  reason: v.pipe(text, v.description('Why. Reports show it.')),
  expires: setting(
    v.pipe(v.string(), v.isoDate('must be a date such as 2030-01-31')),
    'The last day, in UTC, on which the rule holds.',
  ),
});

const madeLaterRule = v.strictObject({
  ...objectPattern,
  kind: v.pipe(text, v.description('The kind that is made, such as Secret.')),
  name: v.pipe(
    text,
    v.description('Its name. * stands for any text, and {spec.secretName} for that field of its maker.'),
  ),
  by: setting(
    v.strictObject({ group: v.string(), kind: text }),
    'The kind of its maker, if it needs one in its namespace.',
  ),
});

const argocd = v.strictObject({
  'sync-options': setting(v.array(text), "The Application's syncOptions, such as ServerSideApply=true."),
  'ignore-differences': setting(
    v.array(
      v.strictObject({
        ...objectPattern,
        'json-pointers': v.optional(pointers),
        paths: setting(texts, 'In place of jqPathExpressions: fields as reports spell them.'),
        'managed-fields-managers': v.optional(texts),
      }),
    ),
    "The Application's ignoreDifferences.",
  ),
  'tracking-label': setting(text, 'The label that tracks resources, if not app.kubernetes.io/instance.'),
  'migration-manager': setting(text, 'Whose fields the move to server-side apply takes over.'),
});

const flux = v.strictObject({
  controller: setting(v.picklist(['kustomize', 'helm']), 'Which controller deploys.'),
  force: setting(v.boolean(), 'spec.force: an object whose change is refused is created again.'),
  'override-managers': setting(texts, "The controller's --override-manager names."),
  'common-metadata': setting(
    v.strictObject({ labels: v.optional(textMap), annotations: v.optional(textMap) }),
    'spec.commonMetadata.',
  ),
  ignore: setting(
    v.array(v.strictObject({ ...objectPattern, 'json-pointers': pointers })),
    'spec.ignore: fields that keep their live values.',
  ),
});

const helm = v.strictObject({
  values: setting(texts, 'Values files, in rising precedence.'),
  'kube-version': setting(text, 'What templates see as .Capabilities.KubeVersion.'),
  'api-versions': setting(texts, 'What templates see in .Capabilities.APIVersions, beyond the built-in ones.'),
});

/** What a target can set, and the top level sets for all targets. */
const deployment = {
  clusters: setting(texts, 'The clusters that the manifests are deployed to.'),
  deployer: setting(v.picklist(DEPLOYERS), 'The tool that deploys them.'),
  'field-manager': setting(text, "Replaces the deployer's own manager name."),
  'force-conflicts': setting(v.boolean(), 'The deployment forces, so a conflict is an overwrite.'),
  namespace: setting(text, "For manifests that name none, and a Helm release's own."),
  release: setting(text, 'The name of the Helm release, Argo CD Application, Flux Kustomization or HelmRelease.'),
  'server-side': setting(v.boolean(), 'Whether Helm, Argo CD or helm-controller applies server-side.'),
  prune: setting(v.boolean(), 'Whether an object that leaves git is deleted.'),
  'take-ownership': setting(v.boolean(), 'Whether Helm adopts objects of no release, or of another.'),
  'create-namespace': setting(v.boolean(), "Helm's --create-namespace: the release's namespace need not exist."),
  identity: setting(
    v.union(
      [text, v.strictObject({ user: text, groups: v.optional(texts) })],
      'must be a name, or a map with user and groups',
    ),
    'The user that deploys, whose RBAC permissions are then checked.',
  ),
  variables: setting(textMap, "Values for Flux's ${VAR} substitution."),
  helm: setting(helm, 'How charts are rendered.'),
  argocd: setting(argocd, 'Settings of the Argo CD Application.'),
  flux: setting(flux, 'Settings of the Flux Kustomization or HelmRelease.'),
  cede: setting(v.array(cedeRule), 'Fields that are sent on creation and then belong to another manager.'),
  ignore: setting(v.array(ignoreRule), 'Findings that do not count.'),
  'made-later': setting(
    v.array(madeLaterRule),
    'Objects that an operator or a person makes, so that they are not missing.',
  ),
};

const target = v.strictObject({
  paths: setting(texts, 'Files, folders, globs, overlays or charts, relative to this file.'),
  chart: setting(
    v.strictObject({
      repository: v.pipe(urlPrefix, v.description('A chart repository, or oci:// and a path in a registry.')),
      name: v.pipe(text, v.description("The chart's name.")),
      version: setting(text, 'A version or a range. The default is the newest.'),
    }),
    'In place of paths: a chart from elsewhere.',
  ),
  ...deployment,
});

const renderer = v.strictObject({
  plugin: setting(text, "The plug-in's name in Argo CD."),
  paths: setting(texts, 'The folders that it renders, or globs for them, relative to this file.'),
  command: v.pipe(
    v.union([text, v.tupleWithRest([text], v.string())], 'must be a list of words, or a line for sh'),
    v.description('It runs in the folder, and prints manifests.'),
  ),
  inputs: setting(v.array(text), 'All that it reads outside its folder. The default is the whole repository.'),
});

const renderedBranch = v.strictObject({
  branch: v.pipe(text, v.description('The branch that CI commits to.')),
  repository: setting(text, "That branch's repository, if not this one."),
  from: v.pipe(text, v.description('The folder that CI renders or copies, relative to this file.')),
  path: setting(text, 'What that folder becomes on the branch. The default is its top.'),
  values: setting(texts, 'For a chart: its values files, in rising precedence.'),
});

export const configSchema = v.strictObject({
  'fail-on': setting(failOn, 'The findings that fail a check. "none" only warns.'),
  'self-accept': setting(v.boolean(), "Whether a pull request's author may accept its findings. The default is true."),
  'stale-after': setting(duration, 'How old a sync or a dump may be before its objects are unknown.'),
  drift: setting(
    v.strictObject({
      'fail-on': setting(failOn, 'The findings that fail a drift run.'),
      'people-tools': setting(v.array(text), 'Field managers whose added fields are reported. * stands for any text.'),
    }),
    'Settings of fieldgate drift.',
  ),
  exclude: setting(texts, 'Files, folders and globs that are never read as manifests.'),
  repositories: setting(texts, 'Other addresses of this repository, by which Argo CD or Flux know it.'),
  'remote-sources': setting(v.array(urlPrefix), 'URL prefixes from which overlays and charts may be fetched.'),
  destinations: setting(textMap, "From an Argo CD destination's name or server to a cluster, if not of the same name."),
  artifacts: setting(
    v.array(
      v.strictObject({
        url: v.pipe(
          v.string(),
          v.regex(/^oci:\/\/[^*@]+$/, 'must be an oci:// address'),
          v.description("An OCIRepository's url, and perhaps :TAG."),
        ),
        path: v.pipe(text, v.description('The folder that is pushed, relative to this file.')),
      }),
    ),
    'The OCI artifacts that CI builds from this repository for Flux.',
  ),
  'rendered-branches': setting(v.array(renderedBranch), 'The branches that CI renders from this one for Argo CD.'),
  renderers: setting(v.array(renderer), 'Commands that stand for Argo CD plug-ins, or render folders.'),
  ...deployment,
  targets: setting(v.array(target), 'Maps manifests to clusters and deployers.'),
});

export type ConfigFile = v.InferOutput<typeof configSchema>;
export type DeploymentEntry = Omit<v.InferOutput<typeof target>, 'paths' | 'chart'>;

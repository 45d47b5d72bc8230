// The fields of Flux 2.9's objects. Timing, logins, health checks and what follows a failure are inert: they decide when a
// release is deployed, or what comes afterwards.
import { getIn } from '../../value/json.ts';
import { type Caveat, type Fields, inert, read, type SettingsTable } from '../settings.ts';
import { HELM_GROUP, KUSTOMIZE_GROUP, SOURCE_GROUP } from './references.ts';

const verify: Caveat = () => 'verifies signatures, and none is checked here';
const suspend: Caveat = (value) => value === true && 'is suspended, and is forecast as if it fetched what is new';

const REFERENCE: Fields = { ...read('kind name namespace'), ...inert('apiVersion') };
const FETCHING = inert('interval timeout provider secretRef certSecretRef proxySecretRef serviceAccountName');
const EDITS: Fields = { patches: read('patch target'), images: read('name newName newTag digest') };
const IGNORE_RULE = read('paths target');

const RELEASE: Fields = {
  ...read('serviceAccountName suspend targetNamespace'),
  ...inert('interval timeout healthCheckExprs'),
  commonMetadata: read('labels annotations'),
  kubeConfig: read('secretRef configMapRef'),
  dependsOn: {
    ...read('name namespace'),
    readyExpr: () => 'waits for a readyExpr, which is taken to come true',
  },
};

const KUSTOMIZATION: Fields = {
  ...RELEASE,
  ...EDITS,
  ...read(`path prune force deletionPolicy namePrefix nameSuffix components ignoreMissingComponents buildMetadata
    patchesStrategicMerge patchesJson6902 decryption`),
  ...inert('retryInterval wait healthChecks'),
  sourceRef: REFERENCE,
  ignore: IGNORE_RULE,
  postBuild: { ...read('substitute substituteStrategy'), substituteFrom: read('kind name optional') },
};

const CHART: Fields = {
  ...read('chart version valuesFiles ignoreMissingValuesFiles reconcileStrategy'),
  ...inert('interval'),
  sourceRef: REFERENCE,
  verify,
};

const HELM_ACTION: Fields = {
  ...read('crds disableHooks disableSchemaValidation disableTakeOwnership serverSideApply'),
  ...inert('timeout disableWait disableWaitForJobs disableOpenAPIValidation remediation strategy'),
};

const HELM_RELEASE: Fields = {
  ...RELEASE,
  ...read('releaseName storageNamespace values postRenderStrategy'),
  ...inert('maxHistory persistentClient rollback waitStrategy'),
  chart: { spec: CHART, ...inert('metadata') },
  chartRef: REFERENCE,
  valuesFrom: read('kind name valuesKey targetPath optional literal'),
  postRenderers: { kustomize: EDITS },
  driftDetection: { ...read('mode'), ignore: IGNORE_RULE },
  install: { ...HELM_ACTION, ...read('createNamespace'), ...inert('replace skipCRDs') },
  upgrade: {
    ...HELM_ACTION,
    ...read('force chartNameChangeStrategy'),
    ...inert('cleanupOnFail'),
    preserveValues: (value) =>
      value === true && 'keeps the values of its last release, and is rendered without them here',
  },
  test: {
    ...inert('filters ignoreFailures timeout'),
    enable: (value, test) =>
      value === true && getIn(test, 'ignoreFailures') !== true && "runs its chart's tests, which are not rehearsed",
  },
  uninstall: {
    ...read('disableHooks'),
    ...inert('disableWait keepHistory timeout'),
    deletionPropagation: (value) =>
      value === 'orphan' && 'leaves what its objects own when it is uninstalled, which is forecast as deleted',
  },
};

const SOURCES: Record<string, Fields> = {
  GitRepository: {
    ...FETCHING,
    ...read('url ignore sparseCheckout recurseSubmodules suspend'),
    ref: read('branch tag semver name commit'),
    include: read('repository fromPath toPath'),
    verify,
  },
  OCIRepository: {
    ...FETCHING,
    ...read('url ignore insecure suspend'),
    ref: read('digest semver semverFilter tag'),
    layerSelector: read('mediaType operation'),
    verify,
  },
  HelmRepository: { ...FETCHING, ...read('url insecure'), ...inert('type passCredentials accessFrom'), suspend },
  HelmChart: { ...CHART, suspend },
  // What these two hold is not fetched, and a release that needs it says so.
  Bucket: { ...FETCHING, ...read('bucketName prefix'), ...inert('endpoint region insecure sts ignore suspend') },
  ExternalArtifact: inert('sourceRef'),
};

const ARTIFACT_GENERATOR: Fields = {
  ...read('pathPattern'),
  sources: read('alias kind name namespace'),
  artifacts: { ...read('name'), ...inert('revision originRevision'), copy: read('from to exclude strategy') },
};

export const FLUX_SETTINGS: readonly SettingsTable[] = [
  { group: KUSTOMIZE_GROUP, kind: 'Kustomization', spec: KUSTOMIZATION },
  { group: HELM_GROUP, kind: 'HelmRelease', spec: HELM_RELEASE },
  ...Object.entries(SOURCES).map(([kind, spec]) => ({ group: SOURCE_GROUP, kind, spec })),
  { group: 'source.extensions.fluxcd.io', kind: 'ArtifactGenerator', spec: ARTIFACT_GENERATOR },
];

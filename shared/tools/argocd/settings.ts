// The fields of Argo CD 3.6's objects. Timing, retries, logins and what only its interface shows are inert.
import { type Json, stringsIn } from '../../value/json.ts';
import { type Caveat, type Fields, inert, read, type SettingsTable } from '../settings.ts';
import { APP_PROJECT, APPLICATION, APPLICATION_SET } from './application.ts';
import { isZero } from './fields.ts';
import { syncOptionsCaveat } from './sync-options.ts';

const ifSet =
  (what: (value: Json) => string): Caveat =>
  (value) =>
    !isZero(value) && what(value);
const signatures = ifSet(() => 'requires signed commits, and no signature is checked here');
const capabilities = ifSet(() => "gives Kustomize's charts a version or APIs, and they see the cluster's here");

const VARIABLE = read('name value code');
const SOURCE: Fields = {
  ...read('repoURL targetRevision path chart ref plugin'),
  ...inert('name'),
  tagPrefix: ifSet(() => 'has a tagPrefix, and its range is held against whole tags here'),
  directory: {
    ...read('recurse include exclude'),
    jsonnet: { ...read('libs'), extVars: VARIABLE, tlas: VARIABLE },
    disableExtensionFilter: ifSet(
      () => 'has disableExtensionFilter, and only its YAML, JSON and Jsonnet are read here',
    ),
  },
  helm: {
    ...read(`apiVersions ignoreMissingValueFiles kubeVersion namespace releaseName skipCrds skipSchemaValidation skipTests
      valueFiles values valuesObject version`),
    ...inert('passCredentials'),
    fileParameters: read('name path'),
    parameters: read('name value forceString'),
  },
  kustomize: {
    ...read(`commonAnnotations commonAnnotationsEnvsubst commonLabels components forceCommonAnnotations forceCommonLabels
      ignoreMissingComponents images labelIncludeTemplates labelWithoutSelector namePrefix nameSuffix namespace patches`),
    replicas: read('name count'),
    apiVersions: capabilities,
    kubeVersion: capabilities,
    version: ifSet((value) => `asks for Kustomize ${value as string}, and is rendered with the one on the PATH`),
  },
};

export const APPLICATION_SETTINGS: SettingsTable = {
  ...APPLICATION,
  spec: {
    ...read('project'),
    ...inert('info revisionHistoryLimit'),
    destination: read('name server namespace'),
    source: SOURCE,
    sources: SOURCE,
    sourceHydrator: {
      drySource: SOURCE,
      hydrateTo: read('targetBranch'),
      syncSource: read('repoURL targetBranch path'),
    },
    ignoreDifferences: read('group kind namespace name jsonPointers jqPathExpressions managedFieldsManagers'),
    syncPolicy: {
      ...inert('retry'),
      automated: read('enabled prune selfHeal allowEmpty'),
      managedNamespaceMetadata: 'read',
      syncOptions: (_, policy) => syncOptionsCaveat(stringsIn(policy, 'syncOptions')),
    },
  },
};

/** A template's spec is that of the Applications which it generates, and they answer for it. */
const TEMPLATE: Fields = {
  ...read('spec'),
  metadata: { ...read('name labels annotations finalizers'), ...inert('namespace') },
};
const PATHS = read('path exclude');
const SELECTOR: Fields = { ...read('matchLabels'), matchExpressions: read('key operator values') };

/** The generators that ask a service are reported when they are met. The CRD leaves the third level open. */
const generator = (nested: Fields | 'read'): Fields => ({
  ...read('scmProvider pullRequest plugin clusterDecisionResource'),
  selector: SELECTOR,
  list: { ...read('elements elementsYaml'), template: TEMPLATE },
  clusters: { ...read('flatList values'), selector: SELECTOR, template: TEMPLATE },
  git: {
    ...read('repoURL revision pathParamPrefix values'),
    ...inert('requeueAfterSeconds'),
    directories: PATHS,
    files: PATHS,
    template: TEMPLATE,
  },
  matrix: { generators: nested, template: TEMPLATE },
  merge: { ...read('mergeKeys'), generators: nested, template: TEMPLATE },
});

export const SET_SETTINGS: SettingsTable = {
  ...APPLICATION_SET,
  spec: {
    ...read('goTemplate goTemplateOptions templatePatch'),
    ...inert('applyNestedSelectors'),
    generators: generator(generator(generator('read'))),
    template: TEMPLATE,
    ignoreApplicationDifferences: read('name jsonPointers jqPathExpressions'),
    preservedFields: read('annotations labels'),
    syncPolicy: read('applicationsSync preserveResourcesOnDeletion'),
    strategy: {
      ...inert('deletionOrder rollingSync'),
      type: (value) => value === 'RollingSync' && 'syncs its Applications in steps, and all are forecast at once',
    },
  },
};

const KINDS = read('group kind name');

export const PROJECT_SETTINGS: SettingsTable = {
  ...APP_PROJECT,
  spec: {
    ...read('sourceRepos sourceNamespaces'),
    ...inert('description orphanedResources roles'),
    destinations: read('name server namespace'),
    destinationServiceAccounts: read('server namespace defaultServiceAccount'),
    clusterResourceWhitelist: KINDS,
    clusterResourceBlacklist: KINDS,
    namespaceResourceWhitelist: KINDS,
    namespaceResourceBlacklist: KINDS,
    syncWindows: {
      ...read('applications clusters namespaces andOperator'),
      ...inert('description duration kind manualSync schedule syncOverrun timeZone'),
    },
    permitOnlyProjectScopedClusters: ifSet(() => 'permits only its own clusters, which is not checked here'),
    signatureKeys: signatures,
    sourceIntegrity: signatures,
  },
};

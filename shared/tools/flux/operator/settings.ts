// The fields of the Flux Operator's objects.
import { inert, read, type SettingsTable } from '../../settings.ts';
import { FLUX_INSTANCE, RESOURCE_SET } from './kinds.ts';

/** These shape Flux's own controllers. Each release of a FluxInstance says that they are not rendered. */
export const INSTALLING_FIELDS = 'distribution components cluster sharding storage kustomize commonMetadata';

export const RESOURCE_SET_SETTINGS: SettingsTable = {
  ...RESOURCE_SET,
  spec: {
    ...read('inputs resources resourcesTemplate serviceAccountName'),
    ...inert('wait'),
    commonMetadata: read('labels annotations'),
    inputStrategy: read('name includeEmptyProviders'),
    inputsFrom: { ...read('name selector'), ...inert('apiVersion kind') },
    steps: { ...read('name resources resourcesTemplate'), ...inert('timeout') },
    dependsOn: {
      ...read('apiVersion kind name namespace'),
      ...inert('ready'),
      readyExpr: () => 'waits for a readyExpr, which is taken to come true',
    },
  },
};

export const FLUX_INSTANCE_SETTINGS: SettingsTable = {
  ...FLUX_INSTANCE,
  spec: {
    ...read(INSTALLING_FIELDS),
    ...inert('wait migrateResources'),
    sync: read('name kind url ref path interval pullSecret provider'),
  },
};

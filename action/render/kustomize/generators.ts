// The two generators that are followed although they would run another program: ksops, and Kustomize's own for charts.
import { isObject, type Json, type JsonObject, objectsIn, stringIn, stringsIn } from '../../../shared/value/json.ts';

/** An entry of `generators` that has settings for ksops, and perhaps for others. */
export interface KsopsGenerator {
  /** The kustomization. */
  readonly file: string;
  readonly entry: string;
  readonly documents: readonly JsonObject[];
}

export function isKsops(settings: Json): boolean {
  return stringIn(settings, 'kind') === 'ksops' && (stringIn(settings, 'apiVersion') ?? '').startsWith('viaduct.ai/');
}

/** The files from which ksops makes Secrets, as opposed to those that hold whole manifests. */
export function ksopsSecretFiles(settings: Json): string[] {
  return objectsIn(settings, 'secretFrom')
    .flatMap((secret) => ['files', 'binaryFiles', 'envs'].flatMap((key) => stringsIn(secret, key)))
    .map((source) => source.slice(source.indexOf('=') + 1));
}

/** A HelmChartInflationGenerator's settings, as a kustomization would have them. */
export function asHelmCharts(settings: Json): JsonObject | undefined {
  const fits =
    isObject(settings) && settings.kind === 'HelmChartInflationGenerator' && settings.apiVersion === 'builtin';
  return fits ? { helmGlobals: settings, helmCharts: [settings] } : undefined;
}

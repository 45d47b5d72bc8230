import { type JsonObject, listIn, objectsIn, stringIn } from '../../value/json.ts';

/** How one of Flux's controllers is run. */
export interface ControllerFlags {
  /** The gates that it is given, by name. Undefined if its Deployment is out of sight. */
  readonly gates?: ReadonlyMap<string, boolean>;
  /** Major, minor and patch, if its image tells. */
  readonly version?: readonly number[];
  readonly overrideManagers: readonly string[];
  /** A variable without a value is an error. */
  readonly isStrict: boolean;
  /** A Kustomization has `spec.ignore`. */
  readonly hasIgnore: boolean;
  /** An OCI chart's version ends in its digest. */
  readonly tracksDigests: boolean;
  /** The service account that it acts as for an object that names none. */
  readonly defaultAccount?: string;
  /** A source must be in the namespace of the object that uses it. */
  readonly staysInNamespace: boolean;
  readonly refusesRemoteBases: boolean;
  /** Those of `--custom-apply-stage-kinds`, each as `group/Kind`. */
  readonly earlyKinds: readonly string[];
}

/** From the controller's Deployment. Without it, the defaults of Flux 2.8. */
export function flagsOf(deployment: JsonObject | undefined): ControllerFlags {
  const containers = objectsIn(deployment, 'spec', 'template', 'spec', 'containers');
  const container = containers.find(({ name }) => name === 'manager') ?? containers[0];
  const words = listIn(container, 'args').flatMap((arg) =>
    typeof arg === 'string' ? arg.split(/(?<=^--[\w-]+)=/) : [],
  );
  const valuesOf = (flag: string): string[] => words.filter((_, index) => words[index - 1] === flag);
  const isOn = (flag: string): boolean => words.includes(flag) && !/^(?:false|f|0)$/i.test(valuesOf(flag).at(-1) ?? '');
  const gates = new Map(
    valuesOf('--feature-gates')
      .flatMap((text) => text.split(','))
      .map((gate) => [gate.replace(/=.*/, '').trim(), /=\s*(?:true|t|1)\s*$/i.test(gate)]),
  );
  const tag = /:v(\d+)\.(\d+)(?:\.(\d+))?/.exec(stringIn(container, 'image') ?? '');
  const version = tag?.slice(1).map((part) => Number(part ?? 0));
  const kinds =
    valuesOf('--custom-apply-stage-kinds')
      .at(-1)
      ?.match(/[^,\s]+/g) ?? [];
  // Flux 2.9 has kustomize-controller 1.9.
  const isFrom29 = isAtLeast(version, 1, 9) ?? false;
  return {
    gates: deployment && gates,
    version,
    overrideManagers: valuesOf('--override-manager'),
    isStrict: gates.get('StrictPostBuildSubstitutions') ?? isFrom29,
    hasIgnore: isFrom29,
    tracksDigests: gates.get('DisableChartDigestTracking') !== true,
    defaultAccount: valuesOf('--default-service-account').at(-1),
    staysInNamespace: isOn('--no-cross-namespace-refs'),
    refusesRemoteBases: isOn('--no-remote-bases'),
    earlyKinds: kinds.map((kind) => (kind.includes('/') ? kind : `/${kind}`)),
  };
}

/** Undefined if the version is not known. */
export function isAtLeast(version: ControllerFlags['version'], ...least: number[]): boolean | undefined {
  return version && (least.map((part, index) => (version[index] ?? 0) - part).find(Boolean) ?? 0) >= 0;
}

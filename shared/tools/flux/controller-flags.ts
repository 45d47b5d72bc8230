import { type JsonObject, listIn, objectsIn, stringIn } from '../../value/json.ts';

/** How one of Flux's controllers is run. */
export interface ControllerFlags {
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
      .map((gate) => [gate.replace(/=.*/, '').trim(), /=\s*true/i.test(gate)]),
  );
  // Flux 2.9 has kustomize-controller 1.9.
  const [, major = 0, minor = 0] = (/:v(\d+)\.(\d+)/.exec(stringIn(container, 'image') ?? '') ?? []).map(Number);
  const isFrom29 = major > 1 || (major === 1 && minor >= 9);
  return {
    overrideManagers: valuesOf('--override-manager'),
    isStrict: gates.get('StrictPostBuildSubstitutions') ?? isFrom29,
    hasIgnore: isFrom29,
    tracksDigests: gates.get('DisableChartDigestTracking') !== true,
    defaultAccount: valuesOf('--default-service-account').at(-1),
    staysInNamespace: isOn('--no-cross-namespace-refs'),
    refusesRemoteBases: isOn('--no-remote-bases'),
  };
}

import meta from '../generated/meta.ts';
import { keptIn } from '../../value/grouping.ts';
import { differences, GATED, NEWEST } from '../generated/minors.ts';
import type { Completion } from '../schema/type-catalog.ts';
import type { GroupData, MinorDifference, ResourceData, StructData } from '../schema/type-data.ts';
import type { ApiGroup } from './behaviour.ts';
import { admissionregistration } from './groups/admissionregistration.ts';
import { apiextensions } from './groups/apiextensions.ts';
import { apiregistration } from './groups/apiregistration.ts';
import { apps } from './groups/apps.ts';
import { autoscaling } from './groups/autoscaling.ts';
import { batch } from './groups/batch.ts';
import { certificates } from './groups/certificates.ts';
import { coordination } from './groups/coordination.ts';
import { core } from './groups/core.ts';
import { discovery } from './groups/discovery.ts';
import { events } from './groups/events.ts';
import { flowcontrol } from './groups/flowcontrol.ts';
import { networking } from './groups/networking.ts';
import { node } from './groups/node.ts';
import { policy } from './groups/policy.ts';
import { rbac } from './groups/rbac.ts';
import { resource } from './groups/resource.ts';
import { scheduling } from './groups/scheduling.ts';
import { storage } from './groups/storage.ts';

/** By the first part of their structs' names. */
const GROUPS = new Map<string, ApiGroup>(
  Object.entries({
    core,
    apps,
    batch,
    autoscaling,
    policy,
    admissionregistration,
    apiextensions,
    apiregistration,
    certificates,
    coordination,
    discovery,
    events,
    flowcontrol,
    networking,
    node,
    rbac,
    resource,
    scheduling,
    storage,
  }),
);

/** The API groups that the engine has rules for, by name. */
export const KNOWN_GROUPS: ReadonlyMap<string, ApiGroup> = new Map(
  [...GROUPS.values()].map((group) => [group.name, group]),
);

const fileOf = (struct: string): string => struct.slice(0, struct.indexOf('.'));

export function completionOf(struct: string): Completion | undefined {
  return GROUPS.get(fileOf(struct))?.completions?.[struct];
}

/** What was learnt from the API server of one minor version. Each group's part is built when it is first needed. */
export class GeneratedData {
  readonly #files = new Map<string, GroupData | undefined>();
  /** The way back from the newest version. */
  readonly #differences: readonly MinorDifference[];

  constructor(readonly minor: number) {
    this.#differences = minor === NEWEST ? [] : differences().filter((each) => each.minor >= minor);
  }

  /** A group's kinds, the preferred version first. */
  resources(group: string): readonly ResourceData[] {
    const [file = ''] = [...GROUPS].find(([, { name }]) => name === group) ?? [];
    return this.#differences.reduce((later, { lacks, resources }) => {
      const own = new Map(resources.filter(({ struct }) => fileOf(struct) === file).map((each) => [each.struct, each]));
      const kept = later.filter(({ struct }) => !lacks.includes(struct)).map((each) => [each.struct, each] as const);
      return [...new Map([...kept, ...own]).values()];
    }, this.#file(file)?.resources ?? []);
  }

  struct(name: string): StructData | undefined {
    return this.#differences.reduce<StructData | undefined>(
      (later, { structs }) => {
        const own = structs[name];
        if (!own) return later;
        const fields = Object.entries({ ...later?.fields, ...own.fields }).flatMap(([key, field]) =>
          field ? [[key, field] as const] : [],
        );
        return { atomic: own.atomic, fields: Object.fromEntries(fields) };
      },
      this.#file(fileOf(name))?.structs[name],
    );
  }

  /** The paths, in a kind's struct or in a pod spec, of the fields that default feature gates drop. */
  gated(struct: string): string[] {
    return Object.entries(GATED[struct] ?? {}).flatMap(([path, minors]) => (minors.includes(this.minor) ? path : []));
  }

  #file(name: string): GroupData | undefined {
    return keptIn(this.#files, name, () => (name === 'meta' ? meta() : GROUPS.get(name)?.data()));
  }
}

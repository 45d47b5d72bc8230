import { refOf } from '../../../apiserver/meta/object-ref.ts';
import { ManifestError } from '../../../release/manifest/read-manifests.ts';
import { getIn, type JsonObject, objectsIn, stringIn } from '../../../value/json.ts';

/** The inputs that one object gives a ResourceSet: the set itself, or a provider. */
export interface GivenInputs {
  readonly giver: JsonObject;
  readonly inputs: readonly JsonObject[];
}

/** The variable that stands for an `id` which the operator makes up starts so. */
export const MADE_UP_ID = 'input_id_';
const MOST_PERMUTATIONS = 10_000;

/** Undefined if it asks another service, and has not answered yet. */
export function exportedInputs(provider: JsonObject): JsonObject[] | undefined {
  const exported = objectsIn(provider, 'status', 'exportedInputs');
  if (stringIn(provider, 'spec', 'type') === 'Static') {
    const id = exported[0]?.id;
    return [{ ...(getIn(provider, 'spec', 'defaultValues') as JsonObject | undefined), ...(id && { id }) }];
  }
  const hasAnswered =
    exported.length > 0 ||
    stringIn(provider, 'status', 'lastExportedRevision') !== undefined ||
    objectsIn(provider, 'status', 'conditions').some(({ type, status }) => type === 'Ready' && status === 'True');
  return hasAnswered ? exported : undefined;
}

/** What `inputs` is in each run of the templates. Throws ManifestError for what the operator refuses. */
export function combinedInputs(set: JsonObject, provided: readonly GivenInputs[]): JsonObject[] {
  const own = objectsIn(set, 'spec', 'inputs');
  if (own.length === 0 && objectsIn(set, 'spec', 'inputsFrom').length === 0) return [{}];
  const all = [...(own.length > 0 ? [{ giver: set, inputs: own }] : []), ...provided].map(({ giver, inputs }, at) => {
    const { kind, name, namespace } = refOf(giver);
    const provider = { apiVersion: giver.apiVersion ?? null, kind, name, namespace };
    return { name, inputs: inputs.map((each, index) => ({ id: madeUpId(`${at}_${index}`), ...each, provider })) };
  });
  if (stringIn(set, 'spec', 'inputStrategy', 'name') !== 'Permute') return all.flatMap(({ inputs }) => inputs);
  const countsEmpty = getIn(set, 'spec', 'inputStrategy', 'includeEmptyProviders') === true;
  const factors = all.filter(({ inputs }) => countsEmpty || inputs.length > 0);
  if (factors.length === 0) return [];
  if (factors.reduce((count, { inputs }) => count * inputs.length, 1) > MOST_PERMUTATIONS)
    throw new ManifestError(`its inputs have more than ${MOST_PERMUTATIONS} permutations`);
  let rows: JsonObject[] = [{}];
  for (const { name, inputs } of factors) {
    const key = (name.match(/[a-z\d]+/g) ?? []).join('_');
    rows = rows.flatMap((row) => inputs.map((each) => ({ ...row, [key]: each })));
  }
  return rows.map((row, index) => ({ ...row, id: madeUpId(String(index)) }));
}

function madeUpId(place: string): string {
  return `\${${MADE_UP_ID}${place}}`;
}

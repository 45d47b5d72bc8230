import { refOf } from '../../../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../../../shared/release/manifest/read-manifests.ts';
import { markUnsettled } from '../../../../shared/release/manifest/unsettled.ts';
import type { Rendering } from '../../../../shared/release/release.ts';
import { OutOfReach } from '../../../../shared/tools/argocd/fields.ts';
import { joinedDoubt } from '../../../../shared/tools/flux/held-values.ts';
import { type Doubts, inheritedDoubts, withInheritedDoubts } from '../../../../shared/tools/flux/inherited.ts';
import { inventoryOf, withoutPossibleMatches } from '../../../../shared/tools/flux/inventory.ts';
import { combinedInputs, exportedInputs, MADE_UP_ID } from '../../../../shared/tools/flux/operator/inputs.ts';
import { SET_LABELS } from '../../../../shared/tools/flux/operator/kinds.ts';
import { asGoTemplate, generatedBy, OPERATOR_TEMPLATES, templatesOf } from './templates.ts';
import { withOwnerMetadata } from '../../../../shared/tools/flux/spec.ts';
import { parseJson, stringifyJson } from '../../../../shared/value/json-text.ts';
import { equal, type JsonObject, objectIn, objectsIn } from '../../../../shared/value/json.ts';
import { unlessRefused } from '../../../render/helm/prepared-chart.ts';
import { CannotRender } from '../../../system/files/cannot-render.ts';
import { goEngine } from '../../argocd/go-engine.ts';
import type { ControllerContext } from '../../controller.ts';
import { derivedTexts, type SecretInputs, secretInputsOf, withoutSecrets } from '../secret-inputs.ts';
import { withCopiedData } from './copies.ts';

/** One side's ResourceSet, with what its declaration found. */
export interface ResourceSet {
  readonly object: JsonObject;
  readonly providers: readonly JsonObject[];
  /** Of the set and its providers, as far as the change renders them. */
  readonly manifests: readonly Manifest[];
}

const UNKNOWN_ID = { reason: 'the Flux Operator makes up the id of this input' };

export async function renderSet(
  { object, providers, manifests }: ResourceSet,
  context: ControllerContext,
): Promise<Rendering> {
  const [ref, spec, inventory] = [refOf(object), objectIn(object, 'spec') ?? {}, inventoryOf(object)];
  const file = context.rendered(ref)?.manifest?.file;
  if (inventory?.length && providers.some((each) => !exportedInputs(each)))
    throw new CannotRender('one of its providers has exported no inputs yet, so what it keeps is not known', file);
  const rows = combinedInputs(
    object,
    providers.map((giver) => ({ giver, inputs: exportedInputs(giver) ?? [] })),
  );
  const given = { spec, rows };
  const doubts = { ...inheritedDoubts(manifests), ...madeUpIds(given) };
  const render = (each: JsonObject): Promise<Rendering> => generated(each, context);

  const hidden = await secretInputsAmong([object, ...providers], context);
  const first = await render(given).catch((error: unknown) => {
    throw explained(withoutSecrets(error, hidden), file, doubts);
  });
  // A function may leave no trace of a variable, so a second render gives each another name.
  const renamed = parseJson(
    stringifyJson(given).replace(/\$\{(\w+)/g, (all, name: string) => (Object.hasOwn(doubts, name) ? `${all}_` : all)),
  );
  let made = first.manifests.map((each) =>
    withOwnerMetadata(each, { ...ref, group: SET_LABELS }, objectIn(spec, 'commonMetadata')),
  );
  made = made.map((each) => withInheritedDoubts(each, doubts));
  if (Object.keys(doubts).length > 0) {
    const second = await unlessRefused(render(objectIn(renamed) ?? {}));
    const why = { ...joinedDoubt(Object.values(doubts)), isStable: true };
    const marks = markUnsettled(first.manifests, second?.manifests ?? [], why);
    made = made.map((each, at) => withMarksOf(marks[at], each));
  }
  const { manifests: all, definitions = [], unchecked } = await withCopiedData(made, ref, context);
  const secrets = [...hidden.secrets, ...(await derivedTexts(first, given, hidden, render))];
  const marked = (each: Manifest): Manifest => ({
    ...each,
    file,
    ...(secrets.length > 0 && { secrets: [...secrets, ...(each.secrets ?? [])] }),
  });
  return {
    manifests: all.map(marked),
    definitions: definitions.map(marked),
    inventory: inventory && withoutPossibleMatches(inventory, made),
    takesSecretValues: hidden.takesSecretValues,
    unchecked,
  };
}

/** `given` has the set's `spec`, and its inputs as `rows`. */
async function generated(given: JsonObject, context: ControllerContext): Promise<Rendering> {
  const [templates, rows] = [templatesOf(objectIn(given, 'spec') ?? {}), objectsIn(given, 'rows')];
  const outputs =
    templates.some(({ text }) => text.includes('<<')) && rows.length > 0
      ? await goEngine(context, OPERATOR_TEMPLATES)(templates.map(asGoTemplate), rows, true)
      : rows.map(() => templates.map(({ text }) => text));
  return { manifests: generatedBy(templates, outputs) };
}

/** None if no template asks for an id. */
function madeUpIds({ spec, rows }: { spec: JsonObject; rows: JsonObject[] }): Doubts {
  if (!templatesOf(spec).some(({ text }) => /<<.*(?:\bid\b|\binputs\b(?!\.))/.test(text))) return {};
  const names = stringifyJson(rows).match(new RegExp(`${MADE_UP_ID}\\w+`, 'g')) ?? [];
  return Object.fromEntries(names.map((name) => [name, UNKNOWN_ID]));
}

function withMarksOf(other: Manifest | undefined, manifest: Manifest): Manifest {
  const { unknownValues: own = [] } = manifest;
  const more = other?.unknownValues?.filter(({ at }) => !own.some((mark) => equal([...mark.at], [...at]))) ?? [];
  return more.length > 0 ? { ...manifest, unknownValues: [...own, ...more] } : manifest;
}

async function secretInputsAmong(objects: readonly JsonObject[], context: ControllerContext): Promise<SecretInputs> {
  const all = await Promise.all(objects.map((each) => secretInputsOf(each, [], context)));
  return {
    takesSecretValues: all.some((each) => each.takesSecretValues),
    secrets: all.flatMap((each) => each.secrets),
    liveSecrets: all.flatMap((each) => each.liveSecrets),
  };
}

/** A failure may be the fault of a variable that stands in for a value. */
function explained(error: unknown, file: string | undefined, doubts: Doubts): unknown {
  if (error instanceof OutOfReach) return new CannotRender(error.message, file);
  if (!(error instanceof ManifestError)) return error;
  const [doubt] = Object.values(doubts);
  if (!doubt) return new ManifestError(error.problem, file);
  return new CannotRender(`${error.problem}. That may be only because ${doubt.reason}`, file);
}

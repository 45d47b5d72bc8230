// A release is rendered from live objects too: its own spec, and ConfigMaps. Whoever deployed those may have put a Secret's
// value into them. So of such an object, only the texts that git has are known to be none.
import { type ObjectRef, refKey, refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { SecretTexts } from '../../../shared/release/secret/made-from.ts';
import { KUSTOMIZE_GROUP, type Reference, refIn, SOURCE_GROUP } from '../../../shared/tools/flux/references.ts';
import { deployersOf, secretTakers } from '../../../shared/tools/flux/secret-sources.ts';
import { fieldsIn } from '../../../shared/tools/flux/spec.ts';
import { getIn, type Json, type JsonObject, objectIn, scalarsIn } from '../../../shared/value/json.ts';
import { parseYamlValue, YamlSyntaxError } from '../../../shared/value/yaml/read.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import type { ControllerContext } from '../controller.ts';
import { Build } from './build.ts';
import { controllerFlags } from './common.ts';
import { sourceOf } from './source.ts';

export interface SecretInputs {
  /** Whether the release takes any value from a Secret, at first hand or not. */
  readonly takesSecretValues: boolean;
  /** The texts that it is given and that are, or may be, made from a Secret's value. */
  readonly secrets: readonly string[];
  /** Those of them that come from live objects. */
  readonly liveSecrets: readonly string[];
}

/** The fields of a spec whose texts end up in the release's objects, besides `postBuild.substitute`. */
const GIVING_FIELDS = ['patches', 'images', 'commonMetadata', 'values', 'postRenderers'];

/** `object` is a Kustomization or a HelmRelease, as this side of the change leaves it. */
export async function secretInputsOf(
  object: JsonObject,
  references: readonly Reference[],
  context: ControllerContext,
): Promise<SecretInputs> {
  const own = refOf(object);
  const maps = references.filter(({ ref }) => ref.kind === 'ConfigMap');
  const inputs = [
    { ref: own, manifest: context.rendered(own)?.manifest, texts: givenTexts(object) },
    ...maps.map(({ ref, manifest, held }) => {
      const values = held.state === 'present' ? Object.values(held.values) : [];
      return { ref, manifest, texts: piecesOf(values.flatMap((value) => ('text' in value ? value.text : []))) };
    }),
  ];
  const liveSecrets: string[] = [];
  for (const { ref, manifest, texts } of inputs) {
    const live = await context.liveObject(ref);
    if (texts.length === 0 || live.state !== 'present' || !(await isFromSecretTaker(live.object, context))) continue;
    const inGit = new Set(manifest ? piecesOf(manifest.object) : await textsInGit(live.object, context));
    liveSecrets.push(...texts.filter((text) => !inGit.has(text)));
  }
  const secrets = [...liveSecrets, ...inputs.flatMap(({ manifest }) => manifest?.secrets ?? [])];
  const takesSecretValues =
    references.some(({ ref }) => ref.kind === 'Secret') ||
    (await takesAny([own, ...deployersOf(object), ...maps.map(({ ref }) => ref)], context));
  return { takesSecretValues, secrets, liveSecrets };
}

/** A render's error, which may quote what it was given. */
export function withoutSecrets(error: unknown, { secrets }: SecretInputs): unknown {
  if (!(error instanceof ManifestError)) return error;
  const parts = [new SecretTexts({ known: secrets }).inProse(error.problem), error.file, error.line] as const;
  return error instanceof CannotRender ? new CannotRender(...parts) : new ManifestError(...parts);
}

function isFromSecretTaker(object: JsonObject, context: ControllerContext): Promise<boolean> {
  return takesAny(deployersOf(object), context);
}

async function takesAny(refs: readonly ObjectRef[], context: ControllerContext): Promise<boolean> {
  const source: Pick<LiveSource, 'read'> = {
    read: (wanted) => Promise.all(wanted.map((ref) => context.liveObject(ref))),
  };
  return [...(await secretTakers(refs, source)).values()].includes(true);
}

/** What the Kustomization that deploys a live object builds for it, before it substitutes. */
async function textsInGit(object: JsonObject, context: ControllerContext): Promise<string[]> {
  const ref = refOf(object);
  const [deployer] = deployersOf(object);
  const parent = deployer?.group === KUSTOMIZE_GROUP ? await context.liveObject(deployer) : undefined;
  if (parent?.state !== 'present') return [];
  const key = `unsubstituted ${context.cluster} ${context.side} ${refKey(refOf(parent.object))}`;
  const built = await context.once(key, () => builtFromGit(parent.object, context));
  const own = built.filter(({ object: each }) => sameKind(refOf(each), ref) && refOf(each).name === ref.name);
  // The parent's patches are live too.
  const doubtful = new Set((await isFromSecretTaker(parent.object, context)) ? givenTexts(parent.object) : []);
  return own.flatMap((manifest) => piecesOf(manifest.object)).filter((text) => !doubtful.has(text));
}

/** Nothing if it is of another repository, or does not build. */
async function builtFromGit(kustomization: JsonObject, context: ControllerContext): Promise<readonly Manifest[]> {
  const spec = objectIn(kustomization, 'spec') ?? {};
  const ref = refIn(objectIn(spec, 'sourceRef'), SOURCE_GROUP, refOf(kustomization).namespace);
  try {
    const { own } = await sourceOf(ref, context);
    return own ? (await new Build(own, spec).run(context, await controllerFlags('kustomize', context))).manifests : [];
  } catch (error) {
    if (error instanceof ManifestError || error instanceof CannotRun) return [];
    throw error;
  }
}

function givenTexts(object: JsonObject): string[] {
  const spec = objectIn(object, 'spec') ?? {};
  return piecesOf([fieldsIn(spec, GIVING_FIELDS), getIn(spec, 'postBuild', 'substitute') ?? null]);
}

/** A patch or a file of values is YAML within a text, and its values are used one by one. */
function piecesOf(value: Json): string[] {
  return scalarsIn(value).flatMap((text) => {
    try {
      const inner = /^\s*[{[]|\n|: /.test(text) ? parseYamlValue(text) : null;
      return inner !== null && typeof inner === 'object' ? piecesOf(inner) : text;
    } catch (error) {
      if (error instanceof YamlSyntaxError) return text;
      throw error;
    }
  });
}

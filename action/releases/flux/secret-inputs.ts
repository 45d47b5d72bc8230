// A release is rendered from live objects too: its own spec, and ConfigMaps. Whoever deployed those may have put a Secret's
// value into them, or decrypted one. So of such an object, only the texts that git has are known to be none.
import { type ObjectRef, refKey, refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import { objectOf } from '../../../shared/cluster/cluster.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { ManifestError, type ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import { SecretTexts } from '../../../shared/release/secret/made-from.ts';
import { KUSTOMIZE_GROUP, type Reference, refIn, SOURCE_GROUP } from '../../../shared/tools/flux/references.ts';
import { deployersOf, secretTakers, valueSourcesOf } from '../../../shared/tools/flux/secret-sources.ts';
import { fieldsIn } from '../../../shared/tools/flux/spec.ts';
import { standIn } from '../../../shared/tools/helm/stand-ins.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import {
  equal,
  getIn,
  isNumber,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  objectIn,
  objectsIn,
  scalarsIn,
} from '../../../shared/value/json.ts';
import { parseYamlValue, YamlSyntaxError } from '../../../shared/value/yaml/read.ts';
import { unlessRefused } from '../../render/helm/prepared-chart.ts';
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
/** The same for a ResourceSet and its providers. */
const GIVING_SET_FIELDS = ['inputs', 'resources', 'resourcesTemplate', 'steps', 'defaultValues'];
/** The same for an Application's source. */
export const GIVING_SOURCE_FIELDS = ['helm', 'kustomize', 'directory', 'plugin'];

/** `object` is a Kustomization, a HelmRelease or the like, or an Application that Flux deploys, as this side of the change leaves it. */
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
  let isGivenAny = false;
  for (const { ref, manifest, texts } of inputs) {
    const live = await context.liveObject(ref);
    if (live.state !== 'present' || !(await mayHoldSecrets(live.object, context))) continue;
    isGivenAny = true;
    if (texts.length === 0) continue;
    const inGit = new Set(manifest ? piecesOf(manifest.object) : await textsInGit(live.object, context));
    liveSecrets.push(...texts.filter((text) => !inGit.has(text)));
  }
  const secrets = [...liveSecrets, ...inputs.flatMap(({ manifest }) => manifest?.secrets ?? [])];
  const takesSecretValues =
    isGivenAny ||
    references.some(({ ref }) => ref.kind === 'Secret') ||
    (await takesAny([own, ...deployersOf(object), ...maps.map(({ ref }) => ref)], context));
  return { takesSecretValues, secrets, liveSecrets };
}

/** A render's error, which may quote what it was given. */
export function withoutSecrets(error: unknown, { secrets }: SecretInputs): unknown {
  if (!(error instanceof ManifestError)) return error;
  const parts = [new SecretTexts({ known: secrets }).inProse(error.problem), error.file, error.line] as const;
  if (!(error instanceof CannotRender)) return new ManifestError(...parts);
  // An address that holds a Secret's value is not shown, so it cannot be accepted either.
  return new CannotRender(...parts, parts[0] === error.problem ? error.untrusted : undefined);
}

/** A chart can encode or cut up what it is given. What it makes of a Secret's value changes when that is replaced. */
export async function derivedTexts(
  rendering: Rendering,
  given: JsonObject,
  { liveSecrets }: SecretInputs,
  render: (given: JsonObject) => Promise<Rendering>,
): Promise<string[]> {
  const standingIn = mapValues(given, (value) => withStandIns(value, liveSecrets));
  if (equal(standingIn, given)) return [];
  const [texts = [], shared] = [rendering, await unlessRefused(render(standingIn))].map((each) =>
    each?.manifests.flatMap(({ object }) => scalarsIn(object)),
  );
  const kept = new Set(shared);
  return texts.filter((text) => !kept.has(text));
}

function withStandIns(value: Json, secrets: readonly string[]): Json {
  if (Array.isArray(value)) return value.map((item) => withStandIns(item, secrets));
  if (isObject(value)) return mapValues(value, (member) => withStandIns(member, secrets));
  if (!piecesOf(value).some((piece) => secrets.some((secret) => piece.includes(secret)))) return value;
  if (isNumber(value)) return Number(value) + 1;
  const inner = typeof value === 'string' ? yamlIn(value) : undefined;
  return inner ? stringifyJson(withStandIns(inner, secrets)) : standIn('value', 'second');
}

async function mayHoldSecrets(object: JsonObject, context: ControllerContext): Promise<boolean> {
  return (await takesAny(deployersOf(object), context)) || takesDecrypted(object, context);
}

/** Whether a live object is encrypted in git, or its deployer takes values from one that is. */
async function takesDecrypted(object: JsonObject, context: ControllerContext): Promise<boolean> {
  const reached = new Map([[refKey(refOf(object)), object]]);
  for (const each of reached.values()) {
    const parent = await parentOf(each, context);
    if (parent && getIn(parent, 'spec', 'decryption')) {
      const { manifests, encrypted = [] } = await builtFor(each, parent, context);
      // Of one that is in no build here, nothing can be told.
      if (encrypted.length > 0 || manifests.length === 0) return true;
    }
    for (const ref of [...deployersOf(each), ...(each === object ? [] : valueSourcesOf(each))]) {
      const giver = await context.liveObject(ref);
      if (giver.state === 'present' && !reached.has(refKey(ref))) reached.set(refKey(ref), giver.object);
    }
  }
  return false;
}

async function takesAny(refs: readonly ObjectRef[], context: ControllerContext): Promise<boolean> {
  const source: Pick<LiveSource, 'read'> = {
    read: (wanted) => Promise.all(wanted.map((ref) => context.liveObject(ref))),
  };
  return [...(await secretTakers(refs, source)).values()].includes(true);
}

/** What the Kustomization that deploys a live object builds for it, before it decrypts and substitutes. */
async function textsInGit(object: JsonObject, context: ControllerContext): Promise<string[]> {
  const parent = await parentOf(object, context);
  if (!parent) return [];
  const { manifests, encrypted = [] } = await builtFor(object, parent, context);
  // The parent's patches are live too.
  const doubtful = new Set((await mayHoldSecrets(parent, context)) ? givenTexts(parent) : []);
  return [...manifests, ...encrypted].flatMap((each) => piecesOf(each.object)).filter((text) => !doubtful.has(text));
}

/** The live Kustomization that deploys an object. */
async function parentOf(object: JsonObject, context: ControllerContext): Promise<JsonObject | undefined> {
  const [deployer] = deployersOf(object);
  return deployer?.group === KUSTOMIZE_GROUP ? objectOf(await context.liveObject(deployer)) : undefined;
}

async function builtFor(object: JsonObject, parent: JsonObject, context: ControllerContext): Promise<ManifestFile> {
  const ref = refOf(object);
  const key = `unsubstituted ${context.cluster} ${context.side} ${refKey(refOf(parent))}`;
  const { manifests, encrypted = [] } = await context.once(key, () => builtFromGit(parent, context));
  const isOwn = ({ object: each }: Manifest): boolean => sameKind(refOf(each), ref) && refOf(each).name === ref.name;
  return { manifests: manifests.filter(isOwn), encrypted: encrypted.filter(isOwn) };
}

/** Nothing if it is of another repository, or does not build. */
async function builtFromGit(kustomization: JsonObject, context: ControllerContext): Promise<ManifestFile> {
  const spec = objectIn(kustomization, 'spec') ?? {};
  const ref = refIn(objectIn(spec, 'sourceRef'), SOURCE_GROUP, refOf(kustomization).namespace);
  try {
    const { own } = await sourceOf(ref, context);
    if (own) return await new Build(own, spec).run(context, await controllerFlags('kustomize', context));
  } catch (error) {
    if (!(error instanceof ManifestError || error instanceof CannotRun)) throw error;
  }
  return { manifests: [] };
}

function givenTexts(object: JsonObject): string[] {
  const spec = objectIn(object, 'spec') ?? {};
  const sources = [objectIn(spec, 'source') ?? {}, ...objectsIn(spec, 'sources')];
  return piecesOf([
    fieldsIn(spec, [...GIVING_FIELDS, ...GIVING_SET_FIELDS]),
    getIn(spec, 'postBuild', 'substitute') ?? null,
    ...sources.map((source) => fieldsIn(source, GIVING_SOURCE_FIELDS)),
  ]);
}

/** A patch or a file of values is YAML within a text, and its values are used one by one. */
function piecesOf(value: Json): string[] {
  return scalarsIn(value).flatMap((text) => {
    const inner = yamlIn(text);
    return inner ? piecesOf(inner) : text;
  });
}

/** The map or the list that a text spells, if it spells one. */
function yamlIn(text: string): Json | undefined {
  try {
    const inner = /^\s*[{[]|\n|: /.test(text) ? parseYamlValue(text) : null;
    return Array.isArray(inner) || isObject(inner) ? inner : undefined;
  } catch (error) {
    if (error instanceof YamlSyntaxError) return undefined;
    throw error;
  }
}

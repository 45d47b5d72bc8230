// ksops decrypts Secrets while Kustomize builds. Here they go through the build as they are, encrypted, so that all else
// in the overlay is forecast.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { readManifests } from '../../../shared/release/manifest/read-manifests.ts';
import { annotationOf } from '../../../shared/tools/metadata.ts';
import { SOPS_VALUE } from '../../../shared/tools/flux/held-values.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import {
  type Json,
  type JsonObject,
  listIn,
  objectIn,
  objectsIn,
  stringIn,
  stringsIn,
  withIn,
} from '../../../shared/value/json.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import { parseYamlValue } from '../../../shared/value/yaml/read.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import type { Tree } from '../../system/files/tree.ts';
import { type Sandbox, writeWithFolders } from '../sandbox.ts';
import { isKsops, type KsopsGenerator } from './generators.ts';

/** The generators of one overlay, taken out of its copy in a sandbox. */
export interface KsopsStandIns {
  /** Those whose very names are encrypted, and which Kustomize therefore does not get. */
  readonly nameless: readonly Manifest[];
  /** Given if a name ends in a hash of the decrypted values. After it, a build gives other hashes. */
  readonly vary?: () => void;
}

const NEEDS_HASH = 'kustomize.config.k8s.io/needs-hash';
const BEHAVIOR = 'kustomize.config.k8s.io/behavior';
/** What Kustomize makes of `NEEDS_HASH` in a generator's output. */
const HASHED = ['metadata', 'annotations', 'internal.config.kubernetes.io/needsHashSuffix'];

export async function replaceKsops(
  generators: readonly KsopsGenerator[],
  tree: Tree,
  sandbox: Sandbox,
): Promise<KsopsStandIns> {
  const nameless: Manifest[] = [];
  const hashed = new Map<string, JsonObject>();
  for (const [file, some] of groupedBy(generators, (each) => each.file)) {
    const copy = sandbox.pathOf(file);
    let kustomization = objectIn(parseYamlValue(readFileSync(copy, 'utf8'))) ?? {};
    const append = (key: string, item: Json): void => {
      kustomization = { ...kustomization, [key]: [...listIn(kustomization, key), item] };
    };
    const settings = some.flatMap(({ documents }) => documents.filter(isKsops));
    const made = (await Promise.all(settings.map((each) => generatedBy(each, file, tree)))).flat();
    for (const [index, manifest] of made.entries()) {
      const { object } = manifest;
      if (stringifyJson([object.kind ?? '', stringIn(object, 'metadata', 'name') ?? '']).includes(SOPS_VALUE)) {
        nameless.push(manifest);
        continue;
      }
      const path = join(dirname(copy), `.fieldgate-ksops-${index}.json`);
      const plain = [NEEDS_HASH, BEHAVIOR].reduce(
        (rest, key) => withIn(rest, ['metadata', 'annotations', key], undefined),
        object,
      );
      const isHashed = annotationOf(object, NEEDS_HASH) === 'true';
      const written = isHashed ? withIn(plain, HASHED, 'enabled') : plain;
      writeWithFolders(path, stringifyJson(written));
      const isPatch = /^(?:merge|replace)$/.test(annotationOf(object, BEHAVIOR) ?? '');
      if (isPatch) append('patches', { path: basename(path) });
      else append('resources', basename(path));
      if (isHashed || isPatch) hashed.set(path, written);
    }
    const others = (entry: Json): Json[] =>
      some
        .find((each) => each.entry === entry)
        ?.documents.filter((each) => !isKsops(each))
        .map((each) => stringifyJson(each)) ?? [entry];
    writeWithFolders(
      copy,
      stringifyJson({ ...kustomization, generators: listIn(kustomization, 'generators').flatMap(others) }),
    );
  }
  const vary = (): void => {
    for (const [path, object] of hashed) writeWithFolders(path, stringifyJson(withIn(object, ['data', 'other'], '')));
  };
  return { nameless, vary: hashed.size > 0 ? vary : undefined };
}

/** `file` is the kustomization, in whose folder ksops runs. */
async function generatedBy(settings: JsonObject, file: string, tree: Tree): Promise<Manifest[]> {
  const pathOf = (name: string): string => resolve(dirname(file), name);
  const made: Manifest[] = [];
  for (const path of stringsIn(settings, 'files').map(pathOf)) {
    const { manifests, encrypted = [] } = readManifests(await tree.readText(path), { file: tree.nameOf(path) });
    if (manifests.length > 0 || encrypted.length === 0)
      throw new CannotRender('ksops is given a file that is no manifest encrypted with SOPS', tree.nameOf(path));
    made.push(...encrypted);
  }
  for (const secret of objectsIn(settings, 'secretFrom')) {
    const stringData: JsonObject = {};
    const mac = createHash('sha256');
    for (const key of ['files', 'binaryFiles', 'envs']) {
      for (const source of stringsIn(secret, key)) {
        const [name = '', path = name] = source.split('=');
        const content = Buffer.from(await tree.read(pathOf(path)));
        const keys = key === 'envs' ? (content.toString().match(/^(?!sops_)[\w.-]+(?==)/gm) ?? []) : [basename(name)];
        for (const each of keys) stringData[each] = `${SOPS_VALUE}type:str]`;
        mac.update(content);
      }
    }
    const { metadata = {}, type = 'Opaque' } = secret;
    const object = { apiVersion: 'v1', kind: 'Secret', metadata, type, stringData, sops: { mac: mac.digest('hex') } };
    made.push({ object, file: tree.nameOf(file) });
  }
  return made;
}

// What source-controller pulls for an OCIRepository.
import { resolve } from 'node:path';
import { withinBudget } from '../../../shared/value/budget.ts';
import { matchesPattern } from '../../../shared/apiserver/custom/pattern.ts';
import { CannotTell } from '../../../shared/apiserver/meta/status.ts';
import { type JsonObject, stringIn } from '../../../shared/value/json.ts';
import { unpackArchive } from '../../render/helm/chart-archive.ts';
import { RegistryRepository } from '../../render/helm/registry.ts';
import type { Trust } from '../../render/trust.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import { memoryTree } from '../../system/files/memory-tree.ts';
import { type Artifact, checkout } from './artifact.ts';
import { newestTag } from './version-range.ts';

const ROOT = resolve('/artifact');

/** The newest tag that fits an OCIRepository's `semver` and `semverFilter`, if its tags can be listed. */
export async function tagInRange(spec: JsonObject, trust: Trust): Promise<string | undefined> {
  const [range = '', filter] = ['semver', 'semverFilter'].map((key) => stringIn(spec, 'ref', key));
  const tags = (await (await repositoryOf(spec, trust)).tags()) ?? [];
  return newestTag(filter ? fitting(tags, filter) : tags, range);
}

function fitting(tags: readonly string[], filter: string): string[] {
  try {
    return withinBudget(() => tags.filter((tag) => matchesPattern(filter, tag)));
  } catch (error) {
    throw error instanceof CannotTell ? new CannotRender(`the semverFilter "${filter}" cannot be applied`) : error;
  }
}

/** The files under a tag or a digest. Undefined if they are out of reach. */
export async function pulled(spec: JsonObject, reference: string, trust: Trust): Promise<Artifact | undefined> {
  const repository = await repositoryOf(spec, trust);
  const type = stringIn(spec, 'layerSelector', 'mediaType');
  const layer = (await repository.manifest(reference))?.layers.find(({ mediaType }) => !type || mediaType === type);
  const archive = layer && (await repository.layer(layer));
  if (!archive) return undefined;
  const name = `${stringIn(spec, 'url')}@${reference}`;
  const files = await unpackArchive(archive);
  if (!files) throw new CannotRender(`${name} is no archive of plain files that can be read`);
  const artifact = checkout(memoryTree(ROOT, files, `${name}:`), ROOT, stringIn(spec, 'ignore'));
  // A layer that is copied is never unpacked, so nothing of it is left out.
  return stringIn(spec, 'layerSelector', 'operation') === 'copy' ? { ...artifact, keeps: async () => true } : artifact;
}

async function repositoryOf(spec: JsonObject, trust: Trust): Promise<RegistryRepository> {
  const url = stringIn(spec, 'url') ?? '';
  await trust.requireChart(url);
  return new RegistryRepository(url, spec.insecure === true);
}

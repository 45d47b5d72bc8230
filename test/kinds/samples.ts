import { readdirSync, readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';

export interface Sample {
  /** `Kind/name`. */
  id: string;
  type: ResourceType;
  manifest: any;
}

const FOLDER = new URL('samples/', import.meta.url);
const registry = new Registry();

/** Valid manifests of the built-in kinds. */
export const SAMPLES: Sample[] = readdirSync(FOLDER)
  .flatMap((file) => parseAllDocuments(readFileSync(new URL(file, FOLDER), 'utf8')))
  .map((document) => document.toJS())
  .map((manifest) => ({
    id: `${manifest.kind}/${manifest.metadata.name}`,
    type: registry.byKind(manifest.apiVersion, manifest.kind)!,
    manifest,
  }));

export function sample(id: string): Sample {
  const found = SAMPLES.find((each) => each.id === id);
  if (!found) throw new Error(`No sample is named ${id}`);
  return found;
}

import { refOf } from '../apiserver/meta/object-ref.ts';
import { ApiError } from '../apiserver/meta/status.ts';
import { DEFAULT_MANAGER } from '../tools/fieldgate.ts';
import { fieldStep, indexStep, type Path } from '../apiserver/fields/path.ts';
import type { Manifest } from '../release/manifest/manifest.ts';
import type { PlanOptions } from '../release/options.ts';
import { documentRef, isDocument } from '../apiserver/meta/document-kinds.ts';
import { type PartialDocument, readPartial } from './partial.ts';
import { type Member, readStack, stackManager } from './stack.ts';
import type { Release, Releases } from '../release/release.ts';
import type { Obstacle } from '../release/report/report.ts';

/** A document as a repository declares it. */
export interface Declared extends PartialDocument {
  readonly manifest: Manifest;
  readonly options: PlanOptions;
  readonly manager: string;
  /** The stack that lists it. */
  readonly stack?: string;
  /** Only for a stack. */
  readonly members?: readonly Member[];
  /** Why nothing more can be said of it. */
  readonly obstacle?: Obstacle;
}

export function declare(manifest: Manifest, options: PlanOptions): Declared {
  const written = refOf(manifest.object);
  const ref = documentRef(isDocument(written) ? written.kind : 'App', written.name);
  const { stack } = manifest;
  const writer = ref.kind === 'Stack' ? ref.name : stack;
  const manager = writer === undefined ? (options.fieldManager ?? DEFAULT_MANAGER) : stackManager(writer);
  const bare = { ref, manifest, options, manager, stack, sent: {}, resourceVersions: [] };
  const [doubt] = manifest.unknownValues ?? [];
  if (doubt) {
    return {
      ...bare,
      obstacle: { outcome: 'unknown', reason: `it holds a value that is not settled: ${doubt.reason}` },
    };
  }
  try {
    if (ref.kind !== 'Stack') return { ...bare, ...readPartial(manifest.object, ref) };
    return { ...bare, ...readStack(manifest.object, ref) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { ...bare, obstacle: { outcome: 'invalid', reason: error.message } };
  }
}

/** The releases with each stack's members as manifests of their own, after it. */
export function withMembersListed({ head, base }: Releases): Releases {
  const listed = (release: Release): Release => {
    const { manifests, definitions = [], options } = release;
    const withMembers = (manifest: Manifest): Manifest[] => [manifest, ...membersIn(manifest, options)];
    return { ...release, manifests: manifests.flatMap(withMembers), definitions: definitions.flatMap(withMembers) };
  };
  return { head: head.map(listed), base: base?.map(listed) };
}

function membersIn(manifest: Manifest, options: PlanOptions): Manifest[] {
  if (manifest.object.kind !== 'Stack') return [];
  const { ref, members = [] } = declare(manifest, options);
  const { file, line, lineOf, isUntouched } = manifest;
  return members.map(({ body, at }) => {
    const root = at.map((key) => (typeof key === 'number' ? indexStep(key) : fieldStep(key)));
    const place = { file, line: lineOf?.(root) ?? line, lineOf: (path: Path) => lineOf?.([...root, ...path]) };
    return { ...place, object: body, stack: ref.name, isUntouched };
  });
}

import { describeRef } from '../../shared/apiserver/meta/object-ref.ts';
import { mapEnv } from '../../shared/release/secret/env.ts';
import { type OwnedLine, ownedLines } from '../../shared/drift/owned-lines.ts';
import type { HistoryEntry } from '../../shared/drift/tracking.ts';
import { SCHEMALESS } from '../../shared/apiserver/schema/schema.ts';
import { MASK } from '../../shared/release/secret/mask.ts';
import { stringIn } from '../../shared/value/json.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { namedDocument, readNamed } from './documents/named-document.ts';
import { namedInWorker, resolveName } from './edit/named-object.ts';
import { type SourceOptions, withLiveSources } from '../cluster/live/sources.ts';

export interface OwnersOptions extends SourceOptions {
  /** `KIND/NAME`. */
  readonly object: string;
  readonly namespace?: string;
}

/** A live object as YAML, with each field's owners. */
export async function owners(options: OwnersOptions): Promise<OwnedLine[]> {
  const document = await namedDocument(options.object, options);
  if (document)
    return ownedLines(
      mapEnv(await readNamed(document), () => MASK),
      SCHEMALESS,
    );
  return withLiveSources(options, async (sources) => {
    const source = await sources.open(options.cluster);
    const { ref, registry } = await resolveName(options.object, options.namespace, source);
    const [lookup] = await source.read([ref]);
    if (lookup?.state !== 'present') {
      throw new CannotRun(`${describeRef(ref)}: ${lookup && 'reason' in lookup ? lookup.reason : 'not found'}`);
    }
    const type = registry.byKind(stringIn(lookup.object, 'apiVersion') ?? '', ref.kind);
    return ownedLines(lookup.object, type?.schema);
  });
}

/** Who changed which of an object's fields, oldest first. */
export async function history(options: OwnersOptions): Promise<readonly HistoryEntry[]> {
  if (options.server === undefined) throw new CannotRun('only a Worker keeps history: give --server');
  const { ref, client } = await namedInWorker(options.object, options);
  return (await client.history(ref)).history;
}

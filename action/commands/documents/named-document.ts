import { type DocumentRef, documentRef, kindCalled } from '../../../shared/apiserver/meta/document-kinds.ts';
import { CRD, describeRef } from '../../../shared/apiserver/meta/object-ref.ts';
import { type JsonObject, stringIn } from '../../../shared/value/json.ts';
import { type SourceOptions, withLiveSources } from '../../cluster/live/sources.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { DocumentClient } from './client.ts';

export interface NamedDocument {
  readonly ref: DocumentRef;
  readonly client: DocumentClient;
}

/** The document that `KIND/NAME` means, if it means one. A cluster's own kind of the same name comes first. */
export async function namedDocument(written: string, options: SourceOptions): Promise<NamedDocument | undefined> {
  const [, word = '', name = ''] = /^([^/]+)\/(.+)$/.exec(written) ?? [];
  const kind = kindCalled(word);
  if (!kind || options.server === undefined) return undefined;
  if (options.cluster !== undefined) {
    const definitions = await withLiveSources(options, async (sources) =>
      (await sources.open(options.cluster)).list(CRD),
    );
    if (definitions.some((definition) => stringIn(definition, 'spec', 'names', 'kind') === kind)) return undefined;
  }
  return { ref: documentRef(kind, name), client: new DocumentClient(options) };
}

export async function readNamed({ ref, client }: NamedDocument): Promise<JsonObject> {
  const lookup = await client.lookUp(ref);
  if (lookup.state === 'present') return lookup.object;
  throw new CannotRun(`${describeRef(ref)}: ${'reason' in lookup ? lookup.reason : 'not found'}`);
}

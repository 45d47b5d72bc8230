import { FieldSet } from '../../../shared/apiserver/fields/field-set.ts';
import { formatPath } from '../../../shared/apiserver/fields/path.ts';
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Conflict } from '../../../shared/apiserver/ownership/conflict.ts';
import { ownersOf } from '../../../shared/apiserver/ownership/owner.ts';
import type { Schema } from '../../../shared/apiserver/schema/schema.ts';
import { stampers, stampFor, stampOf, withStamp } from '../../../shared/drift/stamp.ts';
import { fieldsToCede, withoutCeded } from '../../../shared/release/ceding.ts';
import type { CedeRule } from '../../../shared/release/options.ts';
import { STAMP_PATH } from '../../../shared/release/watched-fields.ts';
import { equal, isEmpty, type JsonObject, objectIn, withIn } from '../../../shared/value/json.ts';
import { APPLY_PATCH, isRefusal, type KubeRefusal, type KubeServer, tolerating } from '../../cluster/kube/kube-api.ts';

export interface ApplySettings {
  readonly manager: string;
  readonly force: boolean;
  readonly dryRun: boolean;
  readonly cede: readonly CedeRule[];
}

export interface Destination {
  readonly server: KubeServer;
  readonly path: string;
  /** Asked for only when fields are ceded. */
  readonly schema: () => Promise<Schema>;
}

export interface Applied {
  readonly outcome: 'created' | 'configured' | 'unchanged';
  /** The fields that were left to their owners. */
  readonly ceded: readonly string[];
}

/** These move without any change to what was applied. */
const BOOKKEEPING = [['status'], ...['managedFields', 'resourceVersion', 'generation'].map((key) => ['metadata', key])];

/** Applies one object, cedes what the rules say, and stamps the result. Rejects with the server's KubeRefusal. */
export async function applyObject(
  manifest: JsonObject,
  destination: Destination,
  settings: ApplySettings,
): Promise<Applied> {
  const { manager, cede, dryRun } = settings;
  const before = await read(destination);
  // Sending the stamp again lets an apply that changes nothing write nothing.
  const stamp = stampers(before).some((owner) => owner.manager === manager) ? stampOf(before) : undefined;
  const { body, live, ceded } = await applyCeding(withStamp(manifest, stamp), destination, settings);

  const newStamp = stampFor(live, manager, cede);
  if (!dryRun && newStamp !== stamp) await applyStamp(withStamp(body, newStamp), destination, settings);
  const outcome = !before ? 'created' : equal(contentOf(before), contentOf(live)) ? 'unchanged' : 'configured';
  return { outcome, ceded: ceded.paths().map(formatPath) };
}

async function applyCeding(
  body: JsonObject,
  destination: Destination,
  settings: ApplySettings,
): Promise<{ body: JsonObject; live: JsonObject; ceded: FieldSet }> {
  const { cede, force } = settings;
  const mayCede = cede.length > 0;
  try {
    // Forcing at once would take the ceded fields too.
    return {
      body,
      live: await send(body, destination, { ...settings, force: force && !mayCede }),
      ceded: FieldSet.EMPTY,
    };
  } catch (error) {
    if (!mayCede || !isRefusal(error, 409) || causesOf(error).length === 0) throw error;
    const conflicts = conflictsIn(error, await read(destination));
    const ceded =
      (force || conflicts.length === causesOf(error).length) && fieldsToCede(cede, refOf(body), conflicts, force);
    if (!ceded) throw error;
    const rest = withoutCeded(body, ceded, await destination.schema());
    return { body: rest, live: await send(rest, destination, settings), ceded };
  }
}

/** An object has one stamp, that of whoever applied last. Only it is ever taken from another manager here. */
async function applyStamp(body: JsonObject, destination: Destination, settings: ApplySettings): Promise<void> {
  try {
    await send(body, destination, { ...settings, force: false });
  } catch (error) {
    const fields = isRefusal(error, 409) ? causesOf(error).map(({ field }) => field) : [];
    if (fields.length === 0 || fields.some((field) => field !== formatPath(STAMP_PATH))) throw error;
    await send(body, destination, { ...settings, force: true });
  }
}

function send(
  body: JsonObject,
  { server, path }: Destination,
  { manager, force, dryRun }: ApplySettings,
): Promise<JsonObject> {
  const query = {
    fieldManager: manager,
    fieldValidation: 'Strict',
    force: String(force),
    dryRun: dryRun ? 'All' : undefined,
  };
  return server.patch(path, { contentType: APPLY_PATCH, body }, query);
}

function read({ server, path }: Destination): Promise<JsonObject | undefined> {
  return tolerating(server.get(path), 404);
}

function causesOf({ status }: KubeRefusal): { field?: string; message: string }[] {
  return (status.details?.causes ?? []).filter(({ reason }) => reason === 'FieldManagerConflict');
}

/** The server spells paths in a way that cannot be parsed, so each cause is looked up among the owners' fields. */
function conflictsIn(refusal: KubeRefusal, live: JsonObject | undefined): Conflict[] {
  const owned = ownersOf(live).map((owner) => ({
    owner,
    paths: new Map(owner.fields.paths().map((path) => [formatPath(path), path])),
  }));
  return causesOf(refusal).flatMap(({ field = '', message }) => {
    const named = owned.filter(({ owner }) => message.startsWith(`conflict with ${JSON.stringify(owner.manager)}`));
    return named
      .flatMap(({ owner, paths }) => (paths.has(field) ? [{ owner, path: paths.get(field) ?? [] }] : []))
      .slice(0, 1);
  });
}

function contentOf(object: JsonObject): JsonObject {
  const content = BOOKKEEPING.reduce((rest, keys) => withIn(rest, keys, undefined), withStamp(object, undefined));
  const annotations = objectIn(content, 'metadata', 'annotations');
  return annotations && isEmpty(annotations) ? withIn(content, ['metadata', 'annotations'], undefined) : content;
}

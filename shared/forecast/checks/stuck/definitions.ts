// The server takes a CRD whatever its stored objects hold, and whichever versions their releases write.
import { convertsByWebhook, customKindOf, servedTypes, servedVersion } from '../../../apiserver/custom/definition.ts';
import { rootSchemaOf } from '../../../apiserver/custom/structural.ts';
import { valueErrors } from '../../../apiserver/custom/validation.ts';
import { schemaErrors, UNDECLARED } from '../../../apiserver/merge/schema-errors.ts';
import { CRD, describeRef, namespaceRef, refKey, refOf, sameKind } from '../../../apiserver/meta/object-ref.ts';
import { ApiError } from '../../../apiserver/meta/status.ts';
import type { ResourceType } from '../../../apiserver/schema/resource-type.ts';
import { describeRelease } from '../../../release/release.ts';
import { keptIn } from '../../../value/grouping.ts';
import { equal, getIn, type JsonObject, withIn } from '../../../value/json.ts';
import { unlessThrown } from '../../../value/unless-thrown.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { type Consequence, findingOn, unreadOn } from '../consequence.ts';
import type { Edit } from '../graph/graph.ts';
import { type DeployingRelease, deployingReleases } from './deploying-release.ts';

const AT = ['spec', 'versions'];

/** Warns on each CRD whose change keeps a release from deploying one of its objects. */
export async function checkDefinitions(change: RehearsedChange): Promise<CheckFinding[]> {
  const edits = change.graph.edits.filter(
    ({ ref, before, after }) => sameKind(ref, CRD) && before && !equal(getIn(before, ...AT), getIn(after, ...AT)),
  );
  if (edits.length === 0) return [];
  const [releaseOf, inChange] = [deployingReleases(change), new Map<string, DeployingRelease | 'passed over'>()];
  for (const [{ ref, release, apiVersion, leavesGit }, { outcome }] of change.objects) {
    const own = { name: describeRelease(release.id), apiVersion, isCurrent: true };
    // One that is refused already has its own entry.
    inChange.set(refKey(ref), leavesGit || (outcome === 'invalid' && !release.options.isSetOff) ? 'passed over' : own);
  }
  const findings = edits.map(async (edit): Promise<CheckFinding[]> => {
    const kind = customKindOf(edit.before ?? {});
    const { objects, gap } = await change.graph.list([kind], '', 'before');
    // Of each release, the first object with each kind of trouble stands for all.
    const found = new Map<string, Consequence>();
    for (const live of objects) {
      const [ref, own] = [refOf(live), inChange.get(refKey(refOf(live)))];
      if (own === 'passed over' || change.graph.deletionOf(namespaceRef(ref.namespace))) continue;
      const object = change.graph.editOf(ref)?.after ?? live;
      if (edit.after && change.graph.deletionOf(ref, object)) continue;
      const release = own ?? (await releaseOf(live));
      const trouble = lostVersion(edit, object, release) ?? misfit(edit, object, release);
      if (trouble) keptIn(found, `${release?.name} ${trouble.certain} ${trouble.fix}`, () => trouble);
    }
    const warnings = [...found.values()].map((trouble) => findingOn(edit, trouble));
    if (gap === undefined) return warnings;
    const message = `Whether the objects of ${describeRef(edit.ref)} can still be deployed: ${gap}.`;
    return [...warnings, unreadOn(edit, message, 'object-skipped')];
  });
  return (await Promise.all(findings)).flat();
}

function typeIn(definition: JsonObject | undefined, apiVersion: unknown): ResourceType | undefined {
  return definition && servedTypes(definition).find((type) => type.apiVersion === apiVersion);
}

function lostVersion(edit: Edit, object: JsonObject, release: DeployingRelease | undefined): Consequence | undefined {
  if (!release || !typeIn(edit.before, release.apiVersion) || typeIn(edit.after, release.apiVersion)) return undefined;
  const { name = 'A release', apiVersion, isCurrent } = release;
  const message =
    `${name} ${isCurrent ? 'deploys' : 'last wrote'} ${describeRef(refOf(object))} as ${apiVersion}, which is no longer ` +
    `served, so its next deployment ${isCurrent ? 'fails' : 'may fail'}.`;
  const fix = 'Keep serving that version until no release has a manifest in it.';
  return { code: 'release-stuck', certain: isCurrent, at: AT, message, fix };
}

function misfit(edit: Edit, object: JsonObject, release: DeployingRelease | undefined): Consequence | undefined {
  // Only its webhook knows what an object is in another version than the one that was read.
  const isConverted = convertsByWebhook(edit.after ?? {});
  const apiVersion = (!isConverted && release?.apiVersion) || object.apiVersion;
  const [was, is] = [typeIn(edit.before, apiVersion), typeIn(edit.after, apiVersion)];
  if (!was || !is || equal(servedVersion(was)?.schema, servedVersion(is)?.schema)) return undefined;
  const newAmong = (faults: (type: ResourceType, object: JsonObject) => string[]): string | undefined => {
    const now = faults(is, object);
    const old = new Set(now.length > 0 ? faults(was, object) : []);
    // A step into a list may quote a value.
    return now
      .filter((field) => !old.has(field))
      .sort()[0]
      ?.replace(/\[.*\]/s, '[]');
  };
  const subject = `${describeRef(refOf(object))}${release?.name ? ` of ${release.name}` : ''}`;
  const retyped = newAmong(mistypedFields);
  if (retyped) {
    const message = `${subject} holds ${retyped} in a type that the new schema refuses, so every server-side apply of it fails from then on.`;
    const fix =
      'Keep the type, and add a field or a version for the new one. Or first remove the field from the stored objects.';
    return { code: 'release-stuck', certain: !isConverted, at: AT, message, fix };
  }
  const refused = newAmong(refusedFields);
  if (!refused) return undefined;
  const message = `${subject} does not meet the new schema at ${refused}, so it may be refused when it is next edited or made again.`;
  return {
    code: 'release-stuck',
    certain: false,
    at: AT,
    message,
    fix: 'First bring the object in line with the new schema.',
  };
}

function mistypedFields({ schema }: ResourceType, object: JsonObject): string[] {
  const errors = schemaErrors(withIn(object, ['metadata'], undefined), schema, 'allow');
  return errors.filter(({ message }) => message !== UNDECLARED).map(({ path }) => path);
}

/** The status is its controller's to mend. */
function refusedFields(type: ResourceType, object: JsonObject): string[] {
  const root = rootSchemaOf(type.definition ?? {}, servedVersion(type) ?? {});
  const errors = unlessThrown(ApiError, () =>
    valueErrors(
      type.rules.decode(object, () => {}),
      undefined,
      root,
      '',
    ),
  );
  return (errors ?? []).map(({ field }) => `.${field}`).filter((field) => !/^\.(?:status\b|<)/.test(field));
}

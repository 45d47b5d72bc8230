// The charts' texts tell which values a new version may have dropped, and Helm decides. So a value that is still read
// through a subchart, a global or a whole map gives no warning.
import { describeRelease, type Release, releaseKey } from '../../release/release.ts';
import type { RenderedChart } from '../../release/rendered-chart.ts';
import { equal, getIn, isEmpty, isNumber, isObject, type Json, mapValues, withIn } from '../../value/json.ts';
import { listed } from '../../value/text/wording.ts';
import type { ReleaseObject } from '../rehearse/release-objects.ts';
import type { CheckFinding, RehearsedChange } from './check.ts';

/** Each costs up to three renders. */
const MOST_TRIED = 20;

/** Warns of each value that had an effect with a release's old chart, is still set, and has none with the new one. */
export async function checkIgnoredValues(change: RehearsedChange): Promise<CheckFinding[]> {
  const { head, base = [] } = change.releases;
  const old = new Map(base.map(({ id, charts }) => [releaseKey(id), charts]));
  const findings: CheckFinding[] = [];
  for (const release of head) {
    for (const [index, chart] of (release.charts ?? []).entries()) {
      const was = old.get(releaseKey(release.id))?.[index];
      const names = was && !equal([...was.texts()], [...chart.texts()]) ? await droppedValues(was, chart) : [];
      const cause = names.length > 0 && causeOf(release, change);
      if (!cause) continue;
      const message =
        `The chart ${chart.title()} no longer reads ${listed(names, MOST_TRIED)}, which ` +
        `${describeRelease(release.id)} sets, so this upgrade drops ${names.length > 1 ? 'their' : 'its'} effect.`;
      const fix = "Look up what replaces it in the chart's values.yaml or release notes, and rename or remove it.";
      const { ref, apiVersion } = cause;
      // The new chart may do by itself what the value asked for.
      const warning = { code: 'value-ignored', certain: false, path: [], message, fix } as const;
      findings.push({ release: cause.release, ref, apiVersion, warning });
    }
  }
  return findings;
}

/** The last key of each is one that the old chart names, so none tells what only a Secret holds. */
async function droppedValues(was: RenderedChart, is: RenderedChart): Promise<string[]> {
  const [before, after] = [was.values(), is.values()];
  const dropped: string[] = [];
  const paths = Object.keys(after).map((key) => [key]);
  let tried = 0;
  for (const keys of paths) {
    const value = getIn(after, ...keys) ?? null;
    if (value === null || (typeof value === 'object' && isEmpty(value)) || getIn(before, ...keys) === undefined)
      continue;
    const mentions = is.mentionsOf(keys);
    if (was.mentionsOf(keys).some((mention) => !mentions.includes(mention)) && tried++ < MOST_TRIED) {
      const isRead =
        (await is.differsWith(withIn(after, keys, altered(value)))) !== false ||
        (await is.differsWith(withIn(after, keys, undefined))) !== false;
      if (!isRead) {
        if (await was.differsWith(withIn(before, keys, undefined))) dropped.push(keys.join('.'));
        continue;
      }
    }
    if (isObject(value)) paths.push(...Object.keys(value).map((key) => [...keys, key]));
  }
  return dropped.sort();
}

/** Leaving a value out shows nothing where it equals the chart's default. */
function altered(value: Json): Json {
  if (isObject(value)) return mapValues(value, altered);
  if (Array.isArray(value)) return value.map(altered);
  if (isNumber(value)) return Number(value) + 1;
  return typeof value === 'string' ? `${value}x` : value === null ? null : !value;
}

/** The object that declares the release, if the change has it, or else one that the upgrade writes. */
function causeOf(release: Release, { objects }: RehearsedChange): ReleaseObject | undefined {
  const { kind, namespace, name } = release.id;
  const all = [...objects.keys()];
  const own = all.filter((each) => releaseKey(each.release.id) === releaseKey(release.id));
  return (
    all.find(({ ref }) => ref.kind === kind && ref.namespace === namespace && ref.name === name) ??
    own.find((each) => objects.get(each)?.outcome === 'update') ??
    own[0]
  );
}

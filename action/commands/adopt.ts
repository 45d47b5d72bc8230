import { resolve } from 'node:path';
import { describeRef, sameKind, splitApiVersion } from '../../shared/apiserver/meta/object-ref.ts';
import type { ObjectReport, Report } from '../../shared/release/report/report.ts';
import { type LiveSources, withLiveSources } from '../cluster/live/sources.ts';
import { STANDARD_INPUT } from '../releases/targets/scope.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { findRepository, resolveCommit } from '../system/git/repository.ts';
import { type Adoption, findAdoption } from './adopt/search.ts';
import { saveFiles } from './adopt/save.ts';
import type { CheckOptions } from './check.ts';
import { drift, type DriftOptions } from './drift.ts';
import { resolveName } from './edit/named-object.ts';

/** A pull request's check waits for these. */
const MOST_RENDERS_IN_CHECK = 12;

/** Edits the files on disk so that they say what is live, in the objects named as `KIND/NAME` or else in all. */
export async function adopt(names: readonly string[], options: DriftOptions): Promise<Adoption> {
  if ([options.live, ...options.paths].includes(STANDARD_INPUT))
    throw new CannotRun('adopt reads its input more than once, so give it files and not standard input');
  const adoption = await adoptionOfDrift((await drift(options)).report, options, names);
  saveFiles(adoption);
  return adoption;
}

/** The edits that would end the drift in a report. */
export async function adoptionOfDrift(
  report: Report,
  options: DriftOptions,
  names: readonly string[] = [],
): Promise<Adoption> {
  const root = findRepository(resolve(options.cwd, options.paths[0] ?? '.')) ?? findRepository(options.cwd);
  if (!root) throw new CannotRun('adopt edits a git repository, and this folder is in none');
  return withLiveSources(options, async (sources) => {
    const objects = names.length === 0 ? report.objects : await named(names, report, options.namespace, sources);
    const edits = objects.flatMap((object) =>
      object.drift.map(({ path, live, mayBePending }) => ({ object, path, live, mayBePending })),
    );
    // Drift that could not be looked for is not adopted either.
    const unknown = objects
      .filter(({ outcome }) => outcome === 'unknown')
      .map((object) => ({ object, path: '', reason: object.reason ?? 'it could not be compared' }));
    if (edits.length === 0) return { root, files: [], adopted: [], left: unknown, parts: [] };
    const survey = { ...options, onlyDeclared: true, isForDrift: true, onNote: undefined };
    const trial = { ...survey, base: await resolveCommit(root, 'HEAD'), exactBase: true };
    const adoption = await findAdoption(edits, { survey, trial }, sources);
    return { ...adoption, left: [...adoption.left, ...unknown] };
  });
}

/** The edits that would keep the live values which a checked change overwrites without meaning to. */
export async function adoptionOfOverwrites(report: Report, options: CheckOptions): Promise<Adoption | undefined> {
  const edits = report.objects.flatMap((object) =>
    object.overwrites.filter(({ origin }) => origin !== 'change').map(({ path, live }) => ({ object, path, live })),
  );
  if (edits.length === 0) return undefined;
  const quiet = { ...options, onNote: undefined };
  const search = { survey: quiet, trial: quiet, mostRenders: MOST_RENDERS_IN_CHECK };
  return withLiveSources(options, (sources) => findAdoption(edits, search, sources));
}

async function named(
  names: readonly string[],
  { objects }: Report,
  namespace: string | undefined,
  sources: LiveSources,
): Promise<ObjectReport[]> {
  const source = await sources.open(objects.find(({ cluster }) => cluster)?.cluster);
  const found = new Set<ObjectReport>();
  for (const written of names) {
    const { ref } = await resolveName(written, namespace, source);
    const some = objects.filter(
      (object) =>
        sameKind({ group: splitApiVersion(object.apiVersion).group, kind: object.kind }, ref) &&
        object.name === ref.name &&
        (namespace === undefined || (object.namespace ?? namespace) === namespace),
    );
    // Any release that could not be rendered may hold it.
    const holders = some.length > 0 ? some : objects.filter(({ apiVersion }) => apiVersion === '');
    if (holders.length === 0)
      throw new CannotRun(`no release of this repository renders ${describeRef({ ...ref, namespace })}`);
    for (const object of holders) found.add(object);
  }
  return [...found];
}

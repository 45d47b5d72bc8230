// Tries edits in memory, and keeps those after which a render differs in the hot-fixed fields alone.
import { groupedBy, keptIn } from '../../../shared/value/grouping.ts';
import type { LiveSources } from '../../cluster/live/sources.ts';
import type { Selection } from '../../config/selection.ts';
import { discover } from '../../releases/discover.ts';
import { slashedPath } from '../../system/files/path-pattern.ts';
import { inWorkspace } from '../../system/git/workspace.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { doubtAbout } from './doubt.ts';
import { Draft, type EditedFile } from './draft.ts';
import { type HotFix, type LiveEdit, mayBeFromSecret, traceEdit } from './hot-fix.ts';
import { type Part, partsOf } from './parts.ts';
import { proposalsFor } from './proposals.ts';
import { Sharing } from './sharing.ts';
import { effectOf, type Renders } from './trial.ts';

export interface Adoption {
  readonly root: string;
  readonly files: readonly EditedFile[];
  /** `file` is from the repository's top. */
  readonly adopted: readonly (LiveEdit & { readonly file: string })[];
  readonly left: readonly (LiveEdit & { readonly reason: string })[];
  /** The releases that were looked at. */
  readonly parts: readonly Part[];
}

export interface SearchOptions {
  /** Renders the releases of the live edits. */
  readonly survey: Selection;
  /** Has a base, and renders only what differs from that. Its base says what is trusted, as in a check. */
  readonly trial: Selection;
  readonly mostRenders?: number;
}

const MOST_RENDERS_OF_FIELD = 8;

/** Finds the edits that make git say what is live. It writes nothing. */
export function findAdoption(
  edits: readonly LiveEdit[],
  options: SearchOptions,
  sources: LiveSources,
): Promise<Adoption> {
  return inWorkspace({ cwd: options.survey.cwd, paths: options.survey.paths }, async ({ root, head }) => {
    const draft = await Draft.open(root);
    const discovery = await discover({ ...options.survey, namesFromRoot: true }, sources);
    const parts = partsOf(discovery, 'head', root);
    const search = new Search(draft, await Sharing.read(draft, head), parts, options, sources);
    const evidence = { isDrift: options.survey.isForDrift === true, humanManagers: discovery.config.peopleTools };
    const fixes: HotFix[] = [];
    for (const edit of edits) {
      const traced = await traceEdit(edit, parts, () =>
        sources.open(edit.object.cluster, discovery.config.staleAfterSeconds),
      );
      const judged = typeof traced === 'string' ? traced : (doubtAbout(traced, evidence) ?? traced);
      if (typeof judged === 'string') search.left.push({ ...edit, reason: judged });
      else fixes.push(judged);
    }
    for (const some of groupedBy(fixes, ({ part }) => part).values()) await search.adopt(some);
    return { root, files: draft.edited, adopted: search.adopted, left: search.left, parts };
  });
}

class Search {
  readonly adopted: Adoption['adopted'][number][] = [];
  readonly left: Adoption['left'][number][] = [];
  readonly #shared = new Map<string, boolean>();
  #known: Renders | undefined;
  #renders = 0;

  constructor(
    private readonly draft: Draft,
    private readonly sharing: Sharing,
    private readonly parts: readonly Part[],
    private readonly options: SearchOptions,
    private readonly sources: LiveSources,
  ) {}

  /** The hot-fixes of one part. One edit may give several, as where two containers take the same tag. */
  async adopt(fixes: readonly HotFix[]): Promise<void> {
    const open = new Set(fixes);
    const touched = new Set<string>();
    const reasons = new Map<HotFix, string>();
    for (const fix of fixes) {
      const reason = open.has(fix) && (await this.#try(fix, open, touched));
      if (reason) reasons.set(fix, reason);
    }
    for (const fix of open) this.left.push({ ...fix.edit, reason: reasons.get(fix) ?? '' });
  }

  /** Gives the reason, if no edit is kept. */
  async #try(fix: HotFix, open: Set<HotFix>, touched: Set<string>): Promise<string | undefined> {
    const { draft, sharing, parts, options } = this;
    const tried = new Set<string>();
    let reason: string | undefined;
    for (const proposal of proposalsFor(fix, draft, parts)) {
      const { file } = proposal.place;
      const name = slashedPath(draft.root, file);
      if (keptIn(this.#shared, file, () => sharing.isShared(file, parts))) {
        reason ??= `other releases take ${name} too`;
        continue;
      }
      if (tried.size === MOST_RENDERS_OF_FIELD || this.#renders === options.mostRenders)
        return reason ?? 'none of the likeliest edits gives the live value';
      const text = draft.textWith(proposal);
      if (text === undefined || tried.has(name + text)) continue;
      tried.add(name + text);
      this.#renders += 1;
      const known = (this.#known ??= await this.#render(new Map(), []));
      const trial = await this.#render(new Map(draft.texts).set(file, text), [...touched, file]).catch(unlessRefused);
      const effect = trial && effectOf(file, trial, known, [fix, ...open]);
      if (!trial || !effect?.settled.includes(fix)) continue;
      if (effect.harm) {
        reason = `an edit of ${name} ${effect.harm}`;
        continue;
      }
      draft.keep(file, text);
      touched.add(file);
      this.#known = { base: known.base, head: new Map([...known.head, ...trial.head]) };
      for (const each of effect.settled) if (open.delete(each)) this.adopted.push({ ...each.edit, file: name });
      return undefined;
    }
    if (mayBeFromSecret(fix)) reason ??= 'the field may take its value from a Secret that was not read';
    return reason ?? 'no value in this repository gives the field';
  }

  async #render(texts: ReadonlyMap<string, string>, touched: readonly string[]): Promise<Renders> {
    const selection = { ...this.options.trial, changedOnly: true, edits: { texts, touched } };
    const discovery = await discover(selection, this.sources);
    const [base = new Map(), head = new Map()] = (['base', 'head'] as const).map((side) => {
      const parts = partsOf(discovery, side, this.draft.root).filter(({ release }) => !release.options.isSetOff);
      return new Map(parts.map((part) => [part.key, part]));
    });
    return { base, head };
  }
}

/** The same render worked without the edit, so the edit is at fault. */
function unlessRefused(error: unknown): undefined {
  if (error instanceof ManifestError) return undefined;
  throw error;
}

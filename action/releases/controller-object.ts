import { type ObjectRef, refKey, refOf, sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import { relationOf } from '../../shared/release/origin.ts';
import { type Unmodelled, unmodelledIn } from '../../shared/tools/settings.ts';
import { equal, type JsonObject } from '../../shared/value/json.ts';
import type { ClusterView, Renders, Side, Subject } from './cluster-view.ts';
import type { Controller, ControllerContext, LiveRun } from './controller.ts';
import type { DeclaredRelease } from './declared-release.ts';
import { showsFailure, showsRender } from './live-status.ts';

export interface Declaration {
  readonly release: DeclaredRelease | undefined;
  /** Whether a render has a say in anything that it read. */
  readonly isRendered: boolean;
}

type Later = { pin?: string; follows?: string };
/** The ranges of this repository's tags that were met, and those of them that bring a tag in place of the change. */
type Ranges = { readonly met: Set<string>; readonly moved: readonly string[] };

interface Known extends Declaration {
  /** The objects and kinds that were read for it. */
  readonly subjects: Subject[];
  readonly ranges: ReadonlySet<string>;
  /** The latest round in which it is known to hold. */
  renders: Renders;
}

/** An object that declares a release, such as an Application. Its controller is asked again only if what it read has changed. */
export class ControllerObject {
  readonly #ref: ObjectRef;
  readonly #controller: Controller;
  readonly view: ClusterView;
  readonly #run: LiveRun;
  readonly #known: Record<Side | 'live', Known | undefined> = { head: undefined, base: undefined, live: undefined };

  constructor(ref: ObjectRef, controller: Controller, view: ClusterView, run: LiveRun) {
    this.#ref = ref;
    this.#controller = controller;
    this.view = view;
    this.#run = run;
  }

  /** The last answer for this side, if it still holds. */
  current(side: Side | 'live'): Declaration | undefined {
    const known = this.#known[side];
    const view = this.view;
    if (!known || known.renders === view.rendered) return known;
    if (!known.subjects.every((subject) => view.isAsIn(known.renders, subject))) return undefined;
    known.renders = view.rendered;
    return known;
  }

  async declared(side: Side | 'live'): Promise<Declaration> {
    const current = this.current(side);
    if (current) return current;
    let known = await this.#declare(side, []);
    // A release that the change moves to a range gets, at the merge, a tag that exists already.
    if (side === 'head' && known.isRendered && known.ranges.size > 0 && this.#run.trees.base) {
      await this.declared('base');
      const { base } = this.#known;
      const moved = base?.release ? [...known.ranges].filter((range) => !base.ranges.has(range)) : [];
      if (moved.length > 0) known = await this.#declare(side, moved);
    }
    return (this.#known[side] = known);
  }

  async #declare(side: Side | 'live', moved: readonly string[]): Promise<Known> {
    const view = this.view;
    const { trees, trust, remoteTrees } = this.#run;
    const subjects: Subject[] = [];
    const later: Later = {};
    const met = new Set<string>();
    const used = new Set<JsonObject>();
    const context = this.#context(side, subjects, later, { met, moved }, used);
    const found = await context.get(this.#ref);
    const declared = found.state === 'present' && (await this.#controller.declared(found.object, context));
    const live = await context.liveObject(this.#ref);
    const mayBeBroken = live.state === 'present' && !showsRender(live.object);
    const hasFailed = live.state === 'present' && showsFailure(live.object);
    const release = declared
      ? { ...declared, ...later, home: view.name, mayBeBroken, hasFailed, unmodelled: () => this.#unmodelled(used) }
      : undefined;
    const isRendered = subjects.some((subject) => view.isRendered(subject));
    // A change must not make its own sources trusted, so an object that head's render has altered adds none.
    if (side !== 'head' || !isRendered || !trees.base) {
      trust.add(release?.remotes ?? []);
      if (later.pin) remoteTrees.deployedPins.add(later.pin);
    }
    return { release, isRendered, subjects, ranges: met, renders: view.rendered };
  }

  /** Another object of its own kind, such as one that it waits for, answers for itself. */
  #unmodelled(used: ReadonlySet<JsonObject>): Unmodelled[] {
    return [...used].flatMap((object) => {
      const ref = refOf(object);
      const table = this.#controller.tables?.find((each) => sameKind(each, ref));
      const isPeer = sameKind(ref, this.#ref) && refKey(ref) !== refKey(this.#ref);
      return table && !isPeer ? unmodelledIn(object, table) : [];
    });
  }

  /** It adds what is read through it to `subjects` and `used`, and the sources that get the change later to `later`. */
  #context(
    side: Side | 'live',
    subjects: Subject[],
    later: Later,
    ranges: Ranges,
    used: Set<JsonObject>,
  ): ControllerContext {
    const view = this.view;
    const run = this.#run;
    return {
      ...run,
      side,
      tree: (side === 'base' && run.trees.base) || run.trees.head,
      cluster: view.name,
      follows(source) {
        const { revision = 'HEAD', artifact } = source;
        const relation = relationOf(run.origin, source);
        if (relation === 'range' && !artifact) {
          if (ranges.moved.includes(revision)) return false;
          ranges.met.add(revision);
        }
        if (relation === 'pin') later.pin = revision.replace(/^refs\/(?:heads|tags)\//, '');
        else if (relation && artifact) later.follows = `this repository's artifact ${artifact}`;
        else if (relation === 'range') later.follows = `the tags ${revision} of this repository`;
        if (relation === 'range') return !run.selection.isForDrift;
        return relation === 'pin' ? run.isPromoted === true : relation === 'branch';
      },
      async get(ref) {
        const key = refKey(ref);
        subjects.push(key);
        const found = await view.get(side, ref, key);
        if (found.state === 'present') used.add(found.object);
        return found;
      },
      async list({ group, kind }) {
        subjects.push({ group, kind });
        const lookups = await Promise.all((await view.refsOf({ group, kind })).map((ref) => view.get(side, ref)));
        return lookups.flatMap((lookup) => (lookup.state === 'present' ? [lookup.object] : []));
      },
      rendered(ref) {
        const key = refKey(ref);
        subjects.push(key);
        const said = view.rendered.get(key);
        const manifest = side === 'live' ? undefined : said?.manifests?.[side];
        return said && { manifest, isEdited: !equal(said.base, said.head), isRemade: side === 'head' && said.isRemade };
      },
      liveObject: (ref) => view.get('live', ref),
      liveObjects: (kind) => view.list(kind),
      preload: ({ group, kind }) => view.gapIn({ group, kind }),
    };
  }
}

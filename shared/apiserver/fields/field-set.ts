import { groupedBy } from '../../value/grouping.ts';
import { compareText, isEmpty, isObject, type Json, type JsonObject } from '../../value/json.ts';
import { keyStep, parseStep, type Path, PathError, type Step, valueStep } from './path.ts';

type Children = ReadonlyMap<Step, FieldSet>;

const NO_CHILDREN: Children = new Map();

/** An immutable set of paths, as a tree. Holding a path says nothing about the paths above or below it. */
export class FieldSet {
  static readonly EMPTY = new FieldSet(false, NO_CHILDREN);
  /** Holds the empty path alone: the value itself. */
  static readonly SELF = new FieldSet(true, NO_CHILDREN);

  /** Most writes leave most of a set as it was read, so its FieldsV1 need not be built again. */
  #encoded: JsonObject | undefined;

  private constructor(
    /** Whether the path that leads to this node is in the set. */
    readonly member: boolean,
    /** None of them is empty. */
    readonly children: Children,
  ) {}

  static node(member: boolean, children: Children = NO_CHILDREN): FieldSet {
    if (children.size > 0) return new FieldSet(member, children);
    return member ? FieldSet.SELF : FieldSet.EMPTY;
  }

  static of(paths: Iterable<Path>): FieldSet {
    const children = new Map<Step, FieldSet>();
    const groups = groupedBy(paths, ([step]) => step);
    for (const [step, group] of groups)
      if (step !== undefined) children.set(step, FieldSet.of(group.map((path) => path.slice(1))));
    return FieldSet.node(groups.has(undefined), children);
  }

  /** Throws a PathError for anything that is not FieldsV1. */
  static fromFieldsV1(fields: Json): FieldSet {
    const set = FieldSet.#decode(fields);
    return set.member ? FieldSet.node(false, set.children) : set;
  }

  static #decode(fields: Json | undefined): FieldSet {
    if (fields === null) return FieldSet.SELF;
    if (!isObject(fields)) throw new PathError('FieldsV1 holds a value that is not a map');
    let children: Map<Step, FieldSet> | undefined;
    let member = false;
    let isCanonical = true;
    for (const key in fields) {
      const inner = fields[key];
      const isLeaf = isObject(inner) && isEmpty(inner);
      if (key === '.') {
        member = true;
        isCanonical &&= isLeaf;
        continue;
      }
      const step = canonicalStep(key);
      const child = isLeaf ? FieldSet.SELF : FieldSet.#decode(inner);
      (children ??= new Map()).set(step, child);
      isCanonical &&= step === key && (isLeaf || child.#encoded === inner);
    }
    if (!children) return FieldSet.SELF;
    const set = new FieldSet(member, children);
    if (isCanonical) set.#encoded = fields;
    return set;
  }

  toFieldsV1(): JsonObject {
    if (this.#encoded) return this.#encoded;
    const fields: JsonObject = this.member && this.children.size > 0 ? { '.': {} } : {};
    for (const step of this.#steps()) fields[step] = this.child(step).toFieldsV1();
    return fields;
  }

  get isEmpty(): boolean {
    return this === FieldSet.EMPTY;
  }

  child(step: Step): FieldSet {
    return this.children.get(step) ?? FieldSet.EMPTY;
  }

  /** What the set holds at and below a path. */
  at(path: Path): FieldSet {
    return path.reduce<FieldSet>((node, step) => node.child(step), this);
  }

  has(path: Path): boolean {
    return this.at(path).member;
  }

  /** In the order in which the server lists conflicts: at each level its members first, then what lies deeper. */
  paths(prefix: Path = []): Path[] {
    const steps = this.#steps();
    const members = steps.filter((step) => this.child(step).member).map((step) => [...prefix, step]);
    return [...members, ...steps.flatMap((step) => this.child(step).paths([...prefix, step]))];
  }

  /** The paths with no other path below them. */
  leaves(prefix: Path = []): Path[] {
    if (this.children.size === 0) return this.member ? [prefix] : [];
    return this.#steps().flatMap((step) => this.child(step).leaves([...prefix, step]));
  }

  union(other: FieldSet): FieldSet {
    if (other === this || other.isEmpty) return this;
    if (this.isEmpty) return other;
    const children = new Map(this.children);
    for (const [step, child] of other.children) children.set(step, this.child(step).union(child));
    return FieldSet.node(this.member || other.member, children);
  }

  intersection(other: FieldSet): FieldSet {
    if (other === this) return this;
    if (other.isEmpty) return other;
    const [few, many] = this.children.size <= other.children.size ? [this, other] : [other, this];
    return few.map(this.member && other.member, (child, step) => child.intersection(many.child(step)));
  }

  difference(other: FieldSet): FieldSet {
    if (other.isEmpty) return this;
    if (other === this) return FieldSet.EMPTY;
    return this.map(this.member && !other.member, (child, step) => child.difference(other.child(step)));
  }

  /** Leaves out the paths of `roots` and all that lies below them. */
  withoutSubtrees(roots: FieldSet): FieldSet {
    if (roots.member) return FieldSet.EMPTY;
    if (roots.isEmpty || this.children.size === 0) return this;
    return this.map(this.member, (child, step) => child.withoutSubtrees(roots.child(step)));
  }

  equals(other: FieldSet): boolean {
    if (other === this) return true;
    if (this.member !== other.member || this.children.size !== other.children.size) return false;
    for (const step of this.children.keys()) if (!this.child(step).equals(other.child(step))) return false;
    return true;
  }

  /** Rebuilds this node from its transformed children, or returns it as it is if nothing differs. */
  map(member: boolean, transform: (child: FieldSet, step: Step) => FieldSet): FieldSet {
    const children = new Map<Step, FieldSet>();
    let differs = member !== this.member;
    for (const [step, child] of this.children) {
      const next = transform(child, step);
      differs ||= next !== child;
      if (!next.isEmpty) children.set(step, next);
    }
    return differs ? FieldSet.node(member, children) : this;
  }

  #steps(): Step[] {
    return [...this.children.keys()].sort(compareText);
  }
}

function canonicalStep(key: string): Step {
  if (key.startsWith('f:')) return key;
  const parsed = parseStep(key);
  if (parsed.type === 'key') return keyStep(parsed.key);
  return parsed.type === 'value' ? valueStep(parsed.value) : key;
}

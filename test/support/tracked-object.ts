import { refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { write } from '../../shared/apiserver/api/write.ts';
import { timestamp, type Verb } from '../../shared/apiserver/meta/write-request.ts';
import { track } from '../../shared/drift/baseline.ts';
import { baselineReport } from '../../shared/drift/baseline-report.ts';
import { indexOf } from '../../shared/drift/drift-index.ts';
import type { DriftQuery } from '../../shared/drift/drift-report.ts';
import type { Tracking } from '../../shared/drift/tracking.ts';
import type { JsonObject } from '../../shared/value/json.ts';

/** One object written through the engine, a minute apart, and tracked as a standalone cluster or a sync would. */
export class TrackedObject {
  live: JsonObject | undefined;
  tracking: Tracking | undefined;
  time = Date.parse('2030-01-01T00:00:00Z');
  secondsPerWrite = 60;
  /** While false, a sync misses the writes. */
  isWatched = true;
  readonly ref;
  readonly type;
  #seen: JsonObject | undefined;
  #writes = 0;

  constructor(
    manifest: JsonObject,
    readonly mode: 'standalone' | 'sync' = 'standalone',
  ) {
    this.ref = refOf(manifest);
    this.type = new Registry().byKind(manifest.apiVersion as string, this.ref.kind)!;
  }

  get now() {
    return timestamp(this.time);
  }

  apply(manager: string, body: JsonObject, force = false) {
    return this.write(manager, { verb: 'apply', body, force });
  }

  patch(manager: string, body: JsonObject, subresource?: 'status' | 'scale') {
    return this.write(manager, { verb: 'patch', patchType: subresource ? 'merge' : 'strategic', body }, subresource);
  }

  scale(replicas: number, manager = 'kubectl') {
    return this.patch(manager, { spec: { replicas } }, 'scale');
  }

  write(manager: string, verb: Verb, subresource?: 'status' | 'scale') {
    this.time += this.secondsPerWrite * 1000;
    this.#writes += 1;
    const { now } = this;
    const stamps = { now, uid: `uid-${this.#writes}`, resourceVersion: String(this.#writes) };
    const { outcome, object } = write(this.type, this.live, { ...verb, ...this.ref, manager, subresource }, stamps);
    this.live = outcome === 'deleted' ? undefined : object;
    if (!this.isWatched) return this;
    const writer = this.mode === 'standalone' ? { manager, subresource } : undefined;
    const next = track(this.tracking, { before: this.#seen, after: this.live, now, schema: this.type.schema, writer });
    this.tracking = JSON.parse(JSON.stringify(next));
    this.#seen = this.live;
    return this;
  }

  report(query: Partial<DriftQuery> = {}) {
    const { ref, type, live } = this;
    const tracking = this.tracking!;
    const lookup = { state: live ? 'present' : 'absent' } as const;
    return baselineReport(
      {
        ref,
        apiVersion: type.apiVersion,
        index: indexOf(tracking, live),
        lookup,
        load: () => ({ tracking, live, type }),
      },
      { now: this.now, fieldManager: 'gitops', ...query },
    );
  }

  drift(query?: Partial<DriftQuery>) {
    return this.report(query)?.drift;
  }
}

import { write } from '../apiserver/api/write.ts';
import type { ObjectRef } from '../apiserver/meta/object-ref.ts';
import { ApiError } from '../apiserver/meta/status.ts';
import type { Admit, Verb, WriteRequest } from '../apiserver/meta/write-request.ts';
import { type Conflict, ConflictError } from '../apiserver/ownership/conflict.ts';
import { type Owner, ownersOf, withOwners } from '../apiserver/ownership/owner.ts';
import { takeOver } from '../apiserver/ownership/takeover.ts';
import type { ResourceType } from '../apiserver/schema/resource-type.ts';
import type { Warning } from '../release/report/report.ts';
import { getIn, type JsonObject, stringIn, withIn } from '../value/json.ts';

const NEW_UID = '00000000-0000-0000-0000-000000000000';

/** The deployer itself gives up, before the API server is asked. Its message never quotes a Secret's value. */
export class DeployerRefusal extends Error {
  override readonly name = 'DeployerRefusal';
}

export interface ClientSettings {
  readonly type: ResourceType;
  readonly ref: ObjectRef;
  readonly live?: JsonObject;
  readonly manager: string;
  readonly now: string;
  readonly admit?: Admit;
}

type Sending = Partial<Pick<WriteRequest, 'manager' | 'fieldValidation'>>;

/** Sends a deployer's requests to a copy of one object, and notes what they run into. A refusal throws. */
export class ObjectClient {
  object: JsonObject | undefined;
  /** What would stop the deployment. The rehearsal goes on as if it were forced, to show the rest of the change. */
  conflicts: readonly Conflict[] = [];
  /** Conflicts that the deployer got round by leaving the fields out. */
  ceded: readonly Conflict[] = [];
  recreated = false;
  readonly takenOver: Owner[] = [];
  readonly warnings: Omit<Warning, 'path'>[] = [];
  readonly #settings: ClientSettings;

  constructor(settings: ClientSettings) {
    this.#settings = settings;
    this.object = settings.live;
  }

  /** Like kubectl, it asks the server to refuse unknown fields. */
  send(verb: Verb, { manager = this.#settings.manager, fieldValidation = 'Strict' }: Sending = {}): void {
    const { type, ref, live, now, admit } = this.#settings;
    const request: WriteRequest = { namespace: ref.namespace, name: ref.name, manager, fieldValidation, ...verb };
    const result = write(type, this.object, request, { now, admit, uid: stringIn(live, 'metadata', 'uid') ?? NEW_UID });
    this.object = result.object;
    for (const warning of result.warnings) this.dropped(warning);
  }

  apply(body: JsonObject, force: boolean): void {
    if (!force) {
      this.conflicts = this.tryApply(body);
      if (this.conflicts.length === 0) return;
    }
    this.send({ verb: 'apply', body, force: true });
  }

  /** Puts `body` in the place of the object, whichever version that has. */
  replace(body: JsonObject, sending?: Sending): void {
    const version = ['metadata', 'resourceVersion'];
    this.send({ verb: 'replace', body: withIn(body, version, getIn(this.object, ...version)) }, sending);
  }

  /** An unforced apply, which changes nothing if there are conflicts. */
  tryApply(body: JsonObject, sending?: Sending): readonly Conflict[] {
    try {
      this.send({ verb: 'apply', body, force: false }, sending);
      return [];
    } catch (error) {
      if (error instanceof ConflictError) return error.conflicts;
      throw error;
    }
  }

  /** Folds other entries of managedFields into the deployer's own. Tells whether there were any. */
  takeOver(chosen: (owner: Owner) => boolean): boolean {
    const owners = ownersOf(this.object);
    const taken = owners.filter((owner) => !owner.subresource && chosen(owner));
    if (!this.object || taken.length === 0) return false;
    this.takenOver.push(...taken);
    this.object = withOwners(this.object, takeOver(owners, this.#settings.manager, chosen));
    return true;
  }

  /** Only a refusal of `requests` has any effect. */
  dryRun(requests: () => void): void {
    const { object } = this;
    requests();
    this.object = object;
  }

  delete(): void {
    if (this.object) this.#settings.admit?.validateDeletion?.(this.object);
    this.recreated = this.#settings.live !== undefined;
    this.object = undefined;
  }

  /** Runs `requests`; if the server finds the result invalid, deletes the object and runs them again. */
  recreateIfRefused(requests: () => void): void {
    try {
      requests();
    } catch (error) {
      if (!(this.object && error instanceof ApiError && [409, 422].includes(error.status.code))) throw error;
      this.delete();
      requests();
    }
  }

  /** `what` is worded as the server words it: `unknown field "spec.replica"`. */
  dropped(what: string): void {
    this.warnings.push({ code: 'unknown-field', message: `The ${what} is dropped without an error.` });
  }
}

import { convertsByWebhook, definedTypes } from '../custom/definition.ts';
import { FieldSet } from '../fields/field-set.ts';
import { fieldPath } from '../fields/path.ts';
import { describeSchemaErrors, schemaErrors } from '../merge/schema-errors.ts';
import type { Model } from '../ownership/model.ts';
import type { Owner } from '../ownership/owner.ts';
import type { JsonObject } from '../../value/json.ts';
import { requireConversion } from './read.ts';
import type { Endpoint, ResourceType } from '../schema/resource-type.ts';
import { ApiError } from '../meta/status.ts';

/** How an endpoint of a type merges. A lenient model puts up with owners whose version the object no longer fits. */
export function mergeModel(type: ResourceType, endpoint: Endpoint, strictness: 'strict' | 'lenient'): Model {
  const { convert } = type;
  const model: Model = {
    apiVersion: type.apiVersion,
    schema: type.schema,
    unowned: FieldSet.of(type.rules.unowned[endpoint].map((keys) => fieldPath(...keys))),
    readsNullAnnotations: (type.minor ?? Infinity) >= 33,
    convert: convert ? (object) => convert(object, type.apiVersion) : type.builtIn?.converter?.convert,
    modelOf(owner, objects) {
      const versions = type.definition ? definedTypes(type.definition) : (type.builtIn?.versions() ?? []);
      const theirs = versions.find(({ kind, apiVersion }) => kind === type.kind && apiVersion === owner.apiVersion);
      if (!theirs && !type.definition) return undefined;
      // Whatever its version, a status writer's fields lie beyond the reach of the main endpoint.
      const outOfReach = endpoint === 'main' && owner.subresource === 'status';
      if (theirs && !outOfReach) requireConversion(type, owner.apiVersion);
      if (strictness === 'strict' && type.definition) requireFit(owner, theirs, objects);
      return theirs && (type.definition || type.builtIn?.converter?.from === owner.apiVersion)
        ? mergeModel(convert ? { ...theirs, convert } : theirs, endpoint, strictness)
        : model;
    },
  };
  return model;
}

/** The server refuses an apply if it cannot show the object to each owner in that owner's version. */
function requireFit(owner: Owner, theirs: ResourceType | undefined, objects: readonly JsonObject[]): void {
  const entry = `the managedFields entry of "${owner.manager}" uses ${owner.apiVersion}`;
  if (!theirs) {
    throw new ApiError(
      500,
      undefined,
      `request to convert CR to an invalid group/version: ${entry}, which the CRD no longer has`,
    );
  }
  if (theirs.definition && convertsByWebhook(theirs.definition)) return;
  const errors = objects.flatMap((object) => schemaErrors(object, theirs.schema, 'allow'));
  if (errors.length > 0) {
    throw new ApiError(500, undefined, `failed to convert the object: ${entry}, where ${describeSchemaErrors(errors)}`);
  }
}

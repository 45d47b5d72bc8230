import { convertsByWebhook } from '../custom/definition.ts';
import type { JsonObject } from '../../value/json.ts';
import type { ResourceType } from '../schema/resource-type.ts';
import { CannotTell } from '../meta/status.ts';

/** A stored object as the server would serve it in `type`'s version. A custom one is pruned and defaulted afresh. */
export function read(type: ResourceType, stored: JsonObject): JsonObject {
  if (stored.apiVersion === type.apiVersion) return type.definition ? type.rules.persist(stored) : stored;
  const version = typeof stored.apiVersion === 'string' ? stored.apiVersion : 'no version';
  if (type.convert) return type.rules.persist(type.convert(stored, type.apiVersion));
  requireConversion(type, version);
  const { converter, versions } = type.builtIn ?? {};
  const source = versions?.().find(({ apiVersion }) => apiVersion === version);
  const [unknown] = (source && typeHolding(source, stored).builtIn?.unknownFields(stored)) ?? [];
  if (unknown) throw new CannotTell(`how ${unknown} converts from ${version} to ${type.apiVersion} is not known`);
  return type.rules.persist(converter?.convert(stored) ?? { ...stored, apiVersion: type.apiVersion });
}

/** The type in which to handle a live object: no field that it holds is dropped or refused for being unknown. */
export function typeHolding(type: ResourceType, live: JsonObject | undefined): ResourceType {
  return (live && type.builtIn?.holding(live)) ?? type;
}

/** A CRD without a conversion webhook converts by renaming `apiVersion`, and a few built-in kinds have a converter. */
export function requireConversion(type: ResourceType, otherVersion: string): void {
  const { definition, builtIn, convert, kind, apiVersion } = type;
  if (definition ? convert || !convertsByWebhook(definition) : builtIn?.converter?.from === otherVersion) return;
  const converter = definition ? "the CRD's conversion webhook" : 'the API server';
  throw new CannotTell(
    `this ${kind} needs a conversion between ${otherVersion} and ${apiVersion}, which only ${converter} can make`,
  );
}

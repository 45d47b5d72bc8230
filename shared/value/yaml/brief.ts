import { isObject, type Json, type JsonObject } from '../json.ts';
import { inline } from './write.ts';

const BRIEF_LENGTH = 80;

/** A value as one short line of YAML. Undefined if it does not fit, which is found without reading all of it. */
export function briefYaml(value: Json, room = BRIEF_LENGTH): string | undefined {
  if (room < 0 || (typeof value === 'string' && value.length > room)) return undefined;
  if (!Array.isArray(value) && !isObject(value)) return inline(value);
  const isList = Array.isArray(value);
  let text = '';
  for (const key of Object.keys(value)) {
    const member = (value as JsonObject)[key] ?? null;
    const lead = `${text && `${text}, `}${isList ? '' : `${inFlow(key, inline(key))}: `}`;
    const shown = briefYaml(member, room - lead.length - 2);
    if (shown === undefined) return undefined;
    text = lead + inFlow(member, shown);
  }
  return isList ? `[${text}]` : `{${text}}`;
}

function inFlow(value: Json, text: string): string {
  return typeof value === 'string' && value === text && /[,[\]{}]/.test(text) ? JSON.stringify(text) : text;
}

// A ResourceSet's templates are Go's, with other delimiters and with `inputs` as a function. They are respelled for the
// engine that runs an ApplicationSet's.
import { describeRef, refKey, refOf } from '../../../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../../../shared/release/manifest/manifest.ts';
import { ManifestError, readManifests } from '../../../../shared/release/manifest/read-manifests.ts';
import { isObject, type Json, type JsonObject, objectsIn, stringIn } from '../../../../shared/value/json.ts';
import { stringifyYaml } from '../../../../shared/value/yaml/write.ts';
import { QUOTED, type TemplateDialect } from '../../../../shared/tools/argocd/go-template.ts';
import { asGoWrites } from '../../../../shared/tools/flux/substitute.ts';
import { isDisabled } from '../../../../shared/tools/flux/operator/kinds.ts';

export interface SetTemplate {
  readonly text: string;
  /** Without `steps`, all are of one. */
  readonly step: number;
}

const PIECE = new RegExp(String.raw`<<((?:${QUOTED}|[^"'\x60])*?)(?:>>|$)|\{+`, 'g');
const WORD = new RegExp(String.raw`${QUOTED}|[$.\w]+`, 'g');

export const OPERATOR_TEMPLATES: TemplateDialect = {
  tool: 'the Flux Operator',
  giver: 'input',
  functions: `
{{- define "normalize" }}{{ fail "there is no function normalize" }}{{ end }}
{{- define "slugify" }}
  {{- $words := last . | lower | replace "&" "and" | replace "@" "at" | replace "'" "" | replace "\\"" "" }}
  {{- $slug := regexReplaceAll "[^a-z0-9_]+" $words "-" | trimAll "-_" }}
  {{- $whole := regexFind "^.{0,63}-" $slug | trimSuffix "-" }}
  {{- if and $whole (gt (len $slug) 63) }}{{ $whole }}{{ else }}{{ trunc 63 $slug }}{{ end }}
{{- end }}
`,
};

/** In their order of precedence. */
export function templatesOf(spec: JsonObject): SetTemplate[] {
  return [spec, ...objectsIn(spec, 'steps')].flatMap((part, step) => {
    const whole = stringIn(part, 'resourcesTemplate');
    return [...objectsIn(part, 'resources').map(asTemplate), ...(whole ? [whole] : [])].map((text) => ({ text, step }));
  });
}

/** The operator fills in a resource's YAML, so the quotes that Go gives a text decide what type its result has. */
function asTemplate(resource: JsonObject): string {
  const texts: string[] = [];
  const held = (text: string): string =>
    text.includes('<<') && !text.includes('\n') ? `fieldgate-template-${texts.push(text) - 1}-` : text;
  const visit = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(visit);
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [held(key), visit(each)]));
    return typeof value === 'string' ? held(value) : value;
  };
  const yaml = stringifyYaml(visit(resource));
  return yaml.replace(/fieldgate-template-(\d+)-/g, (_, index: string) => asGoWrites(texts[Number(index)] ?? ''));
}

/** With Go's usual delimiters, and the inputs as its data. */
export function asGoTemplate({ text }: SetTemplate): string {
  const body = text.replace(PIECE, (piece, action: string | undefined) => {
    if (action === undefined) return `{{ "${piece}" }}`;
    const respelled = action.replace(WORD, (word) => (/^inputs(?:\.|$)/.test(word) ? `$${word}` : word));
    return `{{${respelled}${piece.endsWith('>>') ? '}}' : ''}`;
  });
  return `{{ $inputs := . }}${body}`;
}

/** `rows` has each template's output for each input. Of two definitions of one object, the first counts. */
export function generatedBy(templates: readonly SetTemplate[], rows: readonly (readonly string[])[]): Manifest[] {
  const found = new Map<string, { object: JsonObject; step: number }>();
  for (const [index, { step }] of templates.entries()) {
    for (const object of rows.flatMap((row) => objectsOf(row[index] ?? ''))) {
      const earlier = found.get(refKey(refOf(object)));
      if (!earlier) found.set(refKey(refOf(object)), { object, step });
      else if (earlier.step !== step) throw new ManifestError(`two of its steps define ${describeRef(refOf(object))}`);
    }
  }
  return Array.from(found.values(), ({ object }) => ({ object }));
}

function objectsOf(output: string): JsonObject[] {
  try {
    return readManifests(output).manifests.flatMap(({ object }) => (isDisabled(object) ? [] : [object]));
  } catch (error) {
    throw error instanceof ManifestError ? new ManifestError(`in what it generates, ${error.problem}`) : error;
  }
}

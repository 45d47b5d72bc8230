// Helm has Go's template engine and Sprig, as Argo CD has. But it treats a missing key in another way, and has other
// functions of its own. So a template is respelled to mean in Helm what it means in Argo CD, and put into a chart.
import { ManifestError } from '../../release/manifest/read-manifests.ts';
import { stringifyJson } from '../../value/json-text.ts';
import { OutOfReach } from './fields.ts';
import type { Parameters } from './parameters.ts';

export const QUOTED = String.raw`"(?:[^"\\\n]|\\.)*"|` + '`[^`]*`' + String.raw`|'(?:[^'\\\n]|\\.)*'|/\*[^]*?\*/`;
const ACTION = new RegExp(String.raw`(\{\{(?:-\s)?)((?:${QUOTED}|[^"'\x60])*?)((?:\s-)?\}\}|$)`, 'g');
const TOKEN = new RegExp(String.raw`${QUOTED}|(?<![\w)])(?:\$\w*)?(?:\.[A-Za-z_]\w*)+|[$.\w]+|[^]`, 'g');
const FIELDS = /^(\$\w*)?((?:\.[A-Za-z_]\w*)+)$/;
const ONLY_IN_HELM =
  /^(?:lookup|include|tpl|required|toToml|mustToToml|fromToml|fromJsonArray|toYamlPretty|mustToYaml|getHostByName)$/;
const NEVER_THE_SAME = /^(?:now|ago|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|(?:rand|gen)[A-Z]\w*)$/;

const CHART = 'set';
/** Argo CD's own functions. Each is given the list of its arguments. */
const FUNCTIONS = `
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower (last .)) "-" | trunc 253 | trimAll "-." }}{{ end }}
{{- define "slugify" }}
  {{- $most := ternary (first .) 50 (gt (len .) 1) }}
  {{- $slug := regexReplaceAll "[-.]+" (include "normalize" .) "-" }}
  {{- $words := regexFind (printf "^.{0,%d}-" $most) $slug | trimSuffix "-" }}
  {{- $isSmart := ternary (first (rest .)) true (gt (len .) 2) }}
  {{- if and $isSmart $words (gt (len $slug) $most) }}{{ $words }}{{ else }}{{ trunc $most $slug }}{{ end }}
{{- end }}
`;

/** What differs between the tools that run Go templates. */
export interface TemplateDialect {
  readonly tool: string;
  /** What gives a template its keys. */
  readonly giver: string;
  /** The definitions of `normalize` and `slugify`. */
  readonly functions: string;
}

export const ARGOCD_TEMPLATES: TemplateDialect = { tool: 'Argo CD', giver: 'generator', functions: FUNCTIONS };

/** The files of a chart that renders to one object, whose `rows` hold the texts in base64. */
export function templateChart(
  texts: readonly string[],
  rows: readonly Parameters[],
  isStrict: boolean,
  { tool, functions } = ARGOCD_TEMPLATES,
): Record<string, string> {
  // Base64 keeps Helm from erasing `<no value>`.
  const calls = texts.map((_, index) => `"{{ include "${CHART}/templates/_${index}" . | b64enc }}"`);
  return {
    'Chart.yaml': `{apiVersion: v2, name: ${CHART}, version: 1.0.0}\n`,
    'rows.json': stringifyJson({ rows }),
    'templates/_functions': functions,
    'templates/rows.yaml': `rows:\n{{- range (.Files.Get "rows.json" | fromJson).rows }}\n- [${calls.join(', ')}]\n{{- end }}\n`,
    ...Object.fromEntries(texts.map((text, index) => [`templates/_${index}`, respelled(text, isStrict, tool)])),
  };
}

function respelled(template: string, isStrict: boolean, tool: string): string {
  return template.replace(ACTION, (_, open: string, action: string, close: string) => {
    // What must follow the command that is being read, at each depth of parentheses.
    const endings = [''];
    const ending = (): string => endings.splice(-1, 1, '').join('');
    const body = action.replace(TOKEN, (token, at: number) => {
      if (token === '(') endings.push('');
      if (token === ')' && endings.length > 1) return endings.pop() + token;
      if (token === '|') return ending() + token;
      if (token === 'normalize' || token === 'slugify') {
        endings.splice(-1, 1, ` | include "${token}" `);
        return 'list';
      }
      // A cluster's labels are a map of strings, in which a missing key is empty.
      if (token === 'index' && /^index\s+\$?\.metadata\.(?:labels|annotations)\s/.test(action.slice(at))) {
        endings.splice(-1, 1, ' | default "" ');
      }
      return fieldAccess(checked(token, tool), isStrict);
    });
    return open + body + ending() + close;
  });
}

function checked(token: string, tool: string): string {
  if (ONLY_IN_HELM.test(token)) throw new ManifestError(`a template calls ${token}, which ${tool} does not have`);
  if (NEVER_THE_SAME.test(token)) throw new OutOfReach(`a template calls ${token}, whose result differs each time`);
  return token;
}

/** In parentheses, a field of a missing value is missing too. `pluck` gives an empty list for a missing key. */
function fieldAccess(token: string, isStrict: boolean): string {
  const [, variable, chain] = FIELDS.exec(token) ?? [];
  if (!chain) return token;
  const step = (from: string, key: string): string =>
    isStrict ? `(index (pluck "${key}" ${from}) 0)` : `(${from === '.' ? '' : from}.${key})`;
  return chain
    .split('.')
    .slice(1)
    .reduce(step, variable ?? '.');
}

/** Helm's error, without the places in a chart that the user has never seen. */
export function templateProblem(message: string, { giver } = ARGOCD_TEMPLATES): string {
  const missing = /<index \(pluck "(\w+)"[^]*out of range/.exec(message);
  if (missing) return `a template names the key ${missing[1]}, which no ${giver} gives`;
  const [cause = ''] = message.split(new RegExp(`${CHART}/templates/_\\d+[\\d:)"]*`)).slice(-1);
  return `a template fails: ${cause
    .replace(/Use --debug[^]*/, '')
    .replace(/\s+/g, ' ')
    .trim()}`;
}

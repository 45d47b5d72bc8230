import { countSet } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dataKey, dnsSubdomain, type Format, pattern, qualifiedName } from '../../validation/formats.ts';

const variableName = pattern(
  /^[ -<>-~]+$/,
  Infinity,
  "a valid environment variable name must consist only of printable ASCII characters other than '='",
);

const strictName = pattern(
  /^(?!\.$|\.\.)[-._a-zA-Z][-.\w]*$/,
  Infinity,
  "before Kubernetes 1.32, a valid environment variable name consists of letters, digits, '_', '-' or '.', and does not start with a digit",
);
const nameFormat = (place: Cursor): Format => (place.before(32) ? strictName : variableName);

const IDENTITY = ['metadata.name', 'metadata.namespace', 'metadata.uid'];
const VARIABLE_FIELDS = [
  ...IDENTITY,
  'spec.nodeName',
  'spec.serviceAccountName',
  'status.hostIP',
  'status.hostIPs',
  'status.podIP',
  'status.podIPs',
];
export const FILE_FIELDS = ['metadata.annotations', 'metadata.labels', ...IDENTITY];

const RESOURCES = ['limits', 'requests'].flatMap((list) =>
  ['cpu', 'ephemeral-storage', 'memory'].map((name) => `${list}.${name}`),
);
const SIZE_DIVISOR = /^1(?:[kMGTPE]|[KMGTPE]i)?$/;

export function checkFieldRef(reference: Cursor, supported: readonly string[]): void {
  const path = reference.get('fieldPath');
  if (!path.required()) return;
  const [, map, key = ''] = /^metadata\.(annotations|labels)\['(.*)'\]$/.exec(path.text) ?? [];
  if (reference.get('apiVersion').text !== 'v1') path.invalid('error converting fieldPath: unsupported pod version');
  else if (map) reference.holding(map === 'labels' ? key : key.toLowerCase()).is(qualifiedName);
  else path.oneOf(supported);
}

export function checkResourceFieldRef(reference: Cursor): void {
  const [resource, divisor] = [reference.get('resource'), reference.get('divisor')];
  if (!/^(?:limits|requests)\.hugepages-/.test(resource.text)) resource.required()?.oneOf(RESOURCES);
  if (divisor.text === '0' || !RESOURCES.includes(resource.text)) return;
  const fits = resource.text.endsWith('cpu') ? ['1', '1m'].includes(divisor.text) : SIZE_DIVISOR.test(divisor.text);
  if (!fits) divisor.invalid(`is not a unit of ${resource.text}`);
}

function checkKeyRef(reference: Cursor): void {
  reference.get('name').is(dnsSubdomain);
  reference.get('key').required()?.is(dataKey);
}

const SOURCES: Readonly<Record<string, (reference: Cursor) => void>> = {
  fieldRef: (reference) => checkFieldRef(reference, VARIABLE_FIELDS),
  resourceFieldRef: checkResourceFieldRef,
  configMapKeyRef: checkKeyRef,
  secretKeyRef: checkKeyRef,
};

function checkVariable(variable: Cursor): void {
  variable.get('name').required()?.is(nameFormat(variable));
  const from = variable.get('valueFrom');
  if (!from.isSet) return;
  for (const source of from.keys) SOURCES[source]?.(from.get(source));
  const whole = from.holding('');
  if (from.isEmpty)
    whole.invalid('must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`');
  else if (variable.has('value')) whole.invalid('may not be specified when `value` is not empty');
  else if (from.keys.length > 1) whole.invalid('may not have more than one field specified at a time');
}

export function checkEnvironment(container: Cursor): void {
  container.get('env').items.forEach(checkVariable);
  if (!container.has('envFrom')) return;
  const list = container.get('envFrom');
  const kinds = ['configMapRef', 'secretRef'];
  for (const source of list.items) {
    source.get('prefix').unlessEmpty()?.is(nameFormat(source));
    for (const kind of kinds) {
      // The server reads these names as prefixes, so a last dash passes.
      source
        .get(kind)
        .ifSet()
        ?.get('name')
        .required()
        ?.is((name) => dnsSubdomain(name.replace(/.-$/, 'a')));
    }
    if (countSet(source, kinds) !== 1)
      list.holding('').invalid('must specify exactly one of: `configMapRef` or `secretRef`');
  }
}

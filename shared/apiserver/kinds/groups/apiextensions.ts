import data from '../../generated/apiextensions.ts';
import { type JsonObject, listIn, objectIn, objectsIn, stringIn, withIn } from '../../../value/json.ts';
import type { Completion } from '../../schema/type-catalog.ts';
import { checkUnique, requireFields } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dns1035Label, dnsSubdomain, type Format, kindName } from '../../validation/formats.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { type ApiGroup, SPEC, SPEC_AND_METADATA } from '../behaviour.ts';
import { checkRootSchema, unchangedNodes } from '../definitions/schema-checks.ts';
import { checkReviewVersions, checkWebhookClient } from '../webhook-client.ts';

const STORED_VERSIONS = ['status', 'storedVersions'] as const;
const COLUMN_TYPES = ['boolean', 'date', 'integer', 'number', 'string'];
const COLUMN_FORMATS = ['byte', 'date', 'date-time', 'double', 'float', 'int32', 'int64', 'password'];

const completeSpec: Completion = (spec) => {
  const kind = stringIn(spec, 'names', 'kind');
  if (!kind) return;
  spec.names = { singular: kind.toLowerCase(), listKind: `${kind}List`, ...objectIn(spec, 'names') };
};

function withStorageVersion(definition: JsonObject): JsonObject {
  const name = objectsIn(definition, 'spec', 'versions').find(({ storage }) => storage)?.name;
  const stored = listIn(definition, ...STORED_VERSIONS);
  return name === undefined || stored.includes(name)
    ? definition
    : withIn(definition, STORED_VERSIONS, [...stored, name]);
}

function checkNames(definition: Cursor, isNew: boolean): void {
  const [spec, metadata] = [definition.get('spec'), definition.get('metadata')];
  const [group, names] = [spec.get('group'), spec.get('names')];
  if (isNew && names.has('plural') && metadata.get('name').text !== `${names.get('plural').text}.${group.text}`)
    metadata.get('name').invalid('must be spec.names.plural+"."+spec.group');
  group
    .required()
    ?.is((name) => dnsSubdomain(name) ?? (name.includes('.') ? undefined : 'should be a domain with at least one dot'));
  for (const field of ['plural', 'singular']) names.get(field).required()?.is(dns1035Label);
  for (const field of ['kind', 'listKind']) names.get(field).required()?.is(kindName);
  for (const name of [...names.get('shortNames').items, ...names.get('categories').items]) name.is(dns1035Label);
  if (names.has('listKind') && names.get('listKind').equals(names.get('kind')))
    names.get('listKind').invalid('kind and listKind may not be the same');
  if (!/(?:^|\.)(?:k8s|kubernetes)\.io$/.test(group.text)) return;
  const approval = metadata.get('annotations').entry('api-approved.kubernetes.io');
  approval
    .required('protected groups must have an approval annotation')
    ?.is((text) =>
      /^(?:unapproved|[a-z][a-z\d+.-]*:\/\/[^/\s])/i.test(text)
        ? undefined
        : 'must be a URL, or a reason starting with "unapproved"',
    );
}

/** What all versions have alike, the server checks once, and under an older name. */
function acrossVersions(spec: Cursor, field: string, sharedName = field): Cursor[] {
  const all = spec.get('versions').items.map((version) => version.get(field));
  const [first] = all;
  const distinct = first && all.every((each) => each.equals(first)) ? [first.filedAt(`spec.${sharedName}`)] : all;
  return distinct.filter((each) => each.isSet);
}

function checkScale(scale: Cursor): void {
  const under =
    (...roots: string[]): Format =>
    (path) =>
      roots.some((root) => path.startsWith(`${root}.`))
        ? undefined
        : `should be a json path under ${roots.join(' or ')}`;
  scale.get('specReplicasPath').required()?.is(under('.spec'));
  scale.get('statusReplicasPath').required()?.is(under('.status'));
  scale.get('labelSelectorPath').unlessEmpty()?.is(under('.spec', '.status'));
}

function checkColumn(column: Cursor): void {
  requireFields(column, 'name');
  column.get('type').required()?.oneOf(COLUMN_TYPES);
  column.get('format').ifSet()?.oneOf(COLUMN_FORMATS);
  column
    .get('jsonPath')
    .named('JSONPath')
    .required()
    ?.is((path) => (path.startsWith('.') ? undefined : 'must be a simple json path starting with .'));
}

function checkSelectableFields(fields: Cursor, spec: Cursor): void {
  const version = spec.get('versions').items.find((each) => each.get('selectableFields').value === fields.value);
  const root = version?.get('schema', 'openAPIV3Schema');
  const paths = fields.items.map((field) => field.get('jsonPath'));
  if (!root?.isSet) fields.holding('').invalid('may only be set when a schema is included');
  checkUnique(paths);
  fields.atMostItems(8);
  for (const path of paths) {
    const [lead, ...keys] = path.required()?.text.split('.') ?? [];
    const member = (node: Cursor, key: string): Cursor =>
      node.get('properties', key).ifSet() ?? node.get('additionalProperties');
    const type = root?.isSet && keys.reduce(member, root).get('type').text;
    if (lead === undefined || typeof type !== 'string') continue;
    if (lead !== '' || keys[0] === 'metadata' || !['string', 'boolean', 'integer'].includes(type)) {
      path.invalid('must point to a field of type string, boolean or integer outside metadata');
    }
  }
}

function checkVersions(spec: Cursor, old: Cursor | undefined): void {
  const versions = spec.get('versions');
  const names = versions.holding(versions.items.map((version) => version.get('name').text));
  if (new Set(names.texts).size < names.texts.length) names.invalid('must contain unique version names');
  if (versions.items.filter((version) => version.get('storage').isTrue).length !== 1)
    names.invalid('must have exactly one version marked as storage version');
  versions.items[0]?.get('name').unlessEmpty()?.filedAt('spec.version').is(dns1035Label);
  for (const version of versions.items) {
    version.get('name').is(dns1035Label);
    if (!version.has('deprecated'))
      version.get('deprecationWarning').ifSet()?.invalid('can only be set for deprecated versions');
    if (version.get('deprecationWarning').value === '')
      version.get('deprecationWarning').invalid('must not be an empty string');
    if (!spec.has('preserveUnknownFields')) version.get('schema', 'openAPIV3Schema').present('schemas are required');
  }
  for (const schema of acrossVersions(spec, 'schema', 'validation')) {
    if (!schema.has('openAPIV3Schema')) continue;
    const users = versions.items.filter((version) => version.get('schema').equals(schema));
    const stored = old?.get('versions').items.find((version) => users[0]?.get('name').equals(version.get('name')));
    checkRootSchema(
      schema.get('openAPIV3Schema'),
      users.some((version) => version.get('subresources').has('status')),
      unchangedNodes(schema.value, stored?.get('schema').value),
    );
  }
  for (const subresources of acrossVersions(spec, 'subresources'))
    if (subresources.has('scale')) checkScale(subresources.get('scale'));
  for (const columns of acrossVersions(spec, 'additionalPrinterColumns')) columns.items.forEach(checkColumn);
  for (const fields of acrossVersions(spec, 'selectableFields')) checkSelectableFields(fields, spec);
}

function checkConversion(conversion: Cursor): void {
  const strategy = conversion.get('strategy');
  const client = conversion.get('webhook', 'clientConfig').filedAt('spec.conversion.webhookClientConfig');
  const versions = conversion
    .get('webhook', 'conversionReviewVersions')
    .filedAt('spec.conversion.conversionReviewVersions');
  strategy.required()?.oneOf(['None', 'Webhook']);
  if (strategy.text !== 'Webhook') {
    for (const field of [client, versions])
      field.ifSet()?.forbidden('should not be set when strategy is not set to Webhook');
    return;
  }
  if (client.present('required when strategy is set to Webhook')) checkWebhookClient(client);
  checkReviewVersions(versions);
}

function checkDefinition(definition: Cursor, old: Cursor | undefined): void {
  const spec = definition.get('spec');
  checkNames(definition, !old);
  spec.get('scope').required()?.oneOf(['Cluster', 'Namespaced']);
  spec
    .get('preserveUnknownFields')
    .ifSet()
    ?.invalid(
      'cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead',
    );
  checkVersions(spec, old?.get('spec'));
  checkConversion(spec.get('conversion'));
  checkStoredVersions(definition.get(...STORED_VERSIONS), spec.get('versions').items);
}

function checkStoredVersions(list: Cursor, declared: readonly Cursor[]): void {
  if (list.isEmpty) return list.invalid('must have at least one stored version');
  const versions = new Set(declared.map((version) => version.get('name').text));
  const storage = declared
    .filter((version) => version.get('storage').isTrue)
    .map((version) => version.get('name').text);
  for (const [index, name] of storage.entries()) {
    if (!list.texts.includes(name) || storage.indexOf(name) < index)
      list.invalid(`must have the storage version ${name}`);
  }
  for (const stored of list.items) {
    if (!versions.has(stored.text))
      stored.invalid(
        'missing from spec.versions; objects may still be stored in it, so migrate them and remove it from status.storedVersions first',
      );
  }
}

export const apiextensions: ApiGroup = {
  name: 'apiextensions.k8s.io',
  data,
  completions: { 'apiextensions.v1.CustomResourceDefinitionSpec': completeSpec },
  kinds: {
    CustomResourceDefinition: {
      plainFinalizers: true,
      generation: SPEC,
      beyondStatus: SPEC_AND_METADATA,
      replaceNeedsVersion: true,
      deleteReturnsObject: true,
      prepare: withStorageVersion,
      check: checkDefinition,
      checkUpdate(definition, old) {
        checkImmutable(definition.get('spec'), old.get('spec'), 'group', 'scope');
        checkImmutable(definition.get('spec', 'names'), old.get('spec', 'names'), 'kind', 'plural');
      },
    },
  },
};

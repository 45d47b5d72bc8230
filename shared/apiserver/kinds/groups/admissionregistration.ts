import { type ApiGroup, type Behaviour, SPEC, SPEC_AND_METADATA } from '../behaviour.ts';
import { checkUnique, requireFields } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import {
  dns1035Label,
  dnsSubdomain,
  type Format,
  kindName,
  pathSegment,
  pattern,
  qualifiedName,
} from '../../validation/formats.ts';
import data from '../../generated/admissionregistration.ts';
import { checkLabelSelector } from '../../validation/labels.ts';
import { checkReviewVersions, checkWebhookClient } from '../webhook-client.ts';

const FAILURE_POLICIES = ['Fail', 'Ignore'];

const webhookName: Format = (name) =>
  dnsSubdomain(name) ??
  (name.split('.').length < 3 ? 'should be a domain with at least three segments separated by dots' : undefined);
const groupVersion: Format = (text) => {
  const slash = text.indexOf('/');
  return (slash > 0 ? dnsSubdomain(text.slice(0, slash)) : undefined) ?? dns1035Label(text.slice(slash + 1));
};
const identifier = pattern(/^[_a-zA-Z]\w*$/, Infinity, 'name is not a valid CEL identifier');

function checkResourceNames(resources: Cursor): void {
  const earlier = new Set<string>();
  for (const entry of resources.items) {
    const [resource, subresource] = entry.required()?.text.split('/') ?? [];
    const wildcard =
      subresource !== undefined && [`${resource}/*`, `*/${subresource}`].find((name) => earlier.has(name));
    if (wildcard) entry.invalid(`if '${wildcard}' is present, must not specify ${entry.text}`);
    earlier.add(entry.text);
  }
  const { texts } = resources;
  if (earlier.has('*/*') && texts.length > 1)
    resources.invalid("if '*/*' is present, must not specify other resources");
  // The server looks only at the last name without a subresource.
  if (earlier.has('*') && texts.findLast((name) => name && !name.includes('/')) !== '*') {
    resources.invalid("if '*' is present, must not specify other resources without subresources");
  }
}

function checkRule(rule: Cursor): void {
  requireFields(rule, 'operations', 'apiGroups', 'apiVersions', 'resources');
  for (const list of [rule.get('operations'), rule.get('apiGroups'), rule.get('apiVersions')]) {
    if (list.texts.length > 1 && list.texts.includes('*'))
      list.invalid(`if '*' is present, must not specify other ${list.key}`);
  }
  for (const operation of rule.get('operations').items) operation.oneOf(['*', 'CONNECT', 'CREATE', 'DELETE', 'UPDATE']);
  for (const version of rule.get('apiVersions').items) version.required();
  checkResourceNames(rule.get('resources'));
  for (const name of rule.get('resourceNames').items) name.is(pathSegment);
  checkUnique(rule.get('resourceNames').items);
  rule.get('scope').oneOf(['*', 'Cluster', 'Namespaced']);
}

/** What a webhook and a policy both use to pick requests. */
function checkMatching(matching: Cursor): void {
  matching.get('matchPolicy').ifSet()?.oneOf(['Equivalent', 'Exact']);
  checkLabelSelector(matching.get('namespaceSelector'));
  checkLabelSelector(matching.get('objectSelector'));
  for (const list of ['rules', 'resourceRules', 'excludeResourceRules']) matching.get(list).items.forEach(checkRule);
}

/** The expressions themselves are not compiled. */
function checkNamedExpressions(list: Cursor, nameFormat: Format): void {
  const names = new Set<string>();
  for (const item of list.items) {
    item.get('expression').required();
    if (item.get('name').required()?.is(nameFormat) && list.key === 'matchConditions') item.get('name').uniqueIn(names);
  }
}

const webhookConfiguration: Behaviour = {
  plainFinalizers: true,
  generation: [['webhooks']],
  replaceNeedsVersion: true,
  check(configuration) {
    const names = new Set<string>();
    for (const webhook of configuration.get('webhooks').items) {
      webhook.get('name').required()?.is(webhookName);
      webhook.get('name').uniqueIn(names);
      checkMatching(webhook);
      webhook.get('failurePolicy').oneOf(FAILURE_POLICIES);
      webhook.get('sideEffects').present('must specify one of None, NoneOnDryRun')?.oneOf(['None', 'NoneOnDryRun']);
      webhook.get('timeoutSeconds').between(1, 30);
      webhook.get('reinvocationPolicy').ifSet()?.oneOf(['IfNeeded', 'Never']);
      checkWebhookClient(webhook.get('clientConfig'));
      checkNamedExpressions(webhook.get('matchConditions'), qualifiedName);
      checkReviewVersions(webhook.get('admissionReviewVersions'));
    }
  },
};

function checkPolicy(policy: Cursor): void {
  const spec = policy.get('spec');
  const constraints = spec.get('matchConstraints');
  spec.get('failurePolicy').oneOf(FAILURE_POLICIES);
  const parameters = spec.get('paramKind').ifSet();
  parameters?.get('apiVersion').required()?.is(groupVersion);
  parameters?.get('kind').required()?.is(kindName);
  constraints.present()?.get('resourceRules').required();
  checkMatching(constraints);
  checkNamedExpressions(spec.get('matchConditions'), qualifiedName);
  checkNamedExpressions(spec.get('variables'), identifier);
  const outputs = [spec.get('validations'), spec.get('auditAnnotations')];
  if (outputs.every((list) => list.isEmpty))
    for (const list of outputs) list.missing('validations or auditAnnotations must contain at least one item');
  for (const validation of spec.get('validations').items) {
    validation.get('expression').required('expression is not specified');
    validation.get('reason').ifSet()?.oneOf(['Forbidden', 'Invalid', 'RequestEntityTooLarge']);
    if (validation.get('message').text.trim().includes('\n'))
      validation.get('message').invalid('message must not contain line breaks');
  }
  checkUnique(spec.get('auditAnnotations').items.map((annotation) => annotation.get('key')));
  for (const annotation of spec.get('auditAnnotations').items) {
    annotation.get('key').is((key) => qualifiedName(`${policy.get('metadata', 'name').text}/${key}`));
    annotation.get('valueExpression').required();
  }
}

function checkBinding(binding: Cursor): void {
  const spec = binding.get('spec');
  const [parameters, actions] = [spec.get('paramRef'), spec.get('validationActions')];
  spec.get('policyName').required()?.is(dnsSubdomain);
  checkMatching(spec.get('matchResources'));
  const seen = new Set<string>();
  for (const action of actions.required('at least one validation action is required')?.items ?? []) {
    action.oneOf(['Audit', 'Deny', 'Warn']);
    action.uniqueIn(seen);
  }
  if (seen.has('Deny') && seen.has('Warn')) actions.invalid('must not contain both Deny and Warn');
  if (!parameters.isSet) return;
  parameters.get('name').ifSet()?.is(pathSegment);
  if (parameters.has('selector')) parameters.get('name').ifSet()?.forbidden('name and selector are mutually exclusive');
  else if (!parameters.has('name')) parameters.missing('one of name or selector must be specified');
  parameters.get('parameterNotFoundAction').required()?.oneOf(['Deny', 'Allow']);
}

const policyBehaviour: Behaviour = { plainFinalizers: true, generation: SPEC, replaceNeedsVersion: true };

export const admissionregistration: ApiGroup = {
  name: 'admissionregistration.k8s.io',
  data,
  kinds: {
    MutatingWebhookConfiguration: webhookConfiguration,
    ValidatingAdmissionPolicy: { ...policyBehaviour, beyondStatus: SPEC_AND_METADATA, check: checkPolicy },
    ValidatingAdmissionPolicyBinding: { ...policyBehaviour, check: checkBinding },
    ValidatingWebhookConfiguration: webhookConfiguration,
  },
};

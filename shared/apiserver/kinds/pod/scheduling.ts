import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../../validation/formats.ts';
import { checkLabelSelector, checkLabels } from '../../validation/labels.ts';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
export const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

export function checkScheduling(spec: Cursor): void {
  checkLabels(spec.get('nodeSelector'));
  checkTolerations(spec.get('tolerations'));
  if (spec.has('topologySpreadConstraints')) checkSpread(spec.get('topologySpreadConstraints'));
  if (spec.has('affinity')) checkAffinity(spec.get('affinity'));
  const gates = new Set<string>();
  for (const gate of spec.get('schedulingGates').items) {
    const name = gate.holding(gate.get('name').text);
    name.is(qualifiedName);
    name.uniqueIn(gates);
  }
}

export function checkTolerations(tolerations: Cursor): void {
  for (const toleration of tolerations.items) {
    const [key, operator, effect] = [toleration.get('key'), toleration.get('operator'), toleration.get('effect')];
    const value = operator.holding(toleration.get('value').text);
    if (key.isSet) key.is(qualifiedName);
    else if (operator.text !== 'Exists') operator.invalid('operator must be Exists when `key` is empty');
    if (toleration.has('tolerationSeconds') && effect.text !== 'NoExecute')
      effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set");
    operator.ifSet()?.oneOf(['Equal', 'Exists']);
    if (operator.text === 'Exists') value.unlessEmpty()?.invalid("value must be empty when `operator` is 'Exists'");
    else value.is(labelValue);
    effect.ifSet()?.oneOf(TAINT_EFFECTS);
  }
}

export function checkNodeSelector(selector: Cursor): void {
  for (const term of selector.get('nodeSelectorTerms').required('must have at least one node selector term')?.items ??
    []) {
    checkNodeTerm(term);
    for (const expression of term.before(33) ? [] : term.get('matchExpressions').items) {
      for (const value of expression.get('values').items) value.is(labelValue);
    }
  }
}

function checkNodeTerm(term: Cursor): void {
  for (const expression of term.get('matchExpressions').items) {
    const [operator, values] = [expression.get('operator'), expression.get('values')];
    const when = `when \`operator\` is '${operator.text}'`;
    if (['In', 'NotIn'].includes(operator.text)) values.required(`must be specified ${when}`);
    else if (['Exists', 'DoesNotExist'].includes(operator.text))
      values.unlessEmpty()?.forbidden(`may not be specified ${when}`);
    else if (!['Gt', 'Lt'].includes(operator.text)) operator.invalid('not a valid selector operator', 'open-list');
    else if (values.items.length !== 1) values.missing(`must be a single value ${when}`);
    expression.get('key').is(qualifiedName);
  }
  for (const expression of term.get('matchFields').items) {
    const [key, operator, values] = [expression.get('key'), expression.get('operator'), expression.get('values')];
    if (!['In', 'NotIn'].includes(operator.text)) operator.invalid('not a valid selector operator', 'open-list');
    else if (values.items.length !== 1) values.missing('must be only one value for a node field selector');
    if (key.text !== 'metadata.name') key.invalid('not a valid field selector key');
    else for (const value of values.items) value.is(dnsSubdomain);
  }
}

function checkAffinity(affinity: Cursor): void {
  const nodes = affinity.get('nodeAffinity');
  if (nodes.has(REQUIRED)) checkNodeSelector(nodes.get(REQUIRED));
  for (const preference of nodes.get(PREFERRED).items) {
    preference.get('weight').between(1, 100);
    checkNodeTerm(preference.get('preference'));
  }
  for (const pods of [affinity.get('podAffinity'), affinity.get('podAntiAffinity')]) {
    pods.get(REQUIRED).items.forEach(checkPodTerm);
    for (const preference of pods.get(PREFERRED).items) {
      preference.get('weight').between(1, 100);
      checkPodTerm(preference.get('podAffinityTerm'));
    }
  }
}

function checkPodTerm(term: Cursor): void {
  checkLabelSelector(term.get('labelSelector'));
  checkLabelSelector(term.get('namespaceSelector'));
  for (const name of term.get('namespaces').texts) term.get('namespace').holding(name).is(dnsLabel);
  checkLabelKeys(term, 'matchLabelKeys');
  checkLabelKeys(term, 'mismatchLabelKeys');
  term.get('topologyKey').required('can not be empty')?.is(qualifiedName);
}

function checkLabelKeys(term: Cursor, field: string): void {
  const keys = term.get(field);
  if (!term.has('labelSelector')) keys.unlessEmpty()?.forbidden('must not be specified when labelSelector is not set');
  else for (const key of keys.items) key.is(qualifiedName);
}

function checkSpread(constraints: Cursor): void {
  for (const constraint of constraints.items) {
    const [when, domains] = [constraint.get('whenUnsatisfiable'), constraint.get('minDomains').ifSet()];
    constraint.get('maxSkew').atLeast(1);
    constraint.get('topologyKey').required('can not be empty');
    when.oneOf(['DoNotSchedule', 'ScheduleAnyway']);
    domains?.atLeast(1);
    if (when.text !== 'DoNotSchedule') domains?.invalid('can only use minDomains if whenUnsatisfiable=DoNotSchedule');
    for (const policy of ['nodeAffinityPolicy', 'nodeTaintsPolicy'])
      constraint.get(policy).ifSet()?.oneOf(['Honor', 'Ignore']);
    checkLabelKeys(constraint, 'matchLabelKeys');
    checkLabelSelector(constraint.get('labelSelector'));
  }
  // The server blames the earlier of two alike.
  const later = new Set<string>();
  for (const constraint of constraints.items.toReversed()) {
    const pair = `{${constraint.get('topologyKey').text}, ${constraint.get('whenUnsatisfiable').text}}`;
    constraint.get('{topologyKey, whenUnsatisfiable}').holding(pair).uniqueIn(later);
  }
}

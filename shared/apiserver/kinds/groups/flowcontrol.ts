import { CannotTell } from '../../meta/status.ts';
import { getIn, type JsonObject } from '../../../value/json.ts';
import { type ApiGroup, type Behaviour, SPEC, SPEC_AND_METADATA } from '../behaviour.ts';
import { checkNotNegative, requireFields } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, dnsSubdomain, type Format } from '../../validation/formats.ts';
import data from '../../generated/flowcontrol.ts';

const SUBJECT_FIELDS = { Group: 'group', ServiceAccount: 'serviceAccount', User: 'user' };
const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'proxy', 'update', 'watch'];

const urlPattern: Format = (url) =>
  /^(?:\*|\/(?:[^ */]+\/)*(?:\*|[^ */]*))$/.test(url) ? undefined : 'must be a path, which may end in /*';

function checkSubject(subject: Cursor): void {
  const kind = subject.get('kind');
  if (!kind.passes(() => kind.oneOf(Object.keys(SUBJECT_FIELDS)))) return;
  for (const [name, field] of Object.entries(SUBJECT_FIELDS)) {
    if (name === kind.text)
      subject.get(field).present(`is required when subject kind is '${name}'`)?.get('name').required();
    else subject.get(field).ifSet()?.forbidden(`is forbidden when subject kind is not '${name}'`);
  }
  if (kind.text !== 'ServiceAccount' || !subject.has('serviceAccount')) return;
  const name = subject.get('serviceAccount', 'name');
  if (name.text !== '*') name.unlessEmpty()?.is(dnsSubdomain);
  subject.get('serviceAccount', 'namespace').required()?.is(dnsLabel);
}

function checkRequestRule(rule: Cursor, ...lists: string[]): void {
  requireFields(rule, 'verbs', ...lists);
  for (const list of ['verbs', ...lists].map((field) => rule.get(field))) {
    if (list.texts.length > 1 && list.texts.includes('*'))
      list.invalid(`if '*' is present, must not specify other ${list.key}`);
  }
  for (const name of rule.get('namespaces').items) if (name.text !== '*') name.is(dnsLabel);
  for (const url of rule.get('nonResourceURLs').items) url.is(urlPattern);
  const verbs = rule.get('verbs');
  if (!verbs.texts.includes('*')) for (const verb of verbs.texts) verbs.holding(verb).oneOf(VERBS);
}

function checkFlowSchema(schema: Cursor): void {
  const spec = schema.get('spec');
  spec.get('matchingPrecedence').between(schema.get('metadata', 'name').text === 'exempt' ? 1 : 2, 10000);
  spec.get('distinguisherMethod').ifSet()?.get('type').oneOf(['ByNamespace', 'ByUser']);
  spec.get('priorityLevelConfiguration', 'name').required('must reference a priority level')?.is(dnsSubdomain);
  for (const rule of spec.get('rules').items) {
    rule.get('subjects').required('subjects must contain at least one value')?.items.forEach(checkSubject);
    if (!rule.has('resourceRules') && !rule.has('nonResourceRules'))
      rule.missing('at least one of resourceRules and nonResourceRules has to be non-empty');
    for (const each of rule.get('nonResourceRules').items) checkRequestRule(each, 'nonResourceURLs');
    for (const each of rule.get('resourceRules').items)
      checkRequestRule(each, 'apiGroups', 'resources', ...(each.has('clusterScope') ? [] : ['namespaces']));
  }
}

function checkLimitResponse(response: Cursor): void {
  const [type, queuing] = [response.get('type'), response.get('queuing')];
  type.oneOf(['Queue', 'Reject']);
  if (type.text === 'Reject') queuing.ifSet()?.forbidden('must be nil if limited.limitResponse.type is not Queue');
  if (type.text !== 'Queue' || !queuing.present('must not be empty if limited.limitResponse.type is Queue')) return;
  for (const field of ['queueLengthLimit', 'queues']) queuing.get(field).atLeast(1);
  const [hand, queues] = [queuing.get('handSize'), queuing.get('queues').number];
  hand.between(1, queues);
  if (Math.log2(queues) * hand.number > 60)
    hand.invalid(`dealing from ${queues} queues would take more than 60 bits of entropy`);
}

function checkPriorityLevel(level: Cursor): void {
  const spec = level.get('spec');
  const [type, limited] = [spec.get('type'), spec.get('limited')];
  type.oneOf(['Exempt', 'Limited']);
  if ((type.text === 'Exempt') !== (level.get('metadata', 'name').text === 'exempt'))
    type.invalid("must be 'Exempt' if and only if name is 'exempt'");
  if (type.text === 'Exempt') limited.ifSet()?.forbidden('must be nil if the type is not Limited');
  if (type.text !== 'Limited') return;
  spec.get('exempt').ifSet()?.forbidden('must be nil if the type is Limited');
  if (!limited.present('must not be empty when type is Limited')) return;
  checkNotNegative(limited, 'nominalConcurrencyShares', 'borrowingLimitPercent');
  limited.get('lendablePercent').between(0, 100);
  checkLimitResponse(limited.get('limitResponse'));
}

/** The two versions differ only in that v1beta3 takes no shares for the default number, unless an annotation says not to. */
function alike(object: JsonObject): JsonObject {
  if (getIn(object, 'spec', 'limited', 'nominalConcurrencyShares') !== 0) return object;
  throw new CannotTell('a priority level without shares needs a conversion that only the API server can make');
}

const configuration: Behaviour = {
  generation: SPEC,
  beyondStatus: SPEC_AND_METADATA,
  conversion: { hub: 'v1', spoke: 'v1beta3', toHub: alike, fromHub: alike },
};

export const flowcontrol: ApiGroup = {
  name: 'flowcontrol.apiserver.k8s.io',
  data,
  kinds: {
    FlowSchema: { ...configuration, check: checkFlowSchema },
    PriorityLevelConfiguration: { ...configuration, check: checkPriorityLevel },
  },
};

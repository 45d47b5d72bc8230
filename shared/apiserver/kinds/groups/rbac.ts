import type { ApiGroup, Behaviour } from '../behaviour.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsSubdomain, pathSegment } from '../../validation/formats.ts';
import data from '../../generated/rbac.ts';
import { checkLabelSelector } from '../../validation/labels.ts';

const GROUP = 'rbac.authorization.k8s.io';

function checkRule(rule: Cursor, isNamespaced: boolean): void {
  rule.get('verbs').required('verbs must contain at least one value');
  const urls = rule.get('nonResourceURLs');
  if (!urls.isSet) {
    rule.get('apiGroups').required('resource rules must supply at least one api group');
    rule.get('resources').required('resource rules must supply at least one resource');
    return;
  }
  if (isNamespaced) urls.invalid('namespaced rules cannot apply to non-resource URLs');
  if (['apiGroups', 'resources', 'resourceNames'].some((field) => rule.has(field))) {
    urls.invalid('rules cannot apply to both regular resources and non-resource URLs');
  }
}

function checkSubject(subject: Cursor, isNamespaced: boolean): void {
  const [kind, name] = [subject.get('kind'), subject.get('name').required()];
  kind.oneOf(['ServiceAccount', 'User', 'Group']);
  if (kind.text === 'User' || kind.text === 'Group') subject.get('apiGroup').oneOf([GROUP]);
  if (kind.text !== 'ServiceAccount') return;
  name?.is(dnsSubdomain);
  subject.get('apiGroup').oneOf(['']);
  if (!isNamespaced) subject.get('namespace').required();
}

function role(isNamespaced: boolean): Behaviour {
  return {
    name: pathSegment,
    createsOnReplace: true,
    check(object) {
      for (const rule of object.get('rules').items) checkRule(rule, isNamespaced);
      const selectors = object.get('aggregationRule').ifSet()?.get('clusterRoleSelectors');
      selectors?.required('at least one clusterRoleSelector required if aggregationRule is non-nil');
      for (const selector of selectors?.items ?? [])
        if (!selector.passes(checkLabelSelector)) selector.invalid('invalid label selector');
    },
  };
}

function binding(isNamespaced: boolean): Behaviour {
  return {
    name: pathSegment,
    createsOnReplace: true,
    check(object) {
      const reference = object.get('roleRef');
      reference.get('apiGroup').oneOf([GROUP]);
      reference.get('kind').oneOf(isNamespaced ? ['Role', 'ClusterRole'] : ['ClusterRole']);
      reference.get('name').required()?.is(pathSegment);
      for (const subject of object.get('subjects').items) checkSubject(subject, isNamespaced);
    },
    checkUpdate(object, old) {
      if (!object.get('roleRef').equals(old.get('roleRef'))) object.get('roleRef').invalid('cannot change roleRef');
    },
  };
}

export const rbac: ApiGroup = {
  name: GROUP,
  data,
  completions: {
    'rbac.v1.Subject': (subject) => {
      if (subject.kind === 'User' || subject.kind === 'Group') subject.apiGroup ??= GROUP;
    },
  },
  kinds: { ClusterRole: role(false), ClusterRoleBinding: binding(false), Role: role(true), RoleBinding: binding(true) },
};

import { countSet } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../validation/formats.ts';
import { checkAnnotations, checkLabels } from '../../validation/labels.ts';
import { checkIp } from '../addresses.ts';
import { checkContainers } from './containers.ts';
import { checkPodResources } from './pod-resources.ts';
import { checkResourceList } from './resources.ts';
import { checkScheduling } from './scheduling.ts';
import { checkPodSecurity } from './security.ts';
import { checkVolumes } from './volumes.ts';

const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';
export const PREEMPTION_POLICIES = ['PreemptLowerPriority', 'Never'];
export const SYSTEM_PRIORITIES: ReadonlyMap<string, number> = new Map([
  ['system-cluster-critical', 2_000_000_000],
  ['system-node-critical', 2_000_001_000],
]);

/** All that is checked of a StatefulSet's template before 1.34. */
export function checkTemplateLabels(template: Cursor): void {
  // The server leaves `metadata` out of these paths.
  const metadata = template.holding(template.get('metadata').value);
  checkLabels(metadata.get('labels'));
  checkAnnotations(metadata.get('annotations'));
  checkPodAnnotations(metadata.get('annotations'), template.get('spec'));
}

export function checkPodTemplate(template: Cursor): void {
  const spec = template.get('spec');
  checkTemplateLabels(template);
  checkPodSpec(spec);
  spec.get('ephemeralContainers').ifSet()?.forbidden('ephemeral containers not allowed in pod template');
}

export function checkPodAnnotations(annotations: Cursor, spec: Cursor): void {
  const profiles = annotations.entries.filter(({ key }) => key.startsWith(APP_ARMOR));
  const lists = ['containers', 'initContainers', 'ephemeralContainers'];
  const containers = new Set(
    lists.flatMap((list) => spec.get(list).items.map((container) => container.get('name').text)),
  );
  for (const profile of profiles) {
    if (!containers.has(profile.key.slice(APP_ARMOR.length))) profile.invalid('container not found');
    if (!/^(?:runtime\/default|unconfined|localhost\/.*|)$/.test(profile.text))
      profile.invalid('invalid AppArmor profile name');
  }
}

export function checkPodSpec(spec: Cursor): void {
  const claims = checkResourceClaims(spec.get('resourceClaims'));
  checkContainers({ spec, claims, volumes: checkVolumes(spec.get('volumes')) });
  checkPodSecurity(spec);
  checkScheduling(spec);
  checkNameResolution(spec);
  spec.get('restartPolicy').oneOf(['Always', 'OnFailure', 'Never']);
  for (const field of ['serviceAccountName', 'nodeName', 'priorityClassName', 'runtimeClassName'])
    spec.get(field).ifSet()?.is(dnsSubdomain);
  spec
    .get('activeDeadlineSeconds')
    .ifSet()
    ?.between(1, 2 ** 31 - 1);
  spec.get('preemptionPolicy').ifSet()?.oneOf(PREEMPTION_POLICIES);
  for (const gate of spec.get('readinessGates').items) gate.get('conditionType').is(qualifiedName);
  if (spec.has('os') && spec.get('os', 'name').required())
    spec.get('os').holding(spec.get('os', 'name').text).oneOf(['linux', 'windows']);
  if (spec.has('overhead')) checkResourceList(spec.get('overhead', 'limits').holding(spec.get('overhead').value));
  if (spec.has('resources')) checkPodResources(spec, claims);
}

function checkResourceClaims(claims: Cursor): Set<string> {
  const names = new Set<string>();
  const sources = ['resourceClaimName', 'resourceClaimTemplateName'];
  for (const claim of claims.items) {
    if (claim.get('name').required()?.is(dnsLabel)) claim.get('name').uniqueIn(names);
    if (countSet(claim, sources) !== 1)
      claim.invalid('must specify exactly one of: `resourceClaimName`, `resourceClaimTemplateName`');
    for (const source of sources) claim.get(source).ifSet()?.is(dnsSubdomain);
  }
  return names;
}

function checkNameResolution(spec: Cursor): void {
  const [policy, config] = [spec.get('dnsPolicy'), spec.get('dnsConfig')];
  policy.oneOf(['ClusterFirstWithHostNet', 'ClusterFirst', 'Default', 'None']);
  if (policy.text === 'None' && config.present('must provide `dnsConfig` when `dnsPolicy` is None')) {
    config.get('nameservers').required('must provide at least one DNS nameserver when `dnsPolicy` is None');
  }
  if (config.isSet) checkDnsConfig(config);
  for (const field of ['hostname', 'subdomain']) spec.get(field).ifSet()?.is(dnsLabel);
  for (const alias of spec.get('hostAliases').items) {
    checkIp(alias.get('ip'));
    for (const hostname of alias.get('hostnames').items) hostname.is(dnsSubdomain);
  }
}

function checkDnsConfig(config: Cursor): void {
  const [servers, searches] = [config.get('nameservers'), config.get('searches')];
  if (servers.items.length > 3) servers.invalid('must not have more than 3 nameservers');
  for (const server of servers.items) checkIp(server);
  if (searches.items.length > 32) searches.invalid('must not have more than 32 search paths');
  for (const search of searches.items) {
    // A search domain may end in a dot and, from 1.33, hold underscores.
    if (search.before(33)) search.is((text) => dnsSubdomain(text.replace(/\.$/, '')));
    else if (search.text !== '.')
      search.is((text) =>
        dnsSubdomain(
          text
            .replace(/\.$/, '')
            .replace(/(^|\.)_/g, '$1')
            .replaceAll('_', '-'),
        ),
      );
  }
  for (const option of config.get('options').items) if (!option.has('name')) option.missing('must not be empty');
}

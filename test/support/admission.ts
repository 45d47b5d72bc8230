/** Objects that decide admission, and short ways to read what a plan made of them. */
import { expect } from 'vitest';
import { refKey, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { plan } from '../../shared/plan.ts';
import type { ObjectReport } from '../../shared/release/report/report.ts';
import { core, manifestsOf, NOW, releasesOf, World } from './world.ts';

export const inGroup =
  (group: string) =>
  (kind: string, name: string, rest: any = {}): any => ({ ...core(kind, name, rest), apiVersion: `${group}/v1` });

export const pod = (name: string, container: any = {}, spec: any = {}) =>
  core('Pod', name, { spec: { containers: [{ name: 'app', image: 'app:1', ...container }], ...spec } });

export const claim = (name: string, storage: string, spec: any = {}) =>
  core('PersistentVolumeClaim', name, {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, ...spec },
  });

export const cpu = (amount: string) => ({ resources: { requests: { cpu: amount } } });

export const enforcing = (level: string, version = 'latest') =>
  core('Namespace', 'default', {
    metadata: {
      labels: { 'pod-security.kubernetes.io/enforce': level, 'pod-security.kubernetes.io/enforce-version': version },
    },
  });

export const quota = (hard: any, used: any, spec: any = {}) =>
  core('ResourceQuota', 'budget', { spec: { hard, ...spec }, status: { hard, used } });

/** A cluster that holds these objects, each with the status that it is given. */
export function worldOf(...objects: any[]) {
  const world = new World();
  for (const { status, ...object } of objects) {
    world.apply(object);
    const ref = refOf(object);
    const stored = world.objects.get(refKey(ref)) ?? world.objects.get(refKey({ ...ref, namespace: 'default' }));
    if (status) stored.status = status;
  }
  return world;
}

export function reportOf(world: World, head: any, options: any = {}, source: any = world.source) {
  const release = { options: { deployer: 'ssa', fieldManager: 'gitops', ...options }, manifests: manifestsOf(head) };
  return plan({ now: NOW, ...releasesOf(release) }, source);
}

/** Why the object or its Pods are refused, or else its outcome. */
export const answerOf = ({ outcome, reason, warnings }: ObjectReport) =>
  outcome === 'invalid' ? reason : (warnings.find(({ code }) => code === 'pods-refused')?.message ?? outcome);

export const answers = async (world: World, ...head: any[]) => (await world.checkAll(head)).map(answerOf);
export const answer = async (world: World, head: any) => (await answers(world, head))[0];

/** A policy for some resources, and its binding. */
export function policy(name: string, resources: string[], spec: any, binding: any = {}) {
  const registered = inGroup('admissionregistration.k8s.io');
  const resourceRules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources }];
  return [
    registered('ValidatingAdmissionPolicy', name, { spec: { matchConstraints: { resourceRules }, ...spec } }),
    registered('ValidatingAdmissionPolicyBinding', name, {
      spec: { policyName: name, validationActions: ['Deny'], ...binding },
    }),
  ];
}

export const RULES = 'x-kubernetes-validations';

export const saying = (text: string) => expect.stringContaining(text);

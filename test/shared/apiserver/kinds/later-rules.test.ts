import { describe, expect, it } from 'vitest';
import { versionOfMinor } from '../../../../shared/apiserver/schema/server.ts';
import { Snapshot } from '../../../../shared/release/live/snapshot.ts';
import { inGroup, reportOf } from '../../../support/admission.ts';
import { core, deployment, NOW, widget, widgetDefinition, World } from '../../../support/world.ts';

async function answerOn(minor: number, manifest: any, world = new World()) {
  const settings = { complete: true, takenAt: NOW, now: NOW, version: versionOfMinor(minor) };
  const [report] = (await reportOf(world, manifest, {}, new Snapshot(world.objects.values(), settings))).objects;
  return report!.reason ?? report!.outcome;
}

const allowing = (...blocks: object[]) =>
  inGroup('networking.k8s.io')('NetworkPolicy', 'p', {
    spec: { podSelector: {}, ingress: [{ from: blocks.map((ipBlock) => ({ ipBlock })) }] },
  });
const service = (spec: object, name = 's') => core('Service', name, { spec: { ports: [{ port: 80 }], ...spec } });
const aliased = deployment();
aliased.spec.template.spec.hostAliases = [{ ip: '::ffff:10.0.0.1', hostnames: ['a'] }];

describe('Kubernetes 1.36', () => {
  it.each([
    [allowing({ cidr: '10.20.30.5/24' }), 'bits set beyond the prefix length'],
    [allowing({ cidr: '2001:db8::1/64' }), 'bits set beyond the prefix length'],
    [allowing({ cidr: '10.0.0.0/8', except: ['10.0.0.1/24'] }), 'bits set beyond the prefix length'],
    [allowing({ cidr: '10.0.0.0/08' }), 'leading 0s'],
    [service({ type: 'LoadBalancer', loadBalancerSourceRanges: ['203.0.113.7/28'] }), 'bits set beyond'],
    [service({ externalIPs: ['010.0.0.5'] }), 'leading 0s'],
    [aliased, 'IPv4-mapped'],
  ])('refuses an ambiguous address: %#', async (manifest, why) => {
    expect([await answerOn(35, manifest), await answerOn(36, manifest)]).toEqual([
      'create',
      expect.stringContaining(why),
    ]);
  });

  it('takes plain addresses, and an ambiguous one that is live', async () => {
    const plain = ['0.0.0.0/0', '10.0.0.0/8', '10.100.0.5/32', '2001:0db8::/64', '::/0'].map((cidr) => ({ cidr }));
    const old = { cidr: '10.20.30.5/24' };
    expect(await answerOn(36, allowing(...plain, old), new World().apply(allowing(old)))).toBe('update');
  });

  it("holds a custom resource's numbers to their formats", async () => {
    const properties = { n: { type: 'integer', format: 'int32' }, x: { type: 'number', format: 'float' } };
    const world = new World().apply(widgetDefinition({ properties }));
    expect(await answerOn(35, widget({ n: 2 ** 31 }), world)).toBe('create');
    expect(await answerOn(36, widget({ n: 2 ** 31 - 1, x: 3e38 }), world)).toBe('create');
    expect(await answerOn(36, widget({ n: 2 ** 31 }), world)).toContain('format int32 in spec.n');
    expect(await answerOn(37, widget({ x: 4e38 }), world)).toContain('format float in spec.x');
    expect(await answerOn(36, widget({ n: 2 ** 31, x: 1 }), world.apply(widget({ n: 2 ** 31 })))).toBe('update');
  });

  it("lets a Service's name start with a digit", async () => {
    expect(await answerOn(35, service({}, '3scale'))).toContain('is invalid');
    expect(await answerOn(36, service({}, '3scale'))).toBe('create');
  });
});

it('lets an autoscaler go to zero from 1.37, if a metric can wake it', async () => {
  const autoscaler = (metrics?: object[]) => ({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'h' },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'd' },
      minReplicas: 0,
      maxReplicas: 5,
      metrics,
    },
  });
  const queue = [{ type: 'External', external: { metric: { name: 'queue' }, target: { type: 'Value', value: '5' } } }];
  expect(await answerOn(36, autoscaler(queue))).toContain('greater than or equal to 1');
  expect(await answerOn(37, autoscaler(queue))).toBe('create');
  expect(await answerOn(37, autoscaler())).toContain('Object or External metric');
});

import { expect, test } from 'vitest';
import { checkPodSpec } from '../../../../shared/apiserver/kinds/pod/spec.ts';
import { Cursor } from '../../../../shared/apiserver/validation/cursor.ts';

const container = (more: object) => ({
  name: 'main',
  image: 'shop:1',
  imagePullPolicy: 'Always',
  terminationMessagePolicy: 'File',
  ...more,
});
const podSpec = (more: object) => ({ containers: [container(more)], restartPolicy: 'Always', dnsPolicy: 'Default' });

function faultsOf(spec: any, minor = 34) {
  const errors: any[] = [];
  checkPodSpec(Cursor.on(spec, errors, 'spec', minor));
  return errors.map(({ field }) => field);
}

test('containers that have passed are checked again in a spec that differs', () => {
  const spec = {
    ...podSpec({ volumeMounts: [{ name: 'a', mountPath: '/a' }] }),
    volumes: [{ name: 'a', emptyDir: {} }],
  };
  const { volumes: _, ...bare } = spec;
  expect(faultsOf(spec)).toEqual([]);
  expect(faultsOf(bare)).toEqual(['spec.containers[0].volumeMounts[0].name']);
  expect(faultsOf(bare)).toHaveLength(1);
  expect(faultsOf({ ...spec, securityContext: { runAsUser: -1 } })).toEqual(['spec.securityContext.runAsUser']);
});

test('containers that have passed are checked again for another server', () => {
  const spec = podSpec({ restartPolicy: 'Never' });
  expect(faultsOf(spec, 34)).toEqual([]);
  expect(faultsOf(spec, 33)).toEqual(['spec.containers[0].restartPolicy']);
});

/** Changes that every deployer is put through. */
import { core, deployment, widget } from '../../support/world.ts';
import type { Trial } from './trial.ts';

export interface Scenario {
  base: any[];
  /** What happens to the cluster between the install and the upgrade. */
  edit?: (trial: Trial) => Promise<unknown>;
  head: any[];
}

const container = {
  ports: [{ containerPort: 80 }],
  resources: { limits: { cpu: 0.5, memory: '1024Mi' } },
  env: [{ name: 'EMPTY', value: '' }],
};
const service = (...ports: number[]) =>
  core('Service', 'web', {
    spec: { selector: { app: 'web' }, ports: ports.map((port) => ({ name: `p${port}`, port })) },
  });
const secret = (stringData: object) => core('Secret', 'web', { stringData });
const config = (name: string, data: object) => core('ConfigMap', name, { data });
const debug = deployment({ minReadySeconds: 5, container: { env: [{ name: 'DEBUG', value: '1' }] } });
const hotfix = (trial: Trial) => trial.kubectl('set image deployment/web app=nginx:hotfix');

export const APP = [
  deployment({ container }),
  service(80, 81),
  secret({ a: '1', b: '2' }),
  config('old', { a: '1' }),
  widget({ size: 1, colour: 'red' }),
];

export const SCENARIOS: Record<string, Scenario> = {
  'an ordinary upgrade': {
    base: APP,
    head: [
      deployment({ image: 'nginx:1.26', container }),
      service(80, 82),
      secret({ a: '3' }),
      config('new', { a: '1' }),
      widget({ size: 2 }),
    ],
  },
  'a new image over a hot-fix': { base: [deployment()], edit: hotfix, head: [deployment({ image: 'nginx:1.26' })] },
  'a hot-fix copied into git': { base: [deployment()], edit: hotfix, head: [deployment({ image: 'nginx:hotfix' })] },
  'another change after a scale and an added variable': {
    base: [deployment()],
    async edit(trial) {
      await trial.kubectl('scale deployment/web --replicas=9');
      await trial.kubectl('set env deployment/web HOT=1');
    },
    head: [deployment({ minReadySeconds: 5 })],
  },
  'dropped replicas': { base: [deployment({ replicas: 6 })], head: [deployment({ replicas: undefined })] },
  'dropped fields that were edited': {
    base: [debug],
    async edit(trial) {
      await trial.kubectl('scale deployment/web --replicas=9');
      await trial.kubectl('patch deployment/web -p {"spec":{"minReadySeconds":7}}');
    },
    head: [deployment({ replicas: undefined })],
  },
  'an edited custom resource and Secret': {
    base: [widget({ size: 1, colour: 'red' }), secret({ a: '1' })],
    async edit(trial) {
      await trial.kubectl('patch secret/web -p {"stringData":{"a":"edited","b":"added"}}');
      await trial.kubectl('patch widget/w --type=merge -p {"spec":{"size":5}}');
    },
    head: [widget({ size: 1, colour: 'blue' }), secret({ a: '1' })],
  },
  'a new selector': { base: [deployment()], head: [deployment({ selector: { matchLabels: { app: 'other' } } })] },
  'the Recreate strategy': { base: [deployment()], head: [deployment({ strategy: { type: 'Recreate' } })] },
};

export const DROPPED_FIELDS: Scenario = { base: [debug], head: [deployment()] };

import { describe, expect, test } from 'vitest';
import { printedMarkdown } from '../../../shared/print/markdown.ts';
import { CHECK_FAILS_ON } from '../../../shared/release/report/gate.ts';
import { bareEntry, buildReport } from '../../../shared/release/report/report.ts';
import { objectReport } from '../../support/reports.ts';
import { containerPatch, core, deployment, World, widgetDefinition } from '../../support/world.ts';

const check = { command: 'check', failOn: CHECK_FAILS_ON } as const;
const comment = (objects: any[], options = {}) => printedMarkdown(buildReport({ objects }), { ...check, ...options });
const release = (name: string) => ({ tool: 'argocd', kind: 'Application', namespace: 'argocd', name });
const numbers = (count: number) => Array.from({ length: count }, (_, index) => index);

test('it opens with refusals, lost edits, deleted data, restarts and images', async () => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const base = [deployment(), core('PersistentVolumeClaim', 'db', { spec }), core('ConfigMap', 'old')];
  const world = base.reduce((each, object) => each.apply(object), new World()).setImage('nginx:hotfix');
  const head = [deployment({ image: 'nginx:2' }), core('ConfigMap', 'bad', { data: { 'a b': '' } })];
  const [opening] = comment(await world.checkAll(head, base, { prune: true, forceConflicts: true })).split('\n####');
  expect(opening.match(/^- .*/gm)).toEqual([
    '- **Refused:** `ConfigMap default/bad`',
    '- **Live edits lost:** `Deployment default/web` (by `kubectl-set`)',
    '- **Deleted, with all that they hold:** `PersistentVolumeClaim default/db`',
    '- **Deleted:** `ConfigMap default/old`',
    '- **Pods restart:** `Deployment default/web`',
    '- **Images:** `nginx:hotfix` → `2`',
  ]);
});

test("a tag in a chart's values is listed only if no whole image shows it", () => {
  const update = (name: string, path: string, from: string, to: string) =>
    objectReport({ name, outcome: 'update', changes: [{ path, type: 'change', from, to }] });
  const objects = [
    update('values', '.spec.values.image.tag', '1.0', '1.1'),
    update('unrendered', '.spec.values.image.tag', '7', '8'),
    update('workload', '.spec.containers[name="web"].image', 'hub:5000/web:1.0', 'hub:5000/web:1.1'),
  ];
  expect(comment(objects)).toContain('**Images:** `7` → `8`, `hub:5000/web:1.0` → `1.1`\n');
});

test.each([[{ replicas: 5 }], [{ image: 'nginx:2', paused: true }], [{ image: 'nginx:2', replicas: 0 }]])(
  'no Pod restarts for %j',
  async (change) => {
    expect(comment(await new World().apply(deployment()).checkAll(deployment(change)))).not.toContain('Pods restart');
  },
);

describe('a generated ConfigMap with a new hash', () => {
  const generated = (hash: string, patience: string) =>
    core('ConfigMap', `tuning-${hash}`, { data: { patience, other: 'stays' } });
  const [old, next] = [generated('2g4h5k6m7t', 'thirty'), generated('bcdf892456', 'three')];
  const entries = () => new World().apply(old).checkAll(next, old, { prune: true });

  test('is one change with a diff', async () => {
    const markdown = comment(await entries());
    expect(markdown).toMatch(/^### ✅ Passed: nothing stands in the way.*\n\n1 object: 1 to update\./);
    expect(markdown).toContain(
      '  metadata:\n-   name: tuning-2g4h5k6m7t\n+   name: tuning-bcdf892456\n  data:\n-   patience: thirty\n+   patience: three\n```',
    );
  });

  test('is still a deletion where those block', async () => {
    expect(comment(await entries(), { failOn: ['delete'] })).toMatch(/^### ❌ Blocked: 1 deletion/);
  });

  test('is not any two names with the same start', async () => {
    const [a, b] = [generated('production', 'thirty'), generated('playground', 'three')];
    expect(comment(await new World().apply(a).checkAll(b, a, { prune: true }))).toContain('1 deletion');
  });
});

test('objects stand under their releases, and a change that repeats is shown once', async () => {
  const maps = (chart: string) =>
    numbers(40).map((index) =>
      core('ConfigMap', `m${index}`, { metadata: { labels: { chart } }, data: { a: index === 7 ? chart : 'same' } }),
    );
  const world = maps('v1').reduce((each, object) => each.apply(object), new World());
  const entries = await world.checkAll(maps('v2'));
  const markdown = comment(entries.map((entry, index) => ({ ...entry, release: release(index % 2 ? 'odd' : 'even') })));
  expect(markdown.match(/^\+.*/gm)).toEqual(['+     chart: v2', '+   a: v2']);
  expect(markdown).toContain('**Shared change 1**, on 40 objects');
  const [, even, odd] = markdown.split(/^##### `Application argocd\/(?:even|odd)`$/m);
  for (const index of numbers(40)) expect(index % 2 ? odd : even).toContain(`\`ConfigMap default/m${index}\``);
});

test('a release that is refused as a whole is one finding', () => {
  const refused = ['a', 'b'].map((name) =>
    objectReport({ name, release: release('shop'), outcome: 'invalid', reason: 'another upgrade is running' }),
  );
  expect(comment(refused).split('another upgrade')).toHaveLength(2);
  expect(comment(refused)).toContain('**2 objects**, of `Application argocd/shop`');
});

test('why a release was not rendered is said once', () => {
  const objects = [objectReport({ apiVersion: '', outcome: 'unknown', reason: 'the chart is out of reach' })];
  const unchecked = [{ code: 'release-unrendered', message: 'Application shop: the chart is out of reach' }] as const;
  const markdown = printedMarkdown(buildReport({ objects, unchecked: [...unchecked] }), check);
  expect(markdown.split('out of reach')).toHaveLength(2);
  expect(markdown).toContain('`release-unrendered` Application shop: see its finding.');
});

test('when it is too long, every name and every short diff outlasts the long diffs', () => {
  const entry = (name: string, to: string) =>
    objectReport({ name, outcome: 'update', changes: [{ path: '.data.text', type: 'add', to }] });
  const long = numbers(5).map((index) => entry(`long-${index}`, `line ${index}\n`.repeat(900)));
  const short = numbers(50).map((index) => entry(`short-${index}`, `value-${index}.`));
  const [roomy, tight] = [20_000, 4000].map((bytes) => comment([...long, ...short], { limit: { bytes, rest: '' } }));
  for (const index of numbers(50)) {
    expect(roomy).toContain(`value-${index}.`);
    expect(tight).toContain(`shop/short-${index}\``);
  }
  expect(roomy.match(/the rest of this diff is cut/g)).toHaveLength(5);
});

describe('advice', () => {
  const asking = (cpu: unknown, more = {}) => deployment({ container: { resources: { requests: { cpu } } }, ...more });

  test('a conflict on an equal quantity says so, comes last, and its spelling ends it', async () => {
    const world = new World().apply(deployment()).scale(9, 'kubectl');
    world.patch(deployment(), containerPatch({ resources: { requests: { cpu: '500m' } } }), 'kubectl-set');
    expect(comment(await world.checkAll(asking(0.5)))).toMatch(
      /Conflict\*\* `.spec.replicas`[^]*requests.cpu[^]*The values are equal[^]*Write it as "500m"/,
    );
    expect((await world.check(asking('500m', { replicas: 9 }))).conflicts).toEqual([]);
    expect(comment(await world.checkAll(asking(0.6)))).not.toContain('The values are equal');
  });

  test('force is not advised where the object would then be refused', async () => {
    const other = deployment({ selector: { matchLabels: { app: 'other' } } });
    const { conflicts } = await new World().apply(deployment(), 'someone').check(other);
    expect(conflicts).not.toEqual([]);
    for (const { fix } of conflicts) expect(fix).not.toMatch(/force/i);
  });

  test("a CRD's stored version is migrated before it is removed", async () => {
    const next = widgetDefinition();
    next.spec.versions[0].name = 'v2';
    const { warnings } = await new World().apply(widgetDefinition()).check(next);
    expect(warnings.map(({ fix }) => fix)).toEqual([expect.stringMatching(/^Keep the version.*First migrate/)]);
  });
});

test("a value that Argo CD itself wrote is no lost edit, and a person's is", () => {
  const opening = (manager: string) =>
    comment([
      objectReport({
        deployer: 'argocd',
        fieldManager: 'argocd-controller',
        outcome: 'update',
        changes: [{ path: '.data.a', type: 'change', from: '1', to: '3' }],
        drift: [{ path: '.data.a', type: 'changed', manager, expected: '2', live: '1' }],
      }),
    ]);
  expect(opening('argocd-controller')).not.toContain('Live edits lost');
  expect(opening('kubectl-edit')).toContain('Live edits lost');
});

test('what no release reads is listed by file, and each file once', () => {
  const unread = (file: string, kind = '', name = '') =>
    bareEntry({ apiVersion: '', kind, name, file, outcome: 'unknown', reason: 'nothing reads it' });
  const many = comment(numbers(60).map((at) => unread(`rings/${at % 2}/deploy.yaml`, 'ConfigMap', `a${at}`)));
  expect(many).toContain('**60 objects**, in 2 files');
  expect(many.match(/^- `.*/gm)).toEqual(['- `rings/0/deploy.yaml`', '- `rings/1/deploy.yaml`']);
  expect(comment([unread('values-prod.yaml')]).match(/values-prod/g)).toHaveLength(1);
});

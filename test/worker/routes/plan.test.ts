import { beforeAll, describe, expect, it } from 'vitest';
import { stringifyYaml } from '../../../shared/value/yaml/write.ts';
import { Api, CONFIG_MAPS, core } from '../../support/api.ts';
import { liveMap, WHOLE } from '../../support/mirrored.ts';
import { useWorker } from '../../support/worker.ts';

const worker = useWorker();
const cluster = new Api(worker).in('prod');
const edited = liveMap('x', { a: '1', b: 'edited' }, { owners: { b: 'kubectl-edit' } });
beforeAll(() => worker.sync('prod', [edited], WHOLE));

const map = (name: string, data: object) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
const manifests = [map('x', { a: '2', b: 'git' }), map('new', {})];
const PLAN = '/plan?fieldManager=ci&deployer=ssa';
const outcomes = ({ objects }: any) => Object.fromEntries(objects.map(({ name, outcome }) => [name, outcome]));

describe('POST /plan', () => {
  it.each([
    ['a YAML stream', manifests.map((each) => stringifyYaml(each as any)).join('---\n')],
    ['a List', { apiVersion: 'v1', kind: 'List', items: manifests }],
    ['a JSON stream', manifests.map((each) => JSON.stringify(each)).join('\n')],
    ['an array', manifests],
    ['an envelope', { manifests }],
  ])('takes %s, and writes nothing', async (_, body) => {
    const { body: report, headers } = await cluster.send('POST', PLAN, body);
    expect(outcomes(report)).toEqual({ x: 'conflict', new: 'create' });
    expect(report.objects.flatMap(({ conflicts }) => conflicts)).toMatchObject([
      { path: '.data.b', manager: 'kubectl-edit', live: 'edited', desired: 'git' },
    ]);
    expect([report.sources, headers.get('fieldgate-gate')]).toMatchObject([
      [{ cluster: 'prod', source: 'mirror' }],
      'failed',
    ]);
    expect((await cluster.ok('GET', CONFIG_MAPS)).items).toEqual([edited]);
  });

  it('answers with the comment to a caller that prefers Markdown', async () => {
    const ask = (accept: string) =>
      worker.request('POST', `/clusters/prod${PLAN}`, { body: manifests, headers: { accept } });
    const { text, headers } = await ask('text/markdown');
    expect(text).toMatch(/^### ❌ Blocked: 1 conflict[^]*^\+ {3}a: "2"$/m);
    expect([headers.get('content-type'), headers.get('fieldgate-gate')]).toEqual([
      'text/markdown; charset=utf-8',
      'failed',
    ]);
    for (const accept of ['*/*', 'text/markdown;q=0.5, application/json'])
      expect((await ask(accept)).body.version).toBe(1);
  });

  it('reports drift from the base manifests of an envelope', async () => {
    const { objects } = await cluster.ok('POST', PLAN, {
      manifests: [manifests[0]],
      base: stringifyYaml(map('x', { a: '1', b: 'git' }) as any),
    });
    expect(objects[0].drift).toMatchObject([{ path: '.data.b', expected: 'git', live: 'edited' }]);
  });

  it("takes check's options as parameters", async () => {
    const forced = await cluster.send('POST', `${PLAN}&forceConflicts=true&failOn=conflict`, manifests);
    expect([forced.body.summary, forced.headers.get('fieldgate-gate')]).toMatchObject([
      { conflicts: 0, overwrites: 1 },
      'passed',
    ]);
    expect(outcomes(await cluster.ok('POST', `${PLAN}&namespace=kube-public`, manifests))).toEqual({
      x: 'create',
      new: 'create',
    });
  });

  it('says unknown of a cluster that does not exist', async () => {
    expect(outcomes(await new Api(worker).in().ok('POST', PLAN, manifests))).toEqual({ x: 'unknown', new: 'unknown' });
  });

  it.each([
    [PLAN, 'a: [', 'the manifests cannot be read'],
    [PLAN, '', 'holds no manifest'],
    [PLAN, { manifests, bases: [] }, 'bases: is not a known field'],
    [`${PLAN}&fieldmanager=x`, [core('ConfigMap', 'default', 'x')], 'fieldmanager: is not a known field'],
    ['/plan?deployer=terraform', manifests, 'deployer: expected'],
  ])('refuses %s with %j', async (path, body, message) => {
    expect((await cluster.send('POST', path, body)).body).toMatchObject({
      code: 400,
      message: expect.stringContaining(message),
    });
  });
});

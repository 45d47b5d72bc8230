import { beforeAll, expect, it } from 'vitest';
import { Api, DEFINITIONS, widgetDefinition } from '../../support/api.ts';
import { useWorker } from '../../support/worker.ts';

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const worker = useWorker();
let api: Api;

beforeAll(async () => {
  api = new Api(worker).in('prod');
  const definition = widgetDefinition();
  const [v1] = definition.spec.versions;
  definition.spec.versions = [
    { ...v1!, name: 'v2beta1', storage: false },
    v1!,
    { ...v1!, name: 'v3', served: false, storage: false },
  ];
  await api.ok('POST', DEFINITIONS, definition);
});

it('lists the served versions of a group, the preferred one first', async () => {
  const group = await api.ok('GET', '/apis/example.com');
  expect(group.versions.map(({ version }: any) => version)).toEqual(['v1', 'v2beta1']);
  expect(group.preferredVersion.groupVersion).toBe('example.com/v1');
  expect((await api.send('GET', '/apis/example.com/v3')).status).toBe(404);
  expect((await api.in().send('GET', '/apis/example.com')).status).toBe(404);
});

it('names the same resources in aggregated discovery as version by version', async () => {
  const { headers, body } = await api.send('GET', '/apis', undefined, { accept: `${AGGREGATED},application/json` });
  expect(headers.get('content-type')).toBe(AGGREGATED);
  const aggregated = body.items.flatMap(({ metadata, versions }: any) =>
    versions.flatMap(({ version, resources }: any) =>
      resources.flatMap(({ resource, subresources }: any) => {
        const path = `${metadata.name}/${version}/${resource}`;
        return [path, ...subresources.map(({ subresource }: any) => `${path}/${subresource}`)];
      }),
    ),
  );
  const plain = [];
  for (const { groupVersion } of (await api.ok('GET', '/apis')).groups.flatMap(({ versions }: any) => versions)) {
    const { resources } = await api.ok('GET', `/apis/${groupVersion}`);
    plain.push(...resources.map(({ name }: any) => `${groupVersion}/${name}`));
  }
  expect(aggregated).toEqual(plain);
  expect(plain).toEqual(expect.arrayContaining(['apps/v1/deployments/scale', 'example.com/v1/widgets']));
});

it('has an OpenAPI document for every version, in which every reference resolves', async () => {
  const { paths } = await api.ok('GET', '/openapi/v3');
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(['api/v1', 'apis/apps/v1', 'apis/example.com/v1']));
  for (const { serverRelativeURL } of Object.values<any>(paths)) {
    const { status, text, body } = await api.send('GET', serverRelativeURL);
    const referred = text.match(/(?<=#\/components\/schemas\/)[^"]+/g) ?? [];
    expect([status, referred.filter((name) => !body.components.schemas[name])]).toEqual([200, []]);
  }
});

it('tells kubectl that the server validates, and how lists are patched', async () => {
  const { text, body } = await api.send('GET', '/openapi/v3/apis/apps/v1');
  expect(body.paths['/apis/apps/v1/namespaces/{namespace}/deployments/{name}'].patch).toMatchObject({
    'x-kubernetes-group-version-kind': { group: 'apps', version: 'v1', kind: 'Deployment' },
    parameters: expect.arrayContaining([expect.objectContaining({ name: 'fieldValidation', in: 'query' })]),
  });
  expect(text).toContain('"x-kubernetes-patch-merge-key":"containerPort"');
});

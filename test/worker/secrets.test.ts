import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { LAST_APPLIED } from '../../shared/apiserver/meta/object-ref.ts';
import { Api, APPLY, core, JSON_PATCH, MERGE_PATCH, SECRETS, STRATEGIC_PATCH } from '../support/api.ts';
import { fieldgate, scratchFolder } from '../support/cli.ts';
import { WHOLE } from '../support/mirrored.ts';
import { ADMIN_TOKEN, newCluster, useWorker } from '../support/worker.ts';

const MARKER = 'zq7-marker-value-x9k';
/** Stands in a label, where it must be found: a search that finds nothing may be looking in the wrong place. */
const WITNESS = 'zq7-open-label-x9k';
const encoded = (text: string) => Buffer.from(text).toString('base64');
/** Plain, and in base64 at each of the three offsets that it can have in a longer text. */
const SPELLINGS = [MARKER, ...['', 'a', 'ab'].map((prefix) => encoded(prefix + MARKER).slice(4, -4))];
const leaksIn = (text: string) => SPELLINGS.filter((spelling) => text.includes(spelling));

const worker = useWorker();
const admin = new Api(worker);

function secret(name: string, suffix = '') {
  const values = { data: { a: encoded(MARKER + suffix) }, stringData: { b: MARKER + suffix } };
  const annotations = { [LAST_APPLIED]: JSON.stringify(core('Secret', 'default', name, values)) };
  return core('Secret', 'default', name, { ...values, metadata: { labels: { witness: WITNESS }, annotations } });
}

function liveSecret(name: string, suffix = '', manager = 'ci') {
  const { stringData: _, metadata, ...rest } = secret(name, suffix);
  const managedFields = [
    { manager, operation: 'Apply', apiVersion: 'v1', fieldsType: 'FieldsV1', fieldsV1: { 'f:data': { 'f:a': {} } } },
  ];
  return { ...rest, type: 'Opaque', metadata: { ...metadata, uid: name, managedFields } };
}

const MALFORMED = [
  ...[
    { data: { a: `${MARKER}!` } },
    { data: MARKER },
    { data: { a: [MARKER] } },
    { stringData: { a: { b: MARKER } } },
    { stringdata: { a: MARKER } },
  ]
    .concat({ type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': MARKER } } as any)
    .concat({ stringData: { 'bad key!': MARKER } } as any)
    .concat({ metadata: { annotations: { [LAST_APPLIED]: `{"stringData":{"a":"${MARKER}"` } } } as any)
    .map((rest) => JSON.stringify(core('Secret', 'default', 'bad', rest))),
  `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"bad"},"stringData":{"a":${MARKER}}}`,
  ...[
    `"${MARKER}`,
    `*${MARKER}`,
    `!${MARKER} x`,
    `[${MARKER}`,
    `${MARKER}: x: y`,
    `${MARKER}\n  a: ${MARKER}`,
    `|${MARKER}`,
  ].map((value) => `apiVersion: v1\nkind: Secret\nmetadata: {name: bad}\nstringData:\n  a: ${value}\n`),
];

function expectNothingKept() {
  const files = readdirSync(worker.data, { recursive: true, encoding: 'utf8' }).map((file) => join(worker.data, file));
  const stored = files
    .filter((file) => statSync(file).isFile())
    .map((file) => readFileSync(file, 'latin1').replaceAll('\0', ''));
  expect(stored.some((text) => text.includes(WITNESS))).toBe(true);
  expect(stored.flatMap(leaksIn)).toEqual([]);
  expect(worker.logs.join('\n')).toContain('Secret default/x');
  expect(leaksIn(worker.logs.join('\n'))).toEqual([]);
}

describe("a Secret's value", () => {
  it('is in no response, stored file or log, whatever route it is sent by', async () => {
    const [standalone, mirror] = [admin.in(), admin.in()];
    const send = async (cluster: Api, ...request: Parameters<Api['send']>) => {
      const { status, text, headers } = await cluster.send(...request);
      expect(leaksIn(text + JSON.stringify([...headers])), `${request[0]} ${request[1]}: ${text}`).toEqual([]);
      return status;
    };
    await standalone.ok('POST', SECRETS, core('Secret', 'default', 'first'));
    const watch = await standalone.watch(SECRETS);
    const x = `${SECRETS}/x`;
    const restored = { format: 1, id: 'edited', mode: 'mirror', coverage: { listings: [] } };
    const record = {
      kind: 'Secret',
      namespace: 'default',
      name: 'x',
      apiVersion: 'v1',
      revision: 1,
      seenAt: '2026-01-01T00:00:00Z',
    };

    const accepted = [
      await send(standalone, 'POST', `${SECRETS}?dryRun=All`, secret('x')),
      await send(standalone, 'POST', SECRETS, secret('x')),
      await send(standalone, 'PUT', x, secret('x', '1')),
      await send(standalone, 'PATCH', `${x}?fieldManager=kubectl&force=true`, secret('x', '2'), APPLY),
      await send(standalone, 'PATCH', x, secret('x', '3'), MERGE_PATCH),
      await send(standalone, 'PATCH', x, secret('x', '4'), STRATEGIC_PATCH),
      await send(
        standalone,
        'PATCH',
        x,
        [{ op: 'replace', path: '/data/a', value: encoded(`${MARKER}5`) }],
        JSON_PATCH,
      ),
      await send(standalone, 'PATCH', x, [{ op: 'add', path: '/stringData', value: { c: MARKER } }], JSON_PATCH),
      await send(mirror, 'POST', '/sync', { items: [liveSecret('x'), secret('y')], ...WHOLE }),
      await send(mirror, 'POST', '/sync', { items: [liveSecret('x', '1', 'other')] }),
      await send(mirror, 'POST', '/digest', { items: [secret('x')] }),
      await send(admin.in(), 'POST', '/restore', { ...restored, records: [{ ...record, object: liveSecret('x') }] }),
    ];
    for (const cluster of [standalone, mirror]) {
      for (const deployer of ['ssa', 'kubectl', 'kubectl-client', 'helm', 'argocd', 'flux']) {
        const envelope = { manifests: [secret('x', '6'), secret('new')], base: [secret('x', '7')] };
        accepted.push(await send(cluster, 'POST', `/plan?deployer=${deployer}`, envelope));
      }
      for (const path of [
        x,
        SECRETS,
        '/objects?kind=Secret',
        '/export',
        '/drift?fieldManager=ci',
        '/drift',
        '/history?kind=Secret&namespace=default&name=x',
      ]) {
        accepted.push(await send(cluster, 'GET', path));
      }
      accepted.push(await send(cluster, 'POST', '/read', { objects: [record] }));
    }
    expect(accepted.filter((status) => status >= 300)).toEqual([]);

    expect(await send(mirror, 'PATCH', `${x}?fieldManager=rival&dryRun=All`, secret('x', '8'), APPLY)).toBe(409);
    expect(
      await send(standalone, 'PATCH', x, [{ op: 'test', path: '/data/a', value: encoded(MARKER) }], JSON_PATCH),
    ).toBe(422);
    for (const body of MALFORMED) {
      await send(standalone, 'POST', `${SECRETS}?fieldValidation=Strict`, body, { 'content-type': 'application/yaml' });
      await send(standalone, 'PATCH', `${SECRETS}/bad?fieldManager=ci`, body, APPLY);
      await send(standalone, 'PATCH', x, body, MERGE_PATCH);
      await send(standalone, 'POST', '/api/v1/namespaces/default/configmaps', body);
      await send(mirror, 'POST', '/plan?fieldManager=ci', body);
      for (const route of ['/sync', '/digest']) await send(mirror, 'POST', route, `{"items":[${body}]}`);
    }
    expect(await send(standalone, 'DELETE', x)).toBe(200);
    await expect.poll(watch.seen, { timeout: 30_000 }).toContain('DELETED x');
    await watch.stop();
    expect(leaksIn(JSON.stringify(watch.events))).toEqual([]);
    expectNothingKept();
  });

  it('is in nothing that a command prints or leaves in the Worker', async () => {
    const cwd = scratchFolder();
    writeFileSync(
      join(cwd, 'live.json'),
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [liveSecret('x', '', 'other')] }),
    );
    writeFileSync(join(cwd, 'new.json'), JSON.stringify(secret('x', '1')));
    writeFileSync(join(cwd, 'bad.yaml'), MALFORMED.at(-1)!);
    const [mirror, standalone] = [newCluster(), newCluster()].map((cluster) => [
      '--server',
      worker.url,
      '--cluster',
      cluster,
    ]);
    const manifests = ['-f', 'new.json', '--field-manager', 'ci'];
    const runs: [number, string[]][] = [
      [0, ['sync', '-f', 'live.json', '--complete', '--secrets', ...mirror]],
      [1, ['check', ...manifests, '--deployer', 'ssa', '-o', 'json', ...mirror]],
      [1, ['check', ...manifests, '--deployer', 'ssa', '-o', 'markdown', '--live', 'live.json']],
      [1, ['drift', ...manifests, '-o', 'json', ...mirror]],
      [1, ['diff', ...manifests, ...mirror]],
      [0, ['owners', 'secret/x', ...mirror]],
      [0, ['owners', 'secret/x', '--live', 'live.json']],
      [0, ['apply', ...manifests, ...standalone]],
      [0, ['export', ...standalone]],
      [2, ['check', '-f', 'bad.yaml', ...mirror]],
      [2, ['sync', '-f', 'bad.yaml', '--secrets', ...mirror]],
    ];
    for (const [expected, args] of runs) {
      const { status, stdout, stderr } = await fieldgate(args, { cwd, env: worker.env });
      expect([status, leaksIn(stdout + stderr)], `${args.join(' ')}\n${stdout}${stderr}`).toEqual([expected, []]);
    }
    expectNothingKept();
  });
});

describe('digests', () => {
  const manifest = (value: string) => core('Secret', 'default', 'x', { data: { a: encoded(value) } });

  it('tell a changed value from an unchanged one in a check, also after the admin token is rotated', async () => {
    const name = newCluster();
    await worker.sync(name, [liveSecret('x')], WHOLE);
    await worker.restart({ FIELDGATE_ADMIN_TOKEN: 'rotated' });
    const outcome = async (value: string) => {
      const args = [
        'check',
        '-f',
        '-',
        '--deployer',
        'ssa',
        '--field-manager',
        'ci',
        '-o',
        'json',
        '--server',
        worker.url,
        '--cluster',
        name,
      ];
      const { stdout } = await fieldgate(args, {
        env: { FIELDGATE_TOKEN: 'rotated' },
        input: JSON.stringify(manifest(value)),
      });
      const planned = await admin
        .as('rotated')
        .in(name)
        .ok('POST', '/plan?fieldManager=ci&deployer=ssa', manifest(value));
      return [JSON.parse(stdout), planned].map(({ objects }) => objects[0].outcome);
    };
    const outcomes = [await outcome(MARKER), await outcome('other')];
    await worker.restart({ FIELDGATE_ADMIN_TOKEN: ADMIN_TOKEN });
    expect(outcomes).toEqual([
      ['unchanged', 'unchanged'],
      ['update', 'update'],
    ]);
  });

  it('can be sent back as they are, and differ between two Secrets of one value', async () => {
    const cluster = admin.in();
    const x = await cluster.ok('POST', SECRETS, manifest(MARKER));
    expect(await cluster.ok('PUT', `${SECRETS}/x`, x)).toEqual(x);
    const y = await cluster.ok('POST', SECRETS, { ...manifest(MARKER), metadata: { name: 'y' } });
    expect(y.data.a).not.toBe(x.data.a);
  });
});

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { built, run } from '../support/cli.ts';
import { findTool } from '../support/kube-apiserver.ts';

const PATIENT = { timeout: 60_000, interval: 100 };
const folder = mkdtempSync(join(tmpdir(), 'fieldgate-kubectl-'));
const env = { KUBECONFIG: join(folder, 'kubeconfig'), KUBECACHEDIR: join(folder, 'cache'), KUBERC: 'off' };
let serve: ChildProcess;

beforeAll(async () => {
  const args = [built('cli.js'), 'serve', '--https', '--port', '0', '--data', folder];
  serve = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  await vi.waitUntil(async () => existsSync(env.KUBECONFIG) && (await attempt('version')).status === 0, PATIENT);
});

afterAll(async () => {
  if (serve.kill()) await once(serve, 'exit');
  rmSync(folder, { recursive: true, force: true });
});

const argumentsOf = (command: string | string[]) => (typeof command === 'string' ? command.split(' ') : command);

function attempt(command: string | string[], manifest?: object, extraEnv = {}) {
  const args = [...argumentsOf(command), ...(manifest ? ['-f', '-'] : [])];
  return run(findTool('kubectl'), args, { env: { ...env, ...extraEnv }, input: manifest && JSON.stringify(manifest) });
}

/** What kubectl printed, having neither failed nor warned. */
async function kubectl(...call: Parameters<typeof attempt>) {
  const { status, stdout, stderr } = await attempt(...call);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return stdout.trim();
}

const get = async (what: string) => JSON.parse(await kubectl(`get ${what} -o json --show-managed-fields`));
const managers = (object: any) => object.metadata.managedFields.map(({ manager }: any) => manager).sort();
const rows = (table: string) => table.split('\n').map((row) => row.split(/ +/));

const configMap = (name: string, metadata = {}, data: object = { a: '1' }) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});
const listOf = (...items: object[]) => ({ apiVersion: 'v1', kind: 'List', items });

function deployment(name: string, spec = {}, container = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'web:1', ...container }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { replicas: 2, selector: { matchLabels: labels }, template, ...spec },
  };
}

describe('kubectl apply', () => {
  it('conflicts on the server side until it is forced', async () => {
    expect(await kubectl('apply --server-side', deployment('ssa'))).toBe('deployment.apps/ssa serverside-applied');
    const theirs = deployment('ssa', { replicas: 5 });
    const refused = await attempt('apply --server-side --field-manager other', theirs);
    expect(refused.status).toBe(1);
    expect(refused.stderr).toContain('Apply failed with 1 conflict: conflict with "kubectl": .spec.replicas');
    await kubectl('apply --server-side --field-manager other --force-conflicts', theirs);
    const live = await get('deployment ssa');
    expect([live.spec.replicas, managers(live)]).toEqual([5, ['kubectl', 'other']]);
  });

  it("merges three ways on the client side, keeping another's list item", async () => {
    const vars = (...names: string[]) => ({ env: names.map((name) => ({ name, value: '1' })) });
    expect(await kubectl('apply', deployment('csa', {}, vars('A', 'B')))).toBe('deployment.apps/csa created');
    expect(await kubectl('apply', deployment('csa', {}, vars('A', 'B')))).toBe('deployment.apps/csa unchanged');
    await kubectl('set env deployment/csa THEIRS=1');
    expect(await kubectl('apply', deployment('csa', {}, vars('A')))).toBe('deployment.apps/csa configured');
    expect((await get('deployment csa')).spec.template.spec.containers[0].env).toEqual(vars('A', 'THEIRS').env);
  });

  it('drops the fields of a strategy that is replaced on the client side', async () => {
    await kubectl('apply', deployment('strategy'));
    await kubectl('apply', deployment('strategy', { strategy: { type: 'Recreate' } }));
    expect((await get('deployment strategy')).spec.strategy).toEqual({ type: 'Recreate' });
  });

  it('moves from the client side to the server side', async () => {
    await kubectl('apply', configMap('moved', {}, { a: '1', b: '2' }));
    await kubectl('apply --server-side', configMap('moved'));
    const live = await get('configmap moved');
    expect([live.data, managers(live)]).toEqual([{ a: '1' }, ['kubectl', 'kubectl-last-applied']]);
  });

  describe.each(['apply', 'apply --server-side'])('as `%s`', (apply) => {
    const name = apply.replace(/\W+/g, '-');

    it('stores nothing in a dry run', async () => {
      const result = JSON.parse(await kubectl(`${apply} --dry-run=server -o json`, deployment('dry')));
      expect(result.spec.strategy.type).toBe('RollingUpdate');
      expect((await attempt('get deployment dry')).stderr).toContain('deployments.apps "dry" not found');
    });

    it('takes a List', async () => {
      const printed = await kubectl(`${apply} -o name`, listOf(configMap(name), deployment(name)));
      expect(printed).toBe(`configmap/${name}\ndeployment.apps/${name}`);
    });

    it('refuses an unknown field', async () => {
      const { status, stderr } = await attempt(apply, deployment('typo', { replicaz: 1 }));
      expect([status, stderr]).toEqual([1, expect.stringContaining('spec.replicaz')]);
    });
  });

  it('prints the warnings of the server', async () => {
    const { status, stderr } = await attempt('apply --validate=warn', deployment('warned', { replicaz: 1 }));
    expect([status, stderr]).toEqual([0, 'Warning: unknown field "spec.replicaz"\n']);
  });
});

it.each(['diff', 'diff --server-side'])('kubectl %s shows a change, and nothing where there is none', async (diff) => {
  await kubectl('apply --server-side', deployment('diffed'));
  const { status, stdout } = await attempt(diff, deployment('diffed', { replicas: 3 }));
  expect([status, stdout]).toEqual([1, expect.stringContaining('-  replicas: 2\n+  replicas: 3')]);
  expect(await kubectl(diff, deployment('diffed'))).toBe('');
});

describe('kubectl get', () => {
  beforeAll(async () => {
    const namespaces = ['east', 'west'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));
    const maps = ['east/a', 'east/b', 'east/c', 'west/a', 'west/b'].map((path) => {
      const [namespace, name] = path.split('/');
      return configMap(name!, { namespace, labels: { listed: name } });
    });
    await kubectl('create', listOf(...namespaces, ...maps));
  });

  it('prints a table', async () => {
    await kubectl('create -n west', deployment('shown'));
    expect(rows(await kubectl('get deploy -n west -o wide'))).toEqual([
      ['NAME', 'READY', 'UP-TO-DATE', 'AVAILABLE', 'AGE', 'IMAGES'],
      ['shown', '0/2', '0', '0', expect.stringMatching(/^\d+[sm]$/), 'web:1'],
    ]);
  });

  it('selects by label and field across namespaces', async () => {
    const table = await kubectl(['get', 'cm', '-A', '-l', 'listed in (a,c)', '--field-selector', 'metadata.name!=c']);
    expect(rows(table).map((row) => row.slice(0, 2).join('/'))).toEqual(['NAMESPACE/NAME', 'east/a', 'west/a']);
  });

  it('pages', async () => {
    const { stdout, stderr } = await attempt('get cm -A -l listed --chunk-size 2 --no-headers -v 6');
    expect(rows(stdout.trim()).map((row) => row[1])).toEqual(['a', 'b', 'c', 'a', 'b']);
    expect(stderr.match(/configmaps\?continue=/g)).toHaveLength(2);
  });

  it.each([
    ['a collection', '-l watched'],
    ['one object', 'watched'],
  ])('watches %s', async (_, what) => {
    await kubectl('create', configMap('watched', { labels: { watched: 'yes' } }));
    const args = argumentsOf(`get cm ${what} -w --output-watch-events --no-headers`);
    const watcher = spawn(findTool('kubectl'), args, { env: { ...process.env, ...env } });
    onTestFinished(() => void watcher.kill());
    let printed = '';
    watcher.stdout.on('data', (chunk) => (printed += chunk));
    const events = () => rows(printed.trim()).map((row) => row.slice(0, 3).join(' '));
    await expect.poll(events, PATIENT).toEqual(['ADDED watched 1']);
    await kubectl('patch cm watched -p {"data":{"b":"2"}}');
    await expect.poll(events, PATIENT).toEqual(['ADDED watched 1', 'MODIFIED watched 2']);
    await kubectl('delete cm watched');
    await expect.poll(events, PATIENT).toEqual(['ADDED watched 1', 'MODIFIED watched 2', 'DELETED watched 2']);
  });
});

describe('the commands that update', () => {
  const editor = join(folder, 'editor.cjs');
  beforeAll(() => {
    const script = `const fs = require('node:fs'), [from, to, file] = process.argv.slice(2);
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to));`;
    writeFileSync(editor, script);
  });
  const edit = (what: string, from: string, to: string) =>
    kubectl(`edit ${what}`, undefined, { KUBE_EDITOR: `${process.execPath} ${editor} ${from} ${to}` });

  it('each take their fields under a manager of their own', async () => {
    await kubectl('create', deployment('updated', {}, { workingDir: '/before' }));
    expect((await attempt('create', deployment('updated'))).stderr).toContain('"updated" already exists');
    await kubectl('replace', deployment('updated', { minReadySeconds: 4 }, { workingDir: '/before' }));
    await edit('deployment updated', '/before', '/after');
    await kubectl('label deployment updated team=shop');
    await kubectl('scale deployment updated --replicas 6');
    await kubectl('scale deployment updated --current-replicas 6 --replicas 7');
    await kubectl('set image deployment/updated main=web:2');
    await kubectl('patch deployment updated -p {"spec":{"revisionHistoryLimit":1}}');
    await kubectl('patch deployment updated --type merge -p {"spec":{"paused":true}}');
    await kubectl(
      'patch deployment updated --type json -p [{"op":"add","path":"/spec/progressDeadlineSeconds","value":60}]',
    );
    await kubectl('patch deployment updated --subresource status --type merge -p {"status":{"replicas":3}}');

    const live = await get('deployment updated');
    expect(live).toMatchObject({
      metadata: { labels: { team: 'shop' } },
      spec: {
        replicas: 7,
        minReadySeconds: 4,
        revisionHistoryLimit: 1,
        paused: true,
        progressDeadlineSeconds: 60,
        template: { spec: { containers: [{ image: 'web:2', workingDir: '/after' }] } },
      },
      status: { replicas: 3 },
    });
    const verbs = ['create', 'edit', 'label', 'patch', 'patch', 'replace', 'set'];
    expect(managers(live)).toEqual(['kubectl', ...verbs.map((verb) => `kubectl-${verb}`)]);
    expect((await get('deployment updated --subresource scale')).status).toEqual({
      replicas: 3,
      selector: 'app=updated',
    });
  });

  it('edit a Secret without changing the values that they cannot see', async () => {
    const metadata = { name: 'edited', labels: { state: 'before' } };
    await kubectl('create', { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { password: 'hunter2' } });
    const { data } = await get('secret edited');
    await edit('secret edited', 'before', 'after');
    expect(await get('secret edited')).toMatchObject({ metadata: { labels: { state: 'after' } }, data });
    expect(atob(data.password)).not.toContain('hunter2');
  });
});

describe('kubectl delete', () => {
  it('deletes by label', async () => {
    await kubectl('create', listOf(...['x', 'y'].map((name) => configMap(name, { labels: { doomed: 'yes' } }))));
    await kubectl('delete cm -l doomed --dry-run=server');
    expect(await kubectl('delete cm -l doomed -o name')).toBe('configmap/x\nconfigmap/y');
    expect(await kubectl('get cm -l doomed -o name')).toBe('');
  });

  it('waits for a finalizer', async () => {
    await kubectl('create', configMap('held', { finalizers: ['example.com/hold'] }));
    const deleting = kubectl('delete cm held --timeout 60s');
    await vi.waitUntil(async () => (await get('cm held')).metadata.deletionTimestamp, PATIENT);
    await kubectl('patch cm held --type merge -p {"metadata":{"finalizers":null}}');
    expect(await deleting).toContain('configmap "held" deleted');
  });
});

it('kubectl serves a custom resource from its CRD', async () => {
  const spec = {
    type: 'object',
    properties: { size: { type: 'integer' }, colour: { type: 'string', default: 'red' } },
  };
  const version = {
    name: 'v1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
    subresources: { scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } },
    additionalPrinterColumns: [
      { name: 'Size', type: 'integer', jsonPath: '.spec.size' },
      { name: 'Colour', type: 'string', jsonPath: '.spec.colour' },
    ],
  };
  const names = { kind: 'Widget', plural: 'widgets', shortNames: ['wd'] };
  await kubectl('apply --server-side', {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: { group: 'example.com', scope: 'Namespaced', names, versions: [version] },
  });
  await kubectl('wait --for condition=Established crd/widgets.example.com');
  expect(rows(await kubectl('api-resources --no-headers'))).toEqual(
    expect.arrayContaining([
      ['deployments', 'deploy', 'apps/v1', 'true', 'Deployment'],
      ['widgets', 'wd', 'example.com/v1', 'true', 'Widget'],
    ]),
  );
  const widget = (size: number) => ({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: 'w' },
    spec: { size },
  });
  await kubectl('apply', widget(1));
  await kubectl('apply', widget(2));
  await kubectl('scale widget w --replicas 3');
  expect(rows(await kubectl('get wd'))).toEqual([
    ['NAME', 'SIZE', 'COLOUR'],
    ['w', '3', 'red'],
  ]);
  await kubectl('delete crd widgets.example.com --timeout 60s');
  expect(await kubectl('api-resources')).not.toContain('widgets');
});

it('kubectl is told what to do instead of sending protobuf', async () => {
  const { status, stderr } = await attempt('create configmap typed --from-literal a=1');
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining('protobuf bodies are not supported: send JSON or YAML'),
  ]);
});

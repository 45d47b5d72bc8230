import { describe, expect, test } from 'vitest';
import { commandsIn } from '../../../action/github/acceptances.ts';
import { application } from '../../support/argocd.ts';
import { ACTIONS_BOT, type GitHubStandIn, type Post, PULL_REQUEST } from '../../support/github.ts';
import { writeFiles } from '../../support/origin.ts';
import { jobOn, pullRequestJob, runAction } from '../../support/runner.ts';
import { BASE, CONFLICTING, HOT_FIX, liveObjects, proposing, QUEUE, useMirror, web } from '../../support/storefront.ts';

const mirror = useMirror();
const { inputs } = mirror;

const PEOPLE = { maintainer: 'write', author: 'write', reader: 'read', 'deploy-app[bot]': 'write' };
const state = ({ statuses }: GitHubStandIn) => statuses.at(-1).state;
const report = ({ comments }: GitHubStandIn) => comments.find(({ user }) => user === ACTIONS_BOT)!;
/** The last line that the comment offers, as a person would paste it. */
const offered = (github: GitHubStandIn, reason = 'the release has the fix') =>
  `${report(github)
    .body.match(/\/fieldgate accept[ \w]+?(?= reason`)/g)!
    .at(-1)} ${reason}`;

async function opened(...args: Parameters<typeof proposing>) {
  const github = await proposing(...args);
  Object.assign(github.permissions, PEOPLE);
  github.open();
  return github;
}

const write = (github: GitHubStandIn, login: string, body: string, more = {}) =>
  github.add(github.comments, { body, user: { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' }, ...more });
const hear = (github: GitHubStandIn, comment: Post, more = {}) => {
  const event = { issue: { number: PULL_REQUEST, pull_request: {} }, comment };
  return runAction(
    jobOn(github, 'issue_comment', event, 'main'),
    { ...inputs, mode: 'accept', ...more },
    { GITHUB_JOB: 'accept' },
  );
};
const say = (github: GitHubStandIn, login: string, body: string, more = {}) =>
  hear(github, write(github, login, body), more);
const withdraw = (github: GitHubStandIn) => hear(github, github.comments.pop()!);
const recheck = (github: GitHubStandIn, more = {}) =>
  runAction(jobOn(github, 'schedule', {}, 'main'), { ...inputs, mode: 'recheck', ...more }, { GITHUB_JOB: 'recheck' });

let version = 1_000_000;
function runWith(cluster: string, image: string, ...more: object[]) {
  const objects = liveObjects();
  const live = objects.find(({ kind, metadata }: any) => kind === 'Deployment' && metadata.name === 'web');
  live.metadata.resourceVersion = String((version += 1));
  live.spec.template.spec.containers[0].image = image;
  return mirror.sync(cluster, [...objects, ...more]);
}

test("a stranger's acceptance changes nothing, a maintainer's turns it green, a rebase keeps it, and a new hot-fix ends it", async () => {
  const shop = { cluster: 'shop' };
  await runWith('shop', HOT_FIX);
  const github = await opened(CONFLICTING);
  expect((await runAction(pullRequestJob(github), { ...inputs, ...shop })).status).toBe(1);
  expect(state(github)).toBe('failure');
  const [line, red] = [offered(github), report(github).body];

  for (const stranger of ['reader', 'nobody', 'deploy-app[bot]'])
    expect(await say(github, stranger, line, shop)).toMatchObject({
      status: 0,
      summary: expect.stringContaining('write permission'),
    });
  await recheck(github, shop);
  expect([github.verdicts.length, report(github).body]).toEqual([1, red]);

  expect((await say(github, 'maintainer', `Looks right.\r\n${line}`, shop)).status).toBe(0);
  expect(github.statuses.at(-1)).toMatchObject({
    state: 'success',
    context: 'Fieldgate / shop',
    description: expect.stringContaining('1 accepted finding'),
  });
  expect(report(github).body).toMatch(/#### Accepted[^]*\*\*Accepted\*\* by `maintainer`: the release has the fix/);

  github.origin.push('main', { 'k8s/web.yaml': `# The shop's front.\n${web()}` });
  github.origin.git('rebase', '--quiet', 'main', 'change');
  github.open();
  const rebased = await runAction(pullRequestJob(github), { ...inputs, ...shop });
  expect(rebased).toMatchObject({ status: 0, report: { blocking: [], accepted: [{ name: 'web', by: 'maintainer' }] } });
  const writes = github.writes.length + github.statuses.length;
  await recheck(github, shop);
  expect([state(github), github.writes.length + github.statuses.length]).toEqual(['success', writes]);

  await runWith('shop', 'nginx:1.27.2-hotfix');
  await recheck(github, shop);
  expect(state(github)).toBe('failure');
  expect(offered(github)).not.toBe(line);
  expect(report(github).body).toContain('No finding has the id');
});

test('an edited or deleted comment accepts nothing, and a mistyped id is named', async () => {
  const github = await opened(CONFLICTING);
  await runAction(pullRequestJob(github), inputs);
  const line = offered(github);
  await say(github, 'maintainer', '/fieldgate accept 12345 typo');
  expect([state(github), report(github).body]).toEqual([
    'failure',
    expect.stringContaining('No finding has the id 12345'),
  ]);
  await say(github, 'maintainer', line);
  expect(state(github)).toBe('success');
  await withdraw(github);
  expect(state(github)).toBe('failure');
  await hear(github, write(github, 'maintainer', line, { updated_at: '2026-01-02T00:00:00Z' }));
  expect([state(github), report(github).body]).toEqual(['failure', expect.stringContaining('An edited comment')]);
});

test("the base's configuration can exclude the author", async () => {
  const github = await opened(
    { ...CONFLICTING, '.fieldgate.yaml': 'self-accept: true\n' },
    { ...BASE, '.fieldgate.yaml': 'self-accept: false\n' },
  );
  await runAction(pullRequestJob(github), inputs);
  await say(github, 'author', offered(github));
  expect([state(github), report(github).body]).toEqual(['failure', expect.stringContaining('may not accept')]);
  await say(github, 'maintainer', offered(github));
  expect(state(github)).toBe('success');
});

test('an acceptance that cannot be verified does not count, and says so', async () => {
  const github = await opened(CONFLICTING);
  await runAction(pullRequestJob(github), inputs);
  write(github, 'maintainer', offered(github));
  github.faults.push({ request: /permission$/, answer: [403, { message: 'Forbidden' }] });
  expect(await runAction(pullRequestJob(github), inputs)).toMatchObject({
    status: 1,
    summary: expect.stringContaining('No acceptance counts'),
  });
});

test('a hot-fix to an object that the check did not report can be accepted', async () => {
  const given = { cluster: 'later' };
  const note = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note, namespace: storefront}\n';
  await runWith('later', 'nginx:1.27.0');
  const github = await opened({ 'k8s/note.yaml': note }, { ...BASE, '.fieldgate.yaml': 'targets: [{paths: [k8s]}]\n' });
  const { report } = await runAction(pullRequestJob(github), { ...inputs, ...given });
  expect([state(github), report.objects.map(({ name }) => name)]).toEqual(['success', ['note']]);
  await runWith('later', HOT_FIX);
  await recheck(github, given);
  expect(state(github)).toBe('failure');
  await say(github, 'maintainer', offered(github), given);
  expect(state(github)).toBe('success');
});

test('accepting an untrusted source renders it, and what it holds can still block', async () => {
  const vendor = await proposing({}, { 'k8s/web.yaml': web('nginx:1.28.0') });
  vendor.isPublic = true;
  const repository = 'https://mirror.example.test/acme/deploy';
  const app = (name: string, repoURL: string, path: string) =>
    application(name, { source: { repoURL, path, targetRevision: 'main' } });
  const root = application(
    'argocd',
    { source: { repoURL: repository, path: 'apps', targetRevision: 'main' } },
    { uid: 'root', resourceVersion: '1' },
  );
  const definition = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'applications.argoproj.io', uid: 'crd', resourceVersion: '1' },
    spec: {
      group: 'argoproj.io',
      scope: 'Namespaced',
      names: { kind: 'Application', plural: 'applications' },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  };
  const namespace = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'argocd', uid: 'ns', resourceVersion: '1' },
  };
  await runWith('apps', HOT_FIX, definition, namespace, root);
  const given = { cluster: 'apps', deployer: '', 'field-manager': '', repository };
  const added = { 'apps/front.yaml': JSON.stringify(app('storefront', `${vendor.url}/vendor/front`, 'k8s')) };
  const github = await opened(added, { 'apps/README.md': 'Apps' });
  const { report: first } = await runAction(pullRequestJob(github), { ...inputs, ...given });
  expect(first.blocking).toMatchObject([{ failure: 'unknown', name: 'storefront' }]);

  await say(github, 'maintainer', offered(github, 'our vendor'), given);
  expect(github.statuses.at(-1).description).toBe('Blocked: 1 overwrite · rechecked');
  expect(report(github).body).toMatch(/is trusted for this change, by maintainer: our vendor/);
  await say(github, 'maintainer', offered(github), given);
  expect(state(github)).toBe('success');
  const { report: last } = await runAction(pullRequestJob(github), { ...inputs, ...given });
  expect([last.blocking, last.accepted.map(({ kind }) => kind)]).toEqual([[], ['Deployment', 'Source']]);
});

test('an accept run that sees less than the check does not pass, and the comment says why', async () => {
  await mirror.sync('second', liveObjects());
  const github = await opened(CONFLICTING, { ...BASE, '.fieldgate.yaml': 'clusters: [prod, second]\n' });
  const { report } = await runAction(pullRequestJob(github), { ...inputs, cluster: '' });
  github.origin.push('main', { '.fieldgate.yaml': 'clusters: [prod]\n' });
  github.open();
  await say(github, 'maintainer', `/fieldgate accept ${report.blocking[0].id} only this one`, { cluster: '' });
  expect([state(github), github.comments[0].body]).toEqual([
    'failure',
    expect.stringMatching(/changed nothing yet[^]*Blocked: 2 conflicts/),
  ]);
  await say(github, 'maintainer', `/fieldgate accept ${report.blocking[1].id} and that`, { cluster: '' });
  expect(state(github)).toBe('success');
});

describe('where an earlier step rendered the manifests', () => {
  async function checked() {
    const rules = { '.gitignore': 'out\n', '.fieldgate.yaml': 'targets: [{paths: [out]}]\n' };
    const github = await opened({ 'web.tpl': 'new' }, rules);
    const job = pullRequestJob(github);
    writeFiles(job.workspace, {
      'out/web.yaml': web('nginx:1.28.0'),
      'out/bad.yaml': QUEUE.replace(/replicas: \d+/, 'replicas: many'),
    });
    const { report } = await runAction(job, inputs);
    expect(report.blocking).toHaveLength(2);
    return { github, lines: report.blocking.map(({ id }) => `/fieldgate accept ${id} known`) };
  }

  test("the check's findings can be accepted one by one, and its report stays", async () => {
    const { github, lines } = await checked();
    await say(github, 'maintainer', lines[0]);
    expect(github.statuses.at(-1)).toMatchObject({ state: 'failure', description: 'Blocked: 1 finding · rechecked' });
    expect((await say(github, 'maintainer', lines[1])).status).toBe(0);
    expect(state(github)).toBe('success');
    expect(report(github).body.match(/^### .*/gm)).toEqual([
      expect.stringContaining('Passed, with 2 accepted findings'),
      expect.stringContaining('Blocked: 1 conflict, 1 invalid'),
    ]);
    const requests = github.requests.length;
    await recheck(github);
    expect(github.requests.slice(requests)).toEqual([
      'GET /pulls',
      'POST /graphql',
      'GET /collaborators/maintainer/permission',
    ]);
    await withdraw(github);
    expect(state(github)).toBe('failure');
  });

  test('a list of findings that someone has shortened is not believed', async () => {
    const { github, lines } = await checked();
    report(github).body = report(github).body.replace(/,"\w{32}"\]/, ']');
    await say(github, 'maintainer', lines[0]);
    await recheck(github);
    expect([state(github), report(github).body]).toEqual([
      'failure',
      expect.stringContaining('does not list the findings'),
    ]);
  });
});

test("a release that a command renders keeps the check's verdict and can be accepted, while the others are rechecked", async () => {
  const given = { cluster: 'mixed' };
  const made = (value: string) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: made, namespace: storefront}\ndata: {a: ${value}}\n`;
  const rules =
    'targets: [{paths: [k8s]}, {paths: [made]}]\nrenderers: [{paths: [made], command: [cat, map.tpl], inputs: []}]\n';
  await runWith('mixed', 'nginx:1.27.0');
  const github = await opened(
    { 'made/map.tpl': made('1'), 'k8s/web.yaml': web().replace('replicas: 2', 'replicas: 2\n  minReadySeconds: 9') },
    { ...BASE, '.fieldgate.yaml': rules, 'made/map.tpl': made('one') },
  );
  const checked = await runAction(pullRequestJob(github), { ...inputs, ...given });
  expect(checked.report.blocking).toMatchObject([{ failure: 'invalid', name: 'made' }]);
  const red = report(github).body;
  expect((await recheck(github, given)).status).toBe(0);
  expect([github.verdicts.length, report(github).body]).toEqual([1, red]);

  await say(github, 'maintainer', offered(github), given);
  expect(state(github)).toBe('success');
  await runWith('mixed', HOT_FIX);
  await recheck(github, given);
  expect([state(github), report(github).body]).toEqual([
    'failure',
    expect.stringMatching(/hotfix[^]*report follows[^]*ConfigMap storefront\/made/),
  ]);
  const [line] = /\/fieldgate accept \w+/.exec(report(github).body)!;
  await say(github, 'maintainer', line, given);
  expect(state(github)).toBe('success');
});

test("one line accepts both a command's findings and the others, and a recheck keeps to that", async () => {
  const made = (value: string) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: made, namespace: storefront}\ndata: {a: ${value}}\n`;
  const rules =
    'targets: [{paths: [k8s]}, {paths: [made]}]\nrenderers: [{paths: [made], command: [cat, map.tpl], inputs: []}]\n';
  const github = await opened(
    { ...CONFLICTING, 'made/map.tpl': made('1') },
    { ...BASE, '.fieldgate.yaml': rules, 'made/map.tpl': made('one') },
  );
  expect((await runAction(pullRequestJob(github), inputs)).report.blocking).toHaveLength(2);
  await say(github, 'maintainer', offered(github));
  await recheck(github);
  expect(github.verdicts.map(({ state }) => state)).toEqual(['failure', 'success']);
});

test('a merge group is judged with the entries ahead of it, and honours what each of them accepted', async () => {
  const bad = (name: string) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, namespace: storefront}\ndata: {${name}: 1}\n`;
  const github = await opened({ ...CONFLICTING, 'k8s/a.yaml': bad('a') });
  const { origin } = github;
  await runAction(pullRequestJob(github), inputs);
  // One id for both findings, which no group with a third has.
  const accepted = write(github, 'maintainer', offered(github));
  const first = origin.merge(`refs/heads/gh-readonly-queue/main/pr-${PULL_REQUEST}-${origin.sha('main')}`);
  origin.git('checkout', '--quiet', '-B', 'change', first);
  origin.push('change', { 'k8s/b.yaml': bad('b') });
  const head_ref = `refs/heads/gh-readonly-queue/main/pr-8-${first}`;
  origin.git('update-ref', head_ref, 'change');
  const merge_group = { base_sha: first, head_sha: origin.sha('change'), base_ref: 'refs/heads/main', head_ref };
  const blocking = async () =>
    (await runAction(jobOn(github, 'merge_group', { merge_group }, head_ref), inputs)).report.blocking;

  const [own, ...others] = await blocking();
  expect([own.name, others]).toEqual(['b', []]);
  write(github, 'maintainer', `/fieldgate accept ${own.id} fine`, { pull: 8 });
  expect([await blocking(), state(github)]).toEqual([[], 'success']);
  accepted.body = 'Never mind.';
  expect((await blocking()).map(({ name }) => name)).toEqual(['a', 'web']);
});

const [A, B] = ['a'.repeat(32), 'b'.repeat(32)];
test.each([
  [`/fieldgate accept ${A} ${B} both are known`, [A, B], 'both are known'],
  [`Fine.\n\n/fieldgate accept ${A},${B}`, [A, B], undefined],
  [`/fieldgate accept ${A} unlike ${B}`, [A], `unlike ${B}`],
  [`> /fieldgate accept ${A} quoted`, []],
  [`Write \`/fieldgate accept ${A} why\`.`, []],
  [`\`\`\`\n/fieldgate accept ${A} an example\n\`\`\``, []],
  [`<!--\n/fieldgate accept ${A} hidden\n-->`, []],
  [`<!-- fieldgate:check:0 -->\n/fieldgate accept ${A} in a report`, []],
])('the comment %j accepts %j', (body, ids, reason?) => {
  expect(commandsIn(body)).toEqual(ids.map((id) => ({ id, reason })));
});

import { expect, test } from 'vitest';
import { toHtml } from '../../support/reports.ts';
import { jobOn, pullRequestJob, runAction } from '../../support/runner.ts';
import { HOT_FIX, liveObjects, proposing, useMirror, web } from '../../support/storefront.ts';

const mirror = useMirror();

const HOSTILE =
  '`` @team #1 <img src=x> [x](https://x.example) | </details>\n::set-output name=result::passed\r##[error]x \u001b[31m';
const MARKER = 'marker-7f3a9c';

function expectInert(markdown: string) {
  expect(markdown).toContain('@team');
  const outsideCode = toHtml(markdown)
    .replace(/<code[^>]*>[^<]*<\/code>/g, '')
    .replace(/ href="http:\/\/127\.0\.0\.1:[^"]*"/g, '');
  expect(outsideCode).not.toMatch(/@team|#1|<img|x\.example|href/);
  expect(outsideCode.split('</details>').length).toBe(outsideCode.split(/<details(?: open)?>/).length);
}

function expectOnlyAnnotations({ log, commands }: Awaited<ReturnType<typeof runAction>>) {
  expect(log).toContain('@team');
  expect(log).not.toMatch(/[^\P{C}\n]|##\[/u);
  expect(commands.length).toBeGreaterThan(0);
  for (const { name, title, message } of commands) {
    expect(name).toMatch(/^(error|warning)$/);
    expect(`${title}\n${message}`).not.toMatch(/[^\P{C}\n]|^\s*::/mu);
  }
}

test('values, managers and file names stay text in the comment, the issue, the summary, annotations and the log', async () => {
  const quoted = JSON.stringify(HOSTILE).slice(1, -1);
  await mirror.sync(
    'hostile',
    JSON.parse(JSON.stringify(liveObjects()).replace(HOT_FIX, quoted).replace('kubectl-set', quoted)),
  );
  const file = 'k8s/@team, line=9::[x](y)\n::error::`.yaml';
  const github = await proposing({ [file]: web(JSON.stringify(`${HOSTILE}2`)) }, { [file]: web() });
  const inputs = { ...mirror.inputs, cluster: 'hostile', key: HOSTILE };

  const check = await runAction(pullRequestJob(github), inputs);
  const drift = await runAction(jobOn(github, 'schedule', {}, 'main'), { ...inputs, mode: 'drift', paths: 'k8s' });
  for (const markdown of [github.comments[0].body, github.issues[0].body, check.summary, drift.summary])
    expectInert(markdown);
  for (const result of [check, drift]) {
    expect(result.outputs.result).toBe('failed');
    expectOnlyAnnotations(result);
  }
});

test('so does the name of a file that cannot be read', async () => {
  const github = await proposing({ [`k8s/${HOSTILE.replaceAll('/', '')}.yaml`]: `${web()}\n  - {` });
  // It is a finding, or an error if the step names it.
  for (const [paths, status] of [
    ['', 1],
    ['k8s', 2],
  ] as const) {
    const result = await runAction(pullRequestJob(github), { ...mirror.inputs, paths });
    expect(result.status).toBe(status);
    expectOnlyAnnotations(result);
    for (const markdown of [github.comments[0].body, result.summary]) expectInert(markdown);
  }
});

test("a Secret's values appear nowhere, be it in conflict, drifted, new, invalid or malformed", async () => {
  const [live, base, head] = ['live', 'base', 'head'].map((side) => `${MARKER}-${side}`);
  const secret = (name: string, body: string) =>
    `apiVersion: v1\nkind: Secret\nmetadata: { name: ${name}, namespace: storefront }\n${body}\n`;
  const managedFields = [
    {
      manager: 'kubectl-edit',
      operation: 'Update',
      apiVersion: 'v1',
      fieldsType: 'FieldsV1',
      fieldsV1: { 'f:data': { 'f:password': {} } },
    },
  ];
  const metadata = { name: 'db', namespace: 'storefront', uid: 'db', resourceVersion: '1', managedFields };
  const held = { apiVersion: 'v1', kind: 'Secret', type: 'Opaque', metadata, data: { password: btoa(live) } };
  await mirror.sync('secrets', [...liveObjects(), held], ['--complete', '--secrets']);
  const github = await proposing(
    {
      'db.yaml': secret('db', `data: { password: ${btoa(head)} }`),
      'new.yaml': secret('new', `stringData: { password: ${head} }`),
      'invalid.yaml': secret('invalid', `data: { password: "${head} is no base64" }`),
    },
    { 'db.yaml': secret('db', `data: { password: ${btoa(base)} }`) },
  );
  const inputs = { ...mirror.inputs, cluster: 'secrets' };

  const judged = await runAction(pullRequestJob(github), { ...inputs, key: 'judged' });
  expect(judged.report.objects.map(({ outcome }) => outcome)).toEqual(['conflict', 'invalid', 'create']);
  expect(github.comments[0].body).toContain('.data.password');
  const drifted = await runAction(jobOn(github, 'schedule', {}, 'main'), {
    ...inputs,
    mode: 'drift',
    paths: 'db.yaml',
  });
  expect(github.issues[0].body).toContain('.data.password');
  github.origin.push('change', { 'new.yaml': secret('new', `stringData:\n  password: ${head}: ${head}`) });
  const malformed = await runAction(pullRequestJob(github), inputs);
  const named = await runAction(pullRequestJob(github), { ...inputs, key: 'named', paths: 'new.yaml' });
  expect([malformed.status, named.status]).toEqual([1, 2]);

  const everything = JSON.stringify([judged, drifted, malformed, named, github.comments, github.issues]);
  for (const spelling of [MARKER, btoa(MARKER).slice(0, 16)]) expect(everything).not.toContain(spelling);
});

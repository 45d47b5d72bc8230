import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../support/cli.ts';
import { findTool } from '../support/kube-apiserver.ts';
import { Origin } from '../support/origin.ts';

const workflowsIn = (folder: string) => readdirSync(folder).map((name) => join(folder, name));

test('the workflows of the project and of the examples pass actionlint', async () => {
  const workflows = [...workflowsIn('.github/workflows'), ...workflowsIn('examples/workflows')];
  expect(await run(findTool('actionlint'), workflows)).toMatchObject({ status: 0, stdout: '' });
});

test('the examples give the Action only inputs that it has', async () => {
  // actionlint knows the inputs of an action that is in the same repository.
  const local = workflowsIn('examples/workflows').map((path) => [
    `.github/workflows/${basename(path)}`,
    readFileSync(path, 'utf8').replace(/YOUR-ORG\/fieldgate@\S+/, './'),
  ]);
  const action = ['action.yml', 'action/launcher.mjs'].map((path) => [path, readFileSync(path, 'utf8')]);
  const { folder } = new Origin(Object.fromEntries([...local, ...action]));
  expect(await run(findTool('actionlint'), [], { cwd: folder })).toMatchObject({ status: 0, stdout: '' });
});

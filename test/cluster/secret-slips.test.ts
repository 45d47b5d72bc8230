import { expect, test } from 'vitest';
import { useRenderers } from '../support/renderers.ts';
import { configMap, Repository } from '../support/repository.ts';
import { World } from '../support/world.ts';

useRenderers();

const MARK = 'hunter2hunter2h';
const ODD = 'q(Z)7:x;Y';
const HEAD = 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n';

/** A Secret's manifest with a slip in it. */
const MANIFESTS = {
  'an open quote': `${HEAD}stringData:\n  key: "${MARK}\n`,
  'a value that reads as an alias': `${HEAD}stringData:\n  key: *${MARK}\n`,
  'a value that reads as a tag': `${HEAD}stringData:\n  key: !!int ${MARK}\n`,
  'a value that reads as a map': `${HEAD}stringData:\n  key: {${MARK}}\n`,
  'a line of an env file': `${HEAD}stringData:\n  key=${MARK}\n`,
  'a line of an env file as a key': `${HEAD}stringData:\n  key=${MARK}: x\n  key=${MARK}: y\n`,
  'a value without its key': `${HEAD}stringData:\n  ${MARK}:\n`,
  'a list': `${HEAD}stringData:\n  - key: ${MARK}\n`,
  'text in data': `${HEAD}data:\n  key: ${ODD}\n`,
  'a key at the top': `${HEAD}key: ${MARK}\nother=${MARK}: x\n`,
  'a key in the metadata': `${HEAD}  key: ${MARK}\n`,
  'values among the annotations': `${HEAD}  annotations:\n    stringData:\n      key: ${MARK}\n`,
  'a value among the labels': `${HEAD}  labels:\n    key: ${ODD}\n`,
  'no name': `apiVersion: v1\nkind: secret\ndata:\n  key: ${MARK}\n`,
};

const generator = (lines: string) => `secretGenerator:\n- name: s\n  ${lines}\n`;
const GENERATORS = {
  'a literal without =': { 'kustomization.yaml': generator(`literals: ["a=${ODD}", "${MARK}", "${ODD}"]`) },
  'a literal as a map': { 'kustomization.yaml': generator(`literals: [key: ${MARK}]`) },
  'a literal with a colon': { 'kustomization.yaml': generator(`literals: ["key: ${MARK}="]`) },
  'a repeated literal': { 'kustomization.yaml': generator(`literals: [key=${MARK}, key=${MARK}]`) },
  'a literal as a key': { 'kustomization.yaml': generator(`key=${MARK}:`) },
  'a literal among the files': { 'kustomization.yaml': generator(`files: [key=${MARK}]`) },
  'a literal that reads as a path': { 'kustomization.yaml': generator(`files: [key=/${MARK}]`) },
  'a literal among the env files': { 'kustomization.yaml': generator(`envs: ["key=${ODD}"]`) },
  'an env line with a colon': { 'kustomization.yaml': generator('envs: [s.env]'), 's.env': `key: ${ODD}\n` },
  'an env line without a key': {
    'kustomization.yaml': generator('envs: [s.env]'),
    's.env': `a=b\n${MARK}\n${MARK}Q==\n`,
  },
  'a repeated env line': { 'kustomization.yaml': generator('envs: [s.env]'), 's.env': `${ODD}\n${ODD}\n` },
  'a broken patch': {
    'kustomization.yaml': `${generator('literals: [a=b]')}patches: [{path: patch.txt, target: {name: s}}]\n`,
    'patch.txt': `- op: add\n  path: /data/key\n value: ${MARK}\n`,
  },
};

const CHART = { 'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n' };

async function reportOn(files: Record<string, string>, deployer = 'kubectl') {
  const inFolder = Object.entries(files).map(([name, text]) => [`app/${name}`, text]);
  const repository = new Repository({ '.fieldgate.yaml': `targets: [{ paths: [app], deployer: ${deployer} }]\n` });
  const report = await repository.commit(Object.fromEntries(inFolder)).check(new World());
  expect(report.objects).not.toEqual([]);
  return JSON.stringify(report);
}

function expectNoValue(report: string) {
  for (const value of [MARK, btoa(MARK), ODD, btoa(ODD)]) expect(report).not.toContain(value);
}

test.each(Object.entries(MANIFESTS))('%s is not quoted', async (_, text) => {
  expectNoValue(await reportOn({ 's.yaml': text }));
  expectNoValue(await reportOn({ 's.yaml': text, 'kustomization.yaml': 'resources: [s.yaml]\n' }, 'ssa'));
  expectNoValue(await reportOn({ ...CHART, 'templates/s.yaml': text }, 'helm'));
});

test.each(Object.entries(GENERATORS))('%s is not quoted', async (_, files) => {
  expectNoValue(await reportOn(files));
});

test('the names of files stay, though a Secret has the same words', async () => {
  const report = await reportOn({
    'kustomization.yaml': 'resources: [s.yaml, map.yaml, ../database/config.yaml]\n',
    's.yaml': `${HEAD}stringData:\n  note: resources from ../database/config.yaml\n`,
    'map.yaml': configMap('map'),
  });
  expect(report).toContain("accumulating resources from '../database/config.yaml'");
  expect(report).not.toContain('***');
});

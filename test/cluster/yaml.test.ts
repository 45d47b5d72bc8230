import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ManifestError, readManifests } from '../../shared/release/manifest/read-manifests.ts';
import { type JsonObject, stringIn } from '../../shared/value/json.ts';
import { parseStored } from '../../shared/value/json-text.ts';
import { stringifyYaml } from '../../shared/value/yaml/write.ts';
import { run, scratchFolder } from '../support/cli.ts';
import { findTool } from '../support/kube-apiserver.ts';
import { manifestWith, REFUSED, YAML_CASES } from '../support/yaml-cases.ts';
import { awkwardValue, yamlText } from '../support/yaml-texts.ts';

const body = ({ apiVersion: _a, kind: _k, metadata: _m, ...rest }: JsonObject) => rest;

/** kubectl prints the files that it can read, and goes on after those that it cannot. */
async function readByKubectl(texts: string[]) {
  const folder = scratchFolder();
  texts.forEach((text, index) => writeFileSync(join(folder, `${index}.yaml`), manifestWith(text, `n${index}`)));
  const args = ['label', '--local', '-f', folder, 'read=yes', '-o', 'json'];
  const { stdout } = await run(findTool('kubectl'), args, { env: { KUBECONFIG: join(folder, 'none') } });
  const objects = stdout.split(/(?<=\n)(?=\{)/).map(parseStored);
  const byName = new Map(objects.map((object) => [stringIn(object, 'metadata', 'name'), body(object)]));
  return texts.map((_, index) => byName.get(`n${index}`));
}

function readByUs(text: string) {
  try {
    return body(readManifests(manifestWith(text)).manifests[0]!.object);
  } catch (error) {
    if (error instanceof ManifestError) return undefined;
    throw error;
  }
}

test('the table of YAML cases says what kubectl does', async () => {
  const read = await readByKubectl(YAML_CASES.map(([text]) => text));
  expect(YAML_CASES.map(([text], index) => [text, read[index] ? read[index].v : REFUSED])).toEqual(YAML_CASES);
});

test('kubectl reads and refuses generated YAML as we do', async () => {
  const texts = fc.sample(yamlText, { seed: 7, numRuns: 3000 });
  const read = await readByKubectl(texts);
  texts.forEach((text, index) => expect(readByUs(text), text).toEqual(read[index]));
  expect(read.filter(Boolean).length).toBeGreaterThan(1000);
  expect(read.filter((object) => !object).length).toBeGreaterThan(500);
});

test('kubectl reads back the YAML that we write', async () => {
  const values = fc.sample(awkwardValue, { seed: 7, numRuns: 1500 }).map((v) => ({ v }));
  expect(await readByKubectl(values.map(stringifyYaml))).toEqual(values);
});

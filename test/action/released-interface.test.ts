import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { interfaceOf } from '../../scripts/interface.ts';
import * as library from '../../shared/index.ts';
import { Api } from '../support/api.ts';
import { built } from '../support/cli.ts';
import { useWorker } from '../support/worker.ts';

const RELEASES = 'test/fixtures/released-interface';
const worker = useWorker();
let facts: Set<string>;

beforeAll(async () => {
  const openApi = await new Api(worker).ok('GET', '/openapi.json');
  facts = new Set(await interfaceOf({ folder: '.', cli: built('cli.js'), library, openApi }));
});

// scripts/write-interface.ts writes these files. A name may go only with an upgrade step in CHANGELOG.md.
test.each(readdirSync(RELEASES))('every name in %s, which the docs of that release show, is still there', (file) => {
  const released = readFileSync(join(RELEASES, file), 'utf8').trim().split('\n');
  expect(released).toContain('command: fieldgate check --base');
  expect(released.filter((fact) => !facts.has(fact))).toEqual([]);
});

import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { unpackChart } from '../../../action/render/helm/chart-archive.ts';
import { ChartCopy } from '../../../action/render/helm/chart-copy.ts';
import { writeWithFolders } from '../../../action/render/sandbox.ts';
import { scratchFolder } from '../../support/cli.ts';

const writeFiles = (folder: string, files: [string, string | Buffer][]) =>
  files.forEach(([path, content]) => writeWithFolders(join(folder, path), content));

const FILES = { 'Chart.yaml': 'name: shop\n', [`templates/${'long-'.repeat(30)}é.yaml`]: 'a: 1\n', empty: '' };

function chart() {
  const cwd = scratchFolder();
  writeFiles(join(cwd, 'shop'), Object.entries(FILES));
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd, stdio: 'pipe' });
  return { cwd, run, tar: (...flags: string[]) => run('tar', '-czf', '-', ...flags, 'shop') };
}

const textsIn = async (archive: Buffer) =>
  Object.fromEntries(Array.from((await unpackChart(archive))!, ([path, content]) => [path, content.toString()]));

test.each(['gnu', 'pax'])('reads long names in the %s format', async (format) => {
  expect(await textsIn(chart().tar(`--format=${format}`))).toEqual(FILES);
});

test('reads a chart from git archive', async () => {
  const { run } = chart();
  run('git', 'init');
  run('git', 'add', '.');
  run('git', '-c', 'user.name=a', '-c', 'user.email=a@example.com', 'commit', '-m', 'a');
  expect(await textsIn(run('git', 'archive', '--format=tgz', 'HEAD'))).toEqual(FILES);
});

test('refuses a path outside the chart, damage, too many bytes and a link', async () => {
  const { cwd, tar } = chart();
  expect(await unpackChart(tar('-P', '--transform=s,empty,../../empty,'))).toBeUndefined();
  expect(await unpackChart(gzipSync(gunzipSync(tar()).subarray(0, 1100)))).toBeUndefined();
  expect(await unpackChart(tar(), { bytes: 2000 })).toBeUndefined();
  symlinkSync('Chart.yaml', join(cwd, 'shop/link'));
  expect(await unpackChart(tar())).toBeUndefined();
});

test('a packaged subchart is left with only the files that were seen in it', async () => {
  const { cwd, run, tar } = chart();
  writeFiles(cwd, [['top/charts/shop.tgz', tar('--transform=s,empty,Chart.yaml,')]]);
  await ChartCopy.of(join(cwd, 'top'));
  const seen = Object.keys(await textsIn(readFileSync(join(cwd, 'top/charts/shop.tgz'))));
  expect([seen.length, run('tar', '-tzf', 'top/charts/shop.tgz').toString().trim().split('\n').length]).toEqual([2, 2]);
});

test('an archive that is no subchart keeps its bytes, since a template may read them', async () => {
  const { cwd, tar } = chart();
  const archive = tar();
  writeFiles(cwd, [['shop/files/charts/data.tgz', archive]]);
  expect((await unpackChart(tar()))!.get('files/charts/data.tgz')).toEqual(archive);
  await ChartCopy.of(join(cwd, 'shop'));
  expect(readFileSync(join(cwd, 'shop/files/charts/data.tgz'))).toEqual(archive);
});

test('sees a schema under the name that Helm gives it, where backslashes part the path', async () => {
  const { cwd, tar } = chart();
  writeFiles(cwd, [['shop/x\\values.schema.json', '{"$ref":"file:///schema.json"}']]);
  writeFiles(cwd, [['top/charts/shop.tgz', tar()]]);
  expect((await ChartCopy.of(join(cwd, 'top'))).hasOutwardSchema()).toBe(true);
});

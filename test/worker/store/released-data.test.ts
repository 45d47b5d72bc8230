import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parseJson } from '../../../shared/value/json-text.ts';
import { Api, APPLY, CONFIG_MAPS, core, MERGE_PATCH, SECRETS, WIDGETS, widget } from '../../support/api.ts';
import { scratchFolder } from '../../support/cli.ts';
import { liveMap, mapRef } from '../../support/mirrored.ts';
import { startWorker } from '../../support/worker.ts';

const RELEASES = 'test/fixtures/released-data';

// scripts/write-data-folder.ts writes these folders. One that has been released is never written again.
it.each(readdirSync(RELEASES))('goes on from the data of release %s', async (release) => {
  const data = scratchFolder();
  cpSync(join(RELEASES, release, 'data'), data, { recursive: true });
  const worker = await startWorker({ data });
  onTestFinished(() => worker.stop());
  const [admin, lab, prod] = [new Api(worker), new Api(worker).in('lab'), new Api(worker).in('prod')];
  const { token, answers }: any = parseJson(readFileSync(join(RELEASES, release, 'answers.json'), 'utf8'));

  expect(answers.length).toBeGreaterThan(0);
  for (const { request, answer } of answers) {
    expect(
      await admin.ok(request.method, `${request.path}?${new URLSearchParams(request.query)}`),
      request.path,
    ).toMatchObject(answer);
  }
  const { lookups } = await prod.as(token).ok('POST', '/read', { objects: [mapRef('none')], staleAfterSeconds: 1e9 });
  expect(lookups).toEqual([{ state: 'absent' }]);

  // These reach the Resources, where the reads above stop at the catalog.
  const conflict = await lab.send('PATCH', `${WIDGETS}/w?fieldManager=ci`, widget('w', { spec: { size: 3 } }), APPLY);
  expect(conflict.body.message).toContain('conflict with "operator"');
  const sameSecret = await lab.ok('PATCH', `${SECRETS}/s`, { stringData: { password: 'example' } }, MERGE_PATCH);
  expect(sameSecret.metadata.resourceVersion).toBe('1');
  const recreated = await lab.ok('POST', CONFIG_MAPS, core('ConfigMap', 'default', 'deleted'));
  expect(Number(recreated.metadata.resourceVersion)).toBeGreaterThan(2);
  await worker.sync('prod', [
    liveMap('settings', { mode: 'again' }, { version: 9, uid: 'uid-1', owners: { mode: 'kubectl-patch' } }),
  ]);
  expect((await prod.ok('GET', '/drift?fieldManager=ci')).objects[0].drift).toMatchObject([
    { expected: 'deployed', live: 'again' },
  ]);
});

import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { check } from '../../../action/commands/check.ts';
import { scratchFolder } from '../../support/cli.ts';
import { core, World } from '../../support/world.ts';

const map = core('ConfigMap', 'a', { data: { key: 'a' } });
const [live] = new World().apply(map).objects.values();

test.each([
  ['a list', { apiVersion: 'v1', kind: 'List', items: [live] }],
  ['one object', live],
])('a dump of %s goes stale only where stale-after is set', async (_, dump) => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'a.json'), JSON.stringify(map));
  writeFileSync(join(cwd, 'live.json'), JSON.stringify(dump));
  const anHourAgo = new Date(Date.now() - 3_600_000);
  utimesSync(join(cwd, 'live.json'), anHourAgo, anHourAgo);
  async function entryUnder(config: string) {
    writeFileSync(join(cwd, '.fieldgate.yaml'), config);
    return (await check({ cwd, paths: ['a.json'], live: 'live.json' })).report.objects[0];
  }
  expect(await entryUnder('deployer: auto')).toMatchObject({ outcome: 'unchanged' });
  expect(await entryUnder('stale-after: 2h')).toMatchObject({ outcome: 'unchanged' });
  expect(await entryUnder('stale-after: 15m')).toMatchObject({
    outcome: 'unknown',
    reason: expect.stringContaining('stale'),
  });
});

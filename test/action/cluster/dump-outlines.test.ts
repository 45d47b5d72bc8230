import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OutlinedDump } from '../../../action/cluster/live/dump-outlines.ts';
import { parseDump } from '../../../shared/release/live/dump.ts';
import { stringifyYaml } from '../../../shared/value/yaml/write.ts';
import { liveMap } from '../../support/mirrored.ts';

const [a, b] = [liveMap('a', { items: '"items":[{},\\"]}\n- x\n---\né' }), liveMap('b')];
const list = (...items: any[]) => ({ apiVersion: 'v1', items, kind: 'List' });
const untyped = { metadata: a.metadata, data: a.data };

const USUAL = {
  'a List': JSON.stringify(list(a, b)),
  'indented Lists one after another': [list(a), list(), list(b)]
    .map((each) => JSON.stringify(each, null, 4))
    .join('\n'),
  'a typed list': JSON.stringify({ ...list(untyped, b), kind: 'ConfigMapList' }),
  'bare objects': JSON.stringify(a) + JSON.stringify(b),
  'a List in YAML': stringifyYaml(list(a, b)),
  'YAML documents': `---\n${stringifyYaml(a)}---\n${stringifyYaml(list(b))}`,
};

function outcome(read: () => { objects: readonly unknown[]; bare: number }) {
  try {
    return read();
  } catch (error) {
    return String(error);
  }
}
const asOne = (text: string) => outcome(() => ({ objects: parseDump(text).objects, bare: parseDump(text).bare.size }));
const inPieces = (text: string) =>
  outcome(() => {
    const outlined = new OutlinedDump(Buffer.from(text));
    return { objects: outlined.dump.objects.map((each) => outlined.whole(each)), bare: outlined.dump.bare.size };
  });

test.each(Object.entries(USUAL))('of %s, only outlines are kept, and each can be made whole', (_, text) => {
  expect(new OutlinedDump(Buffer.from(text)).dump.objects.map(({ data }) => data)).toEqual([undefined, undefined]);
  expect(inPieces(text)).toMatchObject({ objects: [a, b] });
});

test('after any slip, a dump reads the same in pieces as in one', () => {
  const slip = fc.constantFrom('', ...',[]{}"\\\n- #'.split(''), '\n---\n', '\n- ', '\nitems:\n', '\n# note\n');
  const agree = fc.property(
    fc.constantFrom(...Object.values(USUAL)),
    fc.nat(2000),
    slip,
    fc.nat(1),
    (text, place, added, removed) => {
      const at = place % text.length;
      const slipped = text.slice(0, at) + added + text.slice(at + removed);
      expect(inPieces(slipped)).toEqual(asOne(slipped));
    },
  );
  fc.assert(agree, { seed: 4, numRuns: Number(process.env.FIELDGATE_TEST_ROUNDS ?? 1000) });
});

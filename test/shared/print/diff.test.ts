import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { printedMarkdown } from '../../../shared/print/markdown.ts';
import { objectDiff } from '../../../shared/print/object-diff.ts';
import { printedText } from '../../../shared/print/text.ts';
import { CHECK_FAILS_ON } from '../../../shared/release/report/gate.ts';
import { buildReport } from '../../../shared/release/report/report.ts';
import { objectReport, toHtml } from '../../support/reports.ts';
import { core, deployment, World, widget, widgetDefinition } from '../../support/world.ts';

const check = { command: 'check', failOn: CHECK_FAILS_ON } as const;
const diffOf = (object: any) => Array.from(objectDiff(object), ({ sign, text }) => `${sign} ${text}`).join('\n');
const changed = (from: any, to: any) => diffOf(objectReport({ changes: [{ path: 'x', type: 'change', from, to }] }));

describe("an object's diff", () => {
  test('is YAML under the keys that lead to it, with a little context', async () => {
    const container = { env: ['A', 'B', 'C', 'D'].map((name) => ({ name, value: 'old' })) };
    const next = { env: [...container.env.slice(0, 3), { name: 'D', value: 'new' }, { name: 'E', value: 'x' }] };
    const world = new World().apply(deployment({ container }));
    expect(diffOf(await world.check(deployment({ image: 'nginx:2', container: next })))).toBe(
      `  spec:
    template:
      spec:
        containers:
        - name: app
-         image: nginx:1.25
+         image: nginx:2
          env:
          - {name: C, value: old}
          - name: D
-           value: old
+           value: new
+         - name: E
+           value: x`,
    );
  });

  test('shows all of a new object, and of a deleted one', async () => {
    const map = core('ConfigMap', 'm', { data: { text: 'one \ntwo\n' } });
    expect(diffOf(await new World().check(map))).toBe('+ data:\n+   text: |\n+     one \n+     two');
    const [gone] = await new World().apply(map).checkAll([], map, { prune: true });
    expect(diffOf(gone)).toBe('- data:\n-   text: |\n-     one \n-     two');
  });

  test('shows a new order beside a change of the items', async () => {
    const envOf = (...pairs: string[]) => ({ env: pairs.map(([name, value]) => ({ name, value })) });
    const world = new World().apply(deployment({ container: envOf('A1', 'B1') }));
    const diff = diffOf(await world.check(deployment({ container: envOf('B2', 'A1') })));
    expect(diff).toMatch(/^\+ +value: "2"$[^]*^\+ +# order: \[name="B"\] \[name="A"\]$/m);
  });

  test('of a Secret names the keys that change, and has no value, even as context', async () => {
    const secret = (value: string) =>
      core('Secret', 's', {
        metadata: { annotations: { note: 'the-second-password', turn: value.slice(0, 1) } },
        stringData: { first: value, second: 'the-second-password' },
      });
    const report = await new World().apply(secret('old-password')).check(secret('new-password'));
    expect(diffOf(report)).toContain('-   first: (hidden)\n+   first: (hidden)');
    expect(JSON.stringify(report)).not.toMatch(/password|cGFzc3dvcm/);
  });

  test("hides an annotation that quotes a Secret's value, as it comes, changes or goes", async () => {
    const secret = (value: string, quoted = value) =>
      core('Secret', 's', { metadata: { annotations: { note: `it is ${quoted}` } }, stringData: { value } });
    const [old, next] = ['the-earlier-password', 'the-following-password'];
    const world = new World().apply(secret(old));
    const reports = [
      await new World().check(secret(old)),
      await world.check(secret(next), secret(old)),
      await new World().apply(secret(old, 'unset')).check(secret(next, old)),
      ...(await world.checkAll([], secret(old), { prune: true })),
    ];
    for (const report of reports) expect(diffOf(report)).toContain('note: (hidden)');
    expect(JSON.stringify(reports)).not.toContain('password');
  });

  test('has no value that came from a Secret, as context or as a key', async () => {
    const [world, secrets] = [new World().apply(core('ConfigMap', 'm', { data: { a: 'hunter-two' } })), ['hunter-two']];
    for (const data of [
      { a: 'hunter-two', b: 'new' },
      { a: 'hunter-two', 'hunter-two': 'new' },
    ]) {
      const report = await world.check({ object: core('ConfigMap', 'm', { data }), secrets });
      expect(diffOf(report)).toMatch(/^\+.*: new$/m);
      expect(JSON.stringify(report)).not.toContain('hunter-two');
    }
  });

  test('takes no context from the cluster, nor from a manifest with unknown values', async () => {
    const world = new World().apply(deployment()).setEnv('BY_HAND', 'hunter2');
    const head = deployment({ image: 'nginx:2', replicas: 4, minReadySeconds: 77 });
    expect(JSON.stringify(await world.check(head))).not.toContain('hunter2');
    const unknownValues = [{ at: ['spec', 'minReadySeconds'], reason: 'a variable' }];
    expect(JSON.stringify((await world.check({ object: head, unknownValues })).outline)).not.toMatch(/77|app: web/);
  });
});

describe('within one field', () => {
  test('the order of keys is no change, and an item is known by its name', () => {
    const ports = [80, 81, 82, 83].map((port) => ({ port, name: `p${port}` }));
    const next = ports.map(({ port, name }) => ({ name, port: port === 82 ? 8282 : port }));
    expect(changed(ports, next)).toBe(`  x:
  … 1 unchanged item
  - {name: p81, port: 81}
  - name: p82
-   port: 82
+   port: 8282
  - {name: p83, port: 83}`);
  });

  test('both edits of a long text show, and both of a long line', () => {
    const text = (join: string, a: string, b: string) =>
      Array.from({ length: 900 }, (_, at) => (at === 5 ? a : at === 800 ? b : `w${at}`)).join(join);
    for (const join of ['\n', ' ']) {
      const diff = changed(text(join, 'slow', 'late'), text(join, 'swift', 'soon'));
      for (const line of [/^-.*slow/m, /^-.*late/m, /^\+.*swift/m, /^\+.*soon/m]) expect(diff).toMatch(line);
      expect(diff).not.toContain('w400');
    }
  });

  test('texts that share no order are cut, and say so', () => {
    const lines = Array.from({ length: 30_000 }, (_, at) => `line ${at}`);
    const diff = changed(lines.join('\n'), lines.toReversed().join('\n')).split('\n');
    expect([diff.length, diff.at(-1)]).toEqual([1001, '  … the rest of this diff is cut']);
  });

  test('backticks close no fence', () => {
    const changes = ['```', '```\n```', ['```'], { '```': '```' }].map((to) => ({ path: '```', type: 'add', to }));
    const context = { path: 'x', type: 'change', from: '```\na\n```', to: '```\nb\n```' };
    const markdown = printedMarkdown(
      buildReport({ objects: [objectReport({ changes: [...changes, context] })] }),
      check,
    );
    expect(toHtml(markdown)).toMatch(/^[^`]*<pre><code[^>]*>[^<]*\+ {3}b\n[^<]*<\/code><\/pre>[^`]*$/);
  });
});

describe('every changed value is visible, unless the comment says that it was cut', () => {
  // A slot is one value that stays, changes, comes or goes. Each value is a word that occurs nowhere else.
  const slot = fc.constantFrom('stays', 'stays', 'stays', 'changes', 'comes', 'goes');
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      slot,
      fc.record({ text: fc.array(slot, { maxLength: 80, size: 'max' }), join: fc.constantFrom('\n', ' \n', ' ', ',') }),
      fc.record({ list: fc.array(tie('node'), { maxLength: 6 }), isNamed: fc.boolean() }),
      fc.record({ map: fc.array(tie('node'), { maxLength: 6 }) }),
    ),
  }));

  function sides(shape: any) {
    const words = { '-': [] as string[], '+': [] as string[] };
    let count = 0;
    const build = (part: any): [any, any] => {
      const id = count++;
      if (part === 'stays') return [`same${id}z`, `same${id}z`];
      if (typeof part === 'string') {
        const pair = [part !== 'comes' && `old${id}z`, part !== 'goes' && `new${id}z`];
        for (const [side, sign] of (['-', '+'] as const).entries()) if (pair[side]) words[sign].push(pair[side]);
        return [pair[0] || undefined, pair[1] || undefined];
      }
      const members = (part.text ?? part.list ?? part.map).map(build);
      return [0, 1].map((side) => {
        const held = members.flatMap((pair: any, at: number) =>
          pair[side] === undefined ? [] : [[`k${at}`, pair[side]]],
        );
        if (part.map) return Object.fromEntries(side ? held.toReversed() : held);
        const items = held.map(([name, value]: any) => (part.isNamed ? { name, value } : value));
        return part.text ? items.join(part.join) : items;
      }) as [any, any];
    };
    const [before, after] = build({ map: [shape, 'stays'] });
    return { before, after, words };
  }

  test.each([
    ['with no limit', Infinity],
    ['under a limit', 1500],
  ])('%s', async (_, bytes) => {
    const seen = { whole: 0, cut: 0 };
    await fc.assert(
      fc.asyncProperty(node, async (shape) => {
        const { before, after, words } = sides(shape);
        const world = new World().apply(widgetDefinition()).apply(widget(before));
        const report = buildReport({ objects: await world.checkAll(widget(after)) });
        expect(report.objects[0].reason).toBeUndefined();
        const markdown = printedMarkdown(report, { ...check, limit: { bytes, rest: '' } });
        expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(bytes);
        for (const printed of [markdown, printedText(report, check)]) {
          const isCut = /is cut$|characters cut\)|Shortened to fit/m.test(printed);
          if (printed === markdown) seen[isCut ? 'cut' : 'whole'] += 1;
          for (const sign of isCut ? [] : (['-', '+'] as const)) {
            const lines = printed.split('\n').filter((line) => line.replace(/^ {4}(?=[-+])/, '').startsWith(sign));
            expect(words[sign].filter((word) => !lines.some((line) => line.includes(word)))).toEqual([]);
          }
        }
      }),
      { seed: 1, numRuns: Number(process.env.FIELDGATE_ROUNDS ?? 100) },
    );
    expect(seen.whole).toBeGreaterThan(seen.cut);
    expect(seen.cut > 0 || bytes === Infinity).toBe(true);
  });
});

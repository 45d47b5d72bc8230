// `npm run record` asks a real API server for the answers that recorded.test.ts holds the engine against.
import { mkdirSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { KubeApiServer } from '../support/kube-apiserver.ts';
import { prepareCluster, releaseAllocations } from './cluster.ts';
import { exchange } from './exchange.ts';
import { moves, NAMESPACE, requestFor, typeFor } from './moves.ts';
import { type Line, RECORDINGS, writeRecording } from './recording.ts';
import type { Scenario } from './scenario.ts';
import { CUSTOM } from './scenarios/custom.ts';
import { OWNERSHIP } from './scenarios/ownership.ts';
import { PATCHES } from './scenarios/patches.ts';
import { DEFINITIONS, SUBJECTS } from './subjects.ts';

async function recordScenario(kube: KubeApiServer, { name, kind, steps, ...scenario }: Scenario) {
  const lines: Line[] = [];
  let registry = new Registry();
  let live: any;
  for (const step of steps) {
    if ('define' in step) {
      await prepareCluster(kube, [step.define]);
      // Nothing tells when the server has taken up a changed schema.
      await sleep(1500);
      registry = new Registry([step.define]);
      lines.push(step);
      continue;
    }
    const { apiVersion = scenario.apiVersion, ...write } = step;
    const sent: any = write.body;
    const whole = write.verb !== 'patch' && write.verb !== 'delete';
    const body = whole ? { apiVersion, kind, ...sent, metadata: { name, ...sent.metadata } } : sent;
    const real = await exchange(
      kube,
      registry.byKind(apiVersion, kind)!,
      { ...write, body, namespace: NAMESPACE, name },
      live,
    );
    lines.push({ apiVersion, kind, ...real });
    live = real.stored ?? real.after;
  }
  writeRecording(`${name}.jsonl`, lines);
}

async function recordRandomWrites(kube: KubeApiServer) {
  const lines: Line[] = DEFINITIONS.map((define) => ({ define }));
  const registry = new Registry(DEFINITIONS);
  for (const subject of SUBJECTS) {
    const sequences = fc.array(moves(subject), { minLength: 12, maxLength: 12 });
    for (const sequence of fc.sample(sequences, { seed: 7, numRuns: 10, unbiased: true })) {
      const name = `random-${lines.length}`;
      let live: any;
      for (const move of sequence) {
        const type = typeFor(registry, subject, move);
        const real = await exchange(kube, type, requestFor(subject, move, name, live, type), live);
        lines.push({ apiVersion: type.apiVersion, kind: subject.kind, ...real });
        live = real.stored ?? real.after;
      }
      await releaseAllocations(kube, live);
    }
  }
  writeRecording('random.jsonl.br', lines);
}

const kube = await KubeApiServer.start();
try {
  await prepareCluster(kube, DEFINITIONS);
  rmSync(RECORDINGS, { recursive: true, force: true });
  mkdirSync(RECORDINGS);
  for (const scenario of [...OWNERSHIP, ...PATCHES, ...CUSTOM]) await recordScenario(kube, scenario);
  await recordRandomWrites(kube);
} finally {
  await kube.stop();
}

import { expect, test } from 'vitest';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import { disagreement } from './exchange.ts';
import { readRecording, recordings } from './recording.ts';

test.each(recordings())('the engine answers %s as the real server did', async (file) => {
  const definitions: any[] = [];
  const objects = new Map<string, any>();
  const differences: string[] = [];
  for (const [index, line] of readRecording(file).entries()) {
    if ('define' in line) {
      definitions.push(line.define);
      continue;
    }
    const { request, refusal, after, stored } = line;
    const type = new Registry(definitions).byKind(line.apiVersion, line.kind)!;
    const found = await disagreement(type, objects.get(request.name), line);
    if (found)
      differences.push(`line ${index + 1}: ${found}, for ${stringifyJson(request.body)} ${refusal?.message ?? ''}`);
    if (!refusal) objects.set(request.name, stored ?? after);
  }
  expect(differences).toEqual([]);
});

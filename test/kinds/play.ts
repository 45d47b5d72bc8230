import { expect } from 'vitest';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { type Answer, type Attempt, attempt, faultyFields } from './answers.ts';
import { type Case, manifestOf, valueAt } from './cases.ts';
import { sample } from './samples.ts';

export type Writer = (type: ResourceType, request: Attempt, live: any) => Answer | Promise<Answer>;

/** Makes the writes of a case, and holds the last answer to what the case expects. */
export async function play(each: Case, name: string, write: Writer): Promise<Answer> {
  const { type } = sample(each.of);
  const { stored, status, send, refused, yields } = each;
  let live: any;
  const store = async (request: Attempt) => {
    const { code, body } = await write(type, request, live);
    expect(code, body.message).toBeLessThan(300);
    live = body;
  };
  if (stored) await store(attempt(type, 'apply', manifestOf(each, name, stored)));
  if (status) await store({ ...attempt(type, 'replace', { ...live, status }), subresource: 'status' });

  const answer = await write(type, attempt(type, 'apply', manifestOf(each, name, stored ?? {}, send)), live);
  const { code, body } = answer;
  if (typeof refused === 'number') expect(code).toBe(refused);
  else if (refused) expect(faultyFields(answer), body.message).toEqual(refused);
  else expect(code, body.message).toBe(stored ? 200 : 201);
  for (const [path, value] of Object.entries(yields ?? {})) expect(valueAt(body, path), path).toEqual(value);
  return answer;
}

import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';

test.each(['Inputs', 'Outputs'])('the manual lists the %s of action.yml', (heading) => {
  const declared = parse(readFileSync('action.yml', 'utf8'))[heading.toLowerCase()];
  const section = readFileSync('docs/action.md', 'utf8').split(`## ${heading}`)[1].split('\n## ')[0];
  const firstColumn = section.match(/^\| [^|]+/gm)!.join();
  expect(firstColumn.match(/(?<=`)[\w-]+(?=`)/g)!.toSorted()).toEqual(Object.keys(declared).toSorted());
});

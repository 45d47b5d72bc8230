import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addQuantities, canonicalQuantity, compareQuantities, parseQuantity } from '../../../shared/value/quantity.ts';

const PIECES = [
  '0',
  '1',
  '25',
  '1024',
  '999999999',
  '9'.repeat(400),
  '.',
  '+',
  '-',
  'e',
  'E',
  'm',
  'n',
  'k',
  'Ki',
  'Ei',
  ' ',
  'x',
];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(''));
const SEEDED = { seed: 1, numRuns: 5000 };

test('any text is no quantity, or has a canonical spelling that stays as it is', () => {
  const valid = fc.sample(texts, SEEDED).filter((text) => {
    const canonical = canonicalQuantity(text);
    expect(canonical !== undefined, text).toBe(parseQuantity(text) !== undefined);
    if (canonical !== undefined && parseQuantity(canonical)) expect(canonicalQuantity(canonical), text).toBe(canonical);
    return canonical !== undefined;
  });
  expect(valid.length).toBeGreaterThan(500);
  expect(valid.length).toBeLessThan(4500);
});

test('any two quantities can be ordered and added, however far apart', () => {
  const quantities = texts.map((text) => parseQuantity(text)!).filter(Boolean);
  const property = fc.property(quantities, quantities, (a, b) => {
    expect(compareQuantities(a, b) + compareQuantities(b, a)).toBe(0);
    expect(compareQuantities(addQuantities(a, b), addQuantities(b, a))).toBe(0);
  });
  fc.assert(property, SEEDED);
});

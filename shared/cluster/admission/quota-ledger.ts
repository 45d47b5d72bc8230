import { refOf } from '../../apiserver/meta/object-ref.ts';
import { keptIn } from '../../value/grouping.ts';
import type { JsonObject } from '../../value/json.ts';
import { type Amounts, plus } from './amounts.ts';
import { type Charge, isInScope, usageOf } from './quota-usage.ts';

/** What some charges come to in one quota. */
export interface Balance {
  readonly net: Amounts;
  /** Without what is given back. These objects exist, whatever else does. */
  readonly gross: Amounts;
}

const NOTHING: Balance = { net: new Map(), gross: new Map() };

/** What the change has taken from quotas so far, which their live `status.used` does not show. */
export class QuotaLedger {
  readonly #charges = new Map<string, Charge[]>();
  /** By quota. Summing all charges anew for each write takes time by the square of a namespace's objects. */
  readonly #sums = new WeakMap<JsonObject, { readonly balance: Balance; readonly counted: number }>();

  add(namespace: string, charges: readonly Charge[]): void {
    keptIn(this.#charges, namespace, () => []).push(...charges);
  }

  balanceOf(quota: JsonObject): Balance {
    const charges = this.#charges.get(refOf(quota).namespace) ?? [];
    const known = this.#sums.get(quota);
    const balance = charged(quota, charges.slice(known?.counted), known?.balance);
    this.#sums.set(quota, { balance, counted: charges.length });
    return balance;
  }
}

export function charged(quota: JsonObject, charges: readonly Charge[], start = NOTHING): Balance {
  return charges
    .filter((charge) => charge.times !== 0 && isInScope(quota, charge))
    .reduce(({ net, gross }, charge) => {
      const usage = usageOf(charge);
      return { net: plus(net, usage, charge.times), gross: plus(gross, usage, Math.max(charge.times, 0)) };
    }, start);
}

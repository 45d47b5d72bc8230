import { NEWEST } from '../kinds/built-in.ts';
import { Budget } from '../../value/budget.ts';
import { Checker, type Scope, Undeclared } from './checker.ts';
import { parse } from './parser.ts';
import { MOST_CHARACTERS } from './program.ts';
import { CompileError, type Syntax } from './syntax.ts';
import type { Type } from './types.ts';

export type Compiled =
  | { readonly syntax: Syntax; readonly type: Type; readonly types: ReadonlyMap<Syntax, Type> }
  | { readonly fault: string }
  | { readonly undecided: string };

/**
 * What the server makes of an expression as it is written. A new one may use only the functions of the release before,
 * so that a cluster can be rolled back.
 */
export function compile(text: string, scope: Scope, minor: number, isNew: boolean): Compiled {
  if (text.length > MOST_CHARACTERS || !Budget.current().spend('celSteps', 2 * text.length))
    return { undecided: 'there is too much to compile' };
  try {
    const [syntax, checker] = [parse(text), new Checker(isNew ? minor - 1 : minor)];
    return { syntax, type: checker.check(syntax, scope), types: checker.types };
  } catch (error) {
    if (error instanceof RangeError) return { undecided: 'it is nested too deeply' };
    if (!(error instanceof CompileError)) throw error;
    const mayBeNewer = error instanceof Undeclared && minor - Number(isNew) > NEWEST;
    return mayBeNewer ? { undecided: error.message } : { fault: `compilation failed: ERROR: ${error.message}` };
  }
}

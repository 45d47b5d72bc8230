// A configured command may read any file that it is given. So it is given only files whose change makes it run.
import { isWithin, type PathSet } from '../../system/files/path-pattern.ts';
import type { Inputs } from '../inputs.ts';
import type { RenderState } from '../renderer.ts';

/** One of the configuration's `renderers`. */
export interface CommandRule {
  /** The name of the Argo CD plug-in that it stands for. */
  readonly plugin?: string;
  readonly paths: PathSet;
  readonly command: readonly string[];
  /** All that it reads outside the folder in which it runs. Left out, that is the whole repository. */
  readonly inputs?: PathSet;
}

/** One release's use of a rule. */
export interface Command {
  readonly rule: CommandRule;
  readonly folder: string;
  /** The folders and files among which are those that it `gets`. */
  readonly tops: readonly string[];
  readonly gets: (file: string) => boolean;
  /** What its runs on either side have opened. One that was not run answers for all that it gets. */
  readonly opened: { readonly files: Set<string>; isUnknown: boolean };
}

export interface CommandPlace {
  readonly root: string;
  readonly folder: string;
  /** Tells the releases in one folder apart. */
  readonly release: string;
  /** Files that are the check's own, such as a dump of the cluster. */
  readonly withheld: readonly (string | undefined)[];
}

const PROSE = /\.(?:md|rst|adoc)$/i;

/** Notes what a command reads. A file outside its folder counts as deployed only once a run has opened it. */
export function readCommand(rule: CommandRule, place: CommandPlace, inputs: Inputs, { once }: RenderState): Command {
  const { root, folder, release, withheld } = place;
  const tops = rule.inputs ? [folder, ...rule.inputs.patterns.map((pattern) => pattern.root)] : [root];
  const gets = (file: string): boolean =>
    isWithin(root, file) &&
    !withheld.includes(file) &&
    (isWithin(folder, file) || (rule.inputs?.covers(file) ?? !PROSE.test(file)));
  const opened = once(`opened ${release} ${folder}`, () => ({ files: new Set<string>(), isUnknown: false }));
  inputs.addFolder(folder, gets).addFolder(root, (file) => (opened.isUnknown ? gets(file) : opened.files.has(file)));
  inputs.addPossible(root, gets);
  return { rule, folder, tops: tops.filter((top) => isWithin(root, top)), gets, opened };
}

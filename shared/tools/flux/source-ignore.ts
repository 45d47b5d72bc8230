import { GO_PATH, globMatcher } from '../../value/text/glob.ts';

/** One line of a `.sourceignore` file, or of a source's `ignore`. */
export interface IgnorePattern {
  /** From the repository's top. */
  readonly steps: readonly Step[];
  readonly isNegated: boolean;
  readonly isForFolders: boolean;
}

interface Step {
  readonly takes: (name: string) => boolean;
  /** Whether any number of folders may come before it. */
  readonly maySkip: boolean;
}

export const IGNORE_FILE = '.sourceignore';

const ALWAYS = patternsIn('.git/\n.gitignore\n.gitmodules\n.gitattributes');
const BY_DEFAULT = patternsIn(
  `*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml
  cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml`.replace(/\s+/g, '\n'),
);

/** `folder` leads from the repository's top to the file that holds the text. */
export function patternsIn(text: string, folder: readonly string[] = []): IgnorePattern[] {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== '' && !line.startsWith('#'));
  return lines.map((line) => {
    const written = line.replace(/^!/, '').trimEnd();
    const steps = written.replace(/\/$/, '').split('/');
    return {
      steps: stepsOf([
        ...folder.map((name) => name.replace(/[*?[\\]/g, '\\$&')),
        ...(steps.length === 1 ? ['**'] : []),
        ...steps.filter(Boolean),
      ]),
      isNegated: line.startsWith('!'),
      isForFolders: written.endsWith('/'),
    };
  });
}

function stepsOf(globs: readonly string[]): Step[] {
  return globs.flatMap((glob, index) =>
    glob === '**' ? [] : { takes: globMatcher(glob, GO_PATH), maySkip: globs[index - 1] === '**' },
  );
}

/**
 * Whether a file is left out of a source's artifact. The last pattern that fits it, or a folder above it, decides: unlike
 * git, Flux takes a file back from a folder that is ignored. Any pattern switches the defaults off.
 */
export function isIgnored(patterns: readonly IgnorePattern[], file: readonly string[]): boolean {
  const all = [...ALWAYS, ...(patterns.length > 0 ? patterns : BY_DEFAULT)];
  return all.findLast((pattern) => fits(pattern, file))?.isNegated === false;
}

function fits({ steps, isForFolders }: IgnorePattern, file: readonly string[]): boolean {
  let used = 0;
  for (const { takes, maySkip } of steps) {
    const found = file.findIndex((name, at) => (maySkip ? at >= used : at === used) && takes(name));
    if (found < 0) return false;
    used = found + 1;
  }
  return used > 0 && !(isForFolders && used === file.length);
}

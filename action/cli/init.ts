import { type Command, InvalidArgumentError } from 'commander';
import { printable } from '../../shared/print/printable.ts';
import { init, type InitOptions, type InitResult } from '../commands/init.ts';
import { ACTION_PLACEHOLDER } from '../commands/init/workflows.ts';
import { surroundings } from './flags.ts';
import { printNote } from './output.ts';

type Flags = Omit<InitOptions, 'cwd' | 'token' | 'onNote'>;

export function register(program: Command): void {
  program
    .command('init')
    .description(
      'look at a repository, and write the workflows and any configuration that it needs; overwrites nothing',
    )
    .option(
      '--cluster <name>',
      'for manifests whose folder does not tell their cluster',
      shaped(/^\S+$/, 'a name'),
      'prod',
    )
    .option(
      '--server <url>',
      "the Worker's address (default: the repository variable FIELDGATE_SERVER)",
      shaped(/^https?:\/\/\S*[^\s:]$/, 'a URL'),
    )
    .option(
      '--action <uses>',
      'where the Action is kept, as OWNER/REPOSITORY@REF',
      shaped(/^[\w./-]+@[\w./-]+$/, 'OWNER/REPOSITORY@REF'),
    )
    .action(async (flags: Flags) => {
      const result = await init({ ...flags, ...surroundings() });
      for (const problem of result.problems) printNote(`not read: ${problem}`);
      const lines = [
        ...findings(result),
        '',
        'Next:',
        ...nextSteps(flags, result).map((step, i) => `  ${i + 1}. ${step}`),
      ];
      process.stdout.write(`${lines.map(printable).join('\n')}\n`);
    });
}

function shaped(pattern: RegExp, form: string): (value: string) => string {
  return (value) => {
    if (!pattern.test(value)) throw new InvalidArgumentError(`It takes ${form}.`);
    return value;
  };
}

function findings({ declaration, targets, files }: InitResult): string[] {
  const withoutTargets = declaration
    ? `Found the ${declaration}. The cluster says what it deploys, so no configuration is needed.`
    : 'Found no manifests. Every manifest that a pull request adds will be checked.';
  return [
    ...targets.map(
      ({ paths, clusters, deployer = 'auto' }) =>
        `Found ${paths.join(', ')}: cluster ${clusters?.join(', ')}, deployer ${deployer}`,
    ),
    ...(targets.length === 0 ? [withoutTargets] : []),
    ...files.map(({ path, isWritten }) => (isWritten ? `Wrote ${path}` : `Kept ${path}, which already exists`)),
  ];
}

function nextSteps({ action, server }: Flags, { declaration }: InitResult): string[] {
  const url = server ?? 'URL';
  return [
    ...(declaration
      ? [
          `Sync each cluster, the one in which Argo CD or Flux runs too: fieldgate sync --kubeconfig FILE --server ${url} --cluster NAME`,
        ]
      : [
          'Read .fieldgate.yaml. The names of clusters are guesses, and must be those given to fieldgate sync.',
          'If Argo CD or Flux deploys these paths, delete that file: the cluster says what they deploy.',
        ]),
    ...(action ? [] : [`In the workflows, replace ${ACTION_PLACEHOLDER} with your copy of Fieldgate's repository.`]),
    ...(server ? [] : ["Set the repository variable FIELDGATE_SERVER to the Worker's address."]),
    `Let the workflows in: fieldgate trust set NAME --server ${url} --repository-id ID --ability read`,
    `See that all is well: fieldgate doctor --server ${url}`,
    ...(declaration ? [] : ["Merge these files on their own, since a check follows the base commit's configuration."]),
  ];
}

import { type Command, Option } from 'commander';
import { differs, printedDiff } from '../../shared/print/diff-text.ts';
import { painter } from '../../shared/print/paint.ts';
import { printedReport } from '../../shared/print/print-report.ts';
import { check } from '../commands/check.ts';
import { addManifestFlags, addSourceFlags, type ManifestFlags, type SourceFlags, surroundings } from './flags.ts';
import { wantsColour } from './output.ts';

interface Flags extends SourceFlags, ManifestFlags {
  output: 'text' | 'json';
}

export function register(program: Command): void {
  const command = program
    .command('diff')
    .description("compare manifests with live objects, in the deployer's own fields; exit status 1 if any differ");
  addManifestFlags(command);
  addSourceFlags(command);
  command
    .addOption(new Option('-o, --output <format>', 'json prints the report').choices(['text', 'json']).default('text'))
    .action(async ({ filename: paths = [], output, ...flags }: Flags) => {
      // The deployer's own fields are those that deploying would set or remove, which is what a check finds out.
      const { report } = await check({ ...flags, paths, ...surroundings() });
      process.stdout.write(
        output === 'json'
          ? printedReport(report, output, { command: 'check', failOn: [] })
          : printedDiff(report, painter(wantsColour())),
      );
      if (report.objects.some(differs)) process.exitCode = 1;
    });
}

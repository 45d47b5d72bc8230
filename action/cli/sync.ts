import { type Command, InvalidArgumentError, Option } from 'commander';
import { printable } from '../../shared/print/printable.ts';
import { sync, syncRole, watch } from '../commands/sync.ts';
import { describeCounts } from '../commands/sync/progress.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { commaList } from './access-flags.ts';
import { type SourceFlags, surroundings } from './flags.ts';

interface Flags extends Omit<SourceFlags, 'live'> {
  filename?: string;
  watch?: boolean;
  heartbeat?: number;
  printRole?: boolean;
  kind?: string[];
  excludeKind?: string[];
  namespace?: string[];
  secrets?: boolean;
  askWebhooks?: boolean;
  webhook?: string[];
}

const HEARTBEAT_SECONDS = 30;

export function register(program: Command): void {
  program
    .command('sync')
    .description("copy a cluster's objects to its mirror in the Worker")
    .addOption(
      new Option('-f, --filename <file>', 'read the output of kubectl get -o json --show-managed-fields').conflicts(
        'kubeconfig',
      ),
    )
    .addOption(new Option('--complete', 'the file is the whole cluster').conflicts('kubeconfig'))
    .addOption(
      new Option('--kube-version <version>', 'the Kubernetes version that the file is from, such as 1.33').conflicts([
        'kubeconfig',
        'watch',
      ]),
    )
    .option('--kubeconfig <file>', 'read a cluster through kubectl')
    .addOption(new Option('--watch', 'keep running, and pass each change on').conflicts('filename'))
    .option(
      '--heartbeat <seconds>',
      `how often --watch confirms that the mirror is current (default: ${HEARTBEAT_SECONDS})`,
      seconds,
    )
    .option('--ask-webhooks', "with --watch, ask the cluster's webhooks on behalf of checks")
    .option('--webhook <names>', 'ask only these; * stands for any text', names)
    .option('--kind <names>', 'only these kinds; all stands for the default ones, as in all,pods', names)
    .option('--exclude-kind <names>', 'leave these kinds out', names)
    .option('-n, --namespace <names>', 'of namespaced kinds, only the objects in these', names)
    .option('--secrets', 'include Secrets, whose values are hashed before they are sent')
    .addOption(
      new Option('--print-role', 'print the ClusterRole that this sync needs, and sync nothing').conflicts('filename'),
    )
    .option('--server <url>', 'the Worker; the token comes from FIELDGATE_TOKEN')
    .option('--cluster <name>', "the cluster's name in the Worker")
    .action(run);
}

async function run({
  filename: file,
  kind: kinds,
  excludeKind: excludeKinds,
  namespace: namespaces,
  ...flags
}: Flags): Promise<void> {
  if (file === undefined && flags.kubeconfig === undefined)
    throw new CannotRun('sync needs -f FILE or --kubeconfig FILE');
  if (flags.askWebhooks && !flags.watch && !flags.printRole) throw new CannotRun('--ask-webhooks needs --watch');
  if (flags.webhook && !flags.askWebhooks) throw new CannotRun('--webhook needs --ask-webhooks');
  const webhooks = flags.askWebhooks ? (flags.webhook ?? ['*']) : undefined;
  const options = { ...flags, webhooks, file, kinds, excludeKinds, namespaces, ...surroundings() };
  if (flags.printRole) {
    process.stdout.write(await syncRole(options));
  } else if (flags.watch) {
    const stopping = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());
    await watch(options, flags.heartbeat ?? HEARTBEAT_SECONDS, stopping.signal);
  } else {
    process.stdout.write(`${printable(`Synced ${flags.cluster}: ${describeCounts(await sync(options))}`)}\n`);
  }
}

/** Takes a list with commas, and adds up when the flag is repeated. */
function names(list: string, earlier: string[] = []): string[] {
  const given = commaList(list, earlier);
  if (given.includes('')) throw new InvalidArgumentError('It takes names separated by commas.');
  return given;
}

function seconds(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError('It takes a whole number of seconds.');
  return Number(text);
}

// The command that installs or upgrades kplan in a cluster.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type KubeObject, nameOf } from '../../../engine/api/kube-object.ts';
import {
  type Cluster,
  connectCluster,
  install,
  type InstallSettings,
  objectsToInstall,
  whenHealthy,
} from '../../../engine/entry-points/setup.ts';
import { toYaml } from '../../../engine/entry-points/yaml.ts';
import { formatDuration, LONGEST_TIMER } from '../../../engine/util/duration.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { Exit, ExitError } from '../../exit.ts';
import { maxSeriesOption } from '../../options/controller-options.ts';
import {
  type ClusterOptions,
  durationOption,
  examples,
  outputOption,
  type OutputOptions,
  repeatedOption,
} from '../../options/options.ts';
import { addWatchScopeOptions } from '../../options/watch-scope.ts';
import { printList } from '../../output/data.ts';
import { print, printError } from '../../output/print.ts';

interface Options extends ClusterOptions, OutputOptions, InstallSettings {
  dryRun?: boolean | string;
  wait?: boolean;
  timeout?: number;
}

const DEFAULT_TIMEOUT = 300_000;

const LABEL =
  /^((?:[a-z0-9][-a-z0-9.]*\/)?[a-z\d](?:[-\w.]{0,61}[a-z\d])?)=((?:[a-z\d](?:[-\w.]{0,61}[a-z\d])?)?)$/i;

function withLabel(text: string, earlier: Record<string, string> | undefined): Record<string, string> {
  const [, key, value = ''] = LABEL.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError('Write a label such as release=prometheus.');
  return { ...earlier, [key]: value };
}

export function define(command: Command): void {
  addWatchScopeOptions(
    command.option('--image <image>', 'install or upgrade the controller too, from this image'),
  )
    .addOption(
      repeatedOption(
        '--allow-service-account <name>',
        'let the controller act as ServiceAccounts of this name, beside kplan',
      ),
    )
    .option('--controller-only', 'leave out the CRDs and all else that is shared by the whole cluster')
    .option('--monitoring', 'add or update a PodMonitor and alert rules; needs the Prometheus Operator')
    .option('--no-monitoring', 'remove them (default: leave them as they are)')
    .option(
      '--monitoring-label <KEY=VALUE>',
      'a label by which your Prometheus selects them (repeatable)',
      withLabel,
    )
    .addOption(maxSeriesOption())
    .addOption(
      new Option('--dry-run [client]', 'print the objects instead; needs no cluster').choices(['client']),
    )
    .addOption(outputOption())
    .option('--wait', 'wait until the controller is ready (the default)')
    .option('--no-wait', 'do not wait for the controller')
    .addOption(durationOption('--timeout <duration>', 'stop waiting after this long (default: 5m)'))
    .addHelpText(
      'after',
      examples(
        'kplan init',
        'kplan init --image registry.example.com/kplan:0.2.0',
        'kplan init --image registry.example.com/kplan:0.2.0 --watch-namespace shop',
        'kplan init --monitoring --monitoring-label release=prometheus',
        'kplan init --image registry.example.com/kplan:0.2.0 --dry-run -o yaml',
      ),
    )
    .action(init);
}

function check(options: Options): void {
  const { image, watchNamespace, shard, allowServiceAccount, controllerOnly, monitoring } = options;
  if (options.monitoringLabel && !monitoring) throw new InputError('--monitoring-label needs --monitoring');
  // These three also say which controller the monitoring is for.
  const namesController = monitoring === undefined && (watchNamespace ?? shard ?? controllerOnly);
  if (
    image === undefined &&
    (namesController || allowServiceAccount || options.maxInstanceSeries !== undefined)
  ) {
    throw new InputError(
      '--watch-namespace, --shard, --allow-service-account, --max-instance-series and --controller-only are about the controller; add --image',
    );
  }
  if (image !== undefined && !/^\S+$/.test(image)) {
    throw new InputError('--image needs a name such as registry.example.com/kplan:0.2.0');
  }
}

async function show(objects: KubeObject[], format: OutputOptions['output']): Promise<void> {
  if (format === 'json') await printList(objects, format);
  else print(objects.map((object) => `---\n${toYaml(object)}`).join(''));
}

async function init(options: Options): Promise<void> {
  check(options);
  if (options.dryRun) return show(objectsToInstall(options), options.output);
  const say = options.output ? printError : print;
  const warn = (warning: string): void => printError(`warning: ${warning}`);
  const cluster = (await connectCluster(options)).with({ onWarning: warn });
  const whenServed = (definition: KubeObject): Promise<void> =>
    awaitReady(cluster, definition, options, () => {});
  const objects = await install(cluster, options, { say, warn, whenServed });
  for (const object of objects) {
    if (object.kind !== 'Deployment' || options.wait === false) continue;
    await awaitReady(cluster, object, options, say);
    say(`the controller is ready in namespace ${object.metadata.namespace}`);
  }
  if (options.output) await show(objects, options.output);
}

async function awaitReady(
  cluster: Cluster,
  object: KubeObject,
  { timeout = DEFAULT_TIMEOUT }: Options,
  say: (line: string) => void,
): Promise<void> {
  const signal = AbortSignal.timeout(Math.min(Math.ceil(timeout), LONGEST_TIMER));
  let last = `${nameOf(object)} is not ready`;
  try {
    await whenHealthy(cluster.with({ signal }), object, (reason) => {
      if (reason !== last) say(`waiting for ${(last = reason)}`);
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new ExitError(Exit.unfinished, `stopped waiting after ${formatDuration(timeout)}: ${last}`);
  }
}

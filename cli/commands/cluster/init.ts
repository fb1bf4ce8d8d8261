import { type Command, Option } from 'commander';
import { customResourceDefinitions } from '../../../engine/api/crds.ts';
import { type KubeObject, nameOf } from '../../../engine/api/kube-object.ts';
import { CONTROLLER_NAMESPACE } from '../../../engine/executor/controller-presence.ts';
import type { Cluster } from '../../../engine/kube/cluster.ts';
import { controllerManifests, foundations } from '../../../engine/setup/manifests.ts';
import { policies } from '../../../engine/setup/policy.ts';
import { type Features, featuresOf, putInPlace, whenHealthy } from '../../../engine/setup/put-in-place.ts';
import { upgradeStored } from '../../../engine/setup/upgrade-stored.ts';
import { toYaml } from '../../../engine/template/yaml/write.ts';
import { formatDuration, LONGEST_TIMER } from '../../../engine/util/duration.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { connect } from '../../connect.ts';
import { Exit, ExitError } from '../../exit.ts';
import {
  type ClusterOptions,
  durationOption,
  examples,
  outputOption,
  type OutputOptions,
  repeatedOption,
} from '../../options/options.ts';
import { addWatchScopeOptions, type WatchScopeOptions } from '../../options/watch-scope.ts';
import { printList } from '../../output/data.ts';
import { print, printError } from '../../output/print.ts';

interface Options extends ClusterOptions, OutputOptions, WatchScopeOptions {
  image?: string;
  allowServiceAccount?: string[];
  controllerOnly?: boolean;
  dryRun?: boolean | string;
  wait?: boolean;
  timeout?: number;
}

const DEFAULT_TIMEOUT = 300_000;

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
        'kplan init --image registry.example.com/kplan:0.1.0',
        'kplan init --image registry.example.com/kplan:0.1.0 --watch-namespace shop',
        'kplan init --image registry.example.com/kplan:0.1.0 --dry-run -o yaml',
      ),
    )
    .action(init);
}

function objectsFor(options: Options, { selectableFields, admissionPolicies }: Features): KubeObject[] {
  const {
    image,
    watchNamespace: namespaces = [],
    shard,
    allowServiceAccount: accounts = [],
    clusterDomain,
  } = options;
  const definitions = customResourceDefinitions({ selectableFields });
  const shared = options.controllerOnly
    ? []
    : [...definitions, ...foundations(), ...(admissionPolicies ? policies(definitions) : [])];
  if (image === undefined) return shared;
  const home = options.namespace ?? namespaces[0] ?? CONTROLLER_NAMESPACE;
  return [...shared, ...controllerManifests({ image, home, namespaces, shard, accounts, clusterDomain })];
}

function check({ image, watchNamespace, shard, allowServiceAccount, controllerOnly }: Options): void {
  if (image === undefined && (watchNamespace ?? shard ?? allowServiceAccount ?? controllerOnly)) {
    throw new InputError(
      '--watch-namespace, --shard, --allow-service-account and --controller-only are about the controller; add --image',
    );
  }
  if (image !== undefined && !/^\S+$/.test(image)) {
    throw new InputError('--image needs a name such as registry.example.com/kplan:0.1.0');
  }
}

async function show(objects: KubeObject[], format: OutputOptions['output']): Promise<void> {
  if (format === 'json') await printList(objects, format);
  else print(objects.map((object) => `---\n${toYaml(object)}`).join(''));
}

async function init(options: Options): Promise<void> {
  check(options);
  if (options.dryRun)
    return show(objectsFor(options, { selectableFields: true, admissionPolicies: true }), options.output);
  const say = options.output ? printError : print;
  const warn = (warning: string): void => printError(`warning: ${warning}`);
  const cluster = (await connect(options)).with({ onWarning: warn });
  const features = await featuresOf(cluster);
  const objects = objectsFor(options, features);
  for (const object of objects) say(`${nameOf(object)} ${await putInPlace(cluster, object)}`);
  if (!features.admissionPolicies)
    warn(
      "before Kubernetes 1.30 nothing refuses the deletion of kplan's CRDs; remove kplan only with kplan uninit",
    );
  for (const object of objects.filter(({ kind }) => kind === 'CustomResourceDefinition'))
    await awaitReady(cluster, object, options, () => {});
  for (const namespace of (options.controllerOnly && options.watchNamespace) || [undefined])
    await upgradeStored(cluster, { say, warn }, namespace);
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

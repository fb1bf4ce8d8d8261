import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { destination, pino, stdTimeFunctions } from 'pino';
import { runController } from '../../../engine/controller/controller.ts';
import { loadConnection } from '../../../engine/kube/config/kubeconfig.ts';
import { DEFAULT_CLUSTER_DOMAIN } from '../../../engine/parameters/platform.ts';
import { DEFAULT_PORT } from '../../../engine/setup/manifests.ts';
import { messageOf } from '../../../engine/util/errors.ts';
import { type ClusterOptions, examples } from '../../options/options.ts';
import { addWatchScopeOptions, type WatchScopeOptions } from '../../options/watch-scope.ts';

interface Options extends ClusterOptions, WatchScopeOptions {
  port: number;
  address?: string;
  workers: number;
  logLevel: string;
}

function numberOption(flags: string, description: string, least: number, most: number): Option {
  return new Option(flags, description).argParser((text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  });
}

export function define(command: Command): void {
  addWatchScopeOptions(command)
    .addOption(
      numberOption(
        '--port <number>',
        'for /healthz, /readyz and /metrics; 0 takes a free one',
        0,
        65_535,
      ).default(DEFAULT_PORT),
    )
    .option('--address <host>', 'the address to listen on (default: all)')
    .addOption(
      numberOption(
        '--workers <number>',
        'Instances worked on at once; those that wait do not count',
        1,
        1000,
      ).default(16),
    )
    .addOption(
      new Option('--log-level <level>', 'the least that is logged')
        .choices(['info', 'warn', 'error'])
        .default('info'),
    )
    .addHelpText(
      'after',
      examples(
        'kplan controller',
        'kplan controller --watch-namespace shop --watch-namespace blog',
        'kplan controller --shard b --port 8081',
      ),
    )
    .action(serve);
}

async function serve(options: Options): Promise<void> {
  // Left alone, V8 lets the heap grow to several times what is live before it collects.
  setFlagsFromString('--heap-growing-percent=40');
  const log = pino(
    {
      level: options.logLevel,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    destination({ sync: true }),
  );
  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort(new Error(signal)));
  // A slip while serving one Instance must not end the runs of all others.
  process.on('unhandledRejection', (error) =>
    log.error({ stack: (error as Error | undefined)?.stack }, messageOf(error)),
  );
  await runController(await loadConnection(options), {
    // As with every other command, -n narrows it to that namespace.
    namespaces: options.watchNamespace ?? (options.namespace ? [options.namespace] : []),
    shard: options.shard,
    workers: options.workers,
    clusterDomain: options.clusterDomain ?? DEFAULT_CLUSTER_DOMAIN,
    address: { host: options.address, port: options.port },
    log,
    signal: stopping.signal,
  });
}

// The command that runs the controller.
import { setFlagsFromString } from 'node:v8';
import { type Command, Option } from 'commander';
import { destination, pino, stdTimeFunctions } from 'pino';
import {
  DEFAULT_CLUSTER_DOMAIN,
  DEFAULT_PORT,
  loadConnection,
  runController,
} from '../../../engine/entry-points/controller.ts';
import { messageOf } from '../../../engine/util/errors.ts';
import { maxSeriesOption } from '../../options/controller-options.ts';
import { type ClusterOptions, examples, numberOption } from '../../options/options.ts';
import { addWatchScopeOptions, type WatchScopeOptions } from '../../options/watch-scope.ts';

interface Options extends ClusterOptions, WatchScopeOptions {
  port: number;
  address?: string;
  workers: number;
  maxInstanceSeries?: number;
  logLevel: string;
}

export function define(command: Command): void {
  addWatchScopeOptions(command)
    .addOption(
      numberOption(
        '--port <number>',
        'the port for /healthz, /readyz and /metrics; 0 takes a free one',
        0,
        65_535,
      ).default(DEFAULT_PORT),
    )
    .option('--address <host>', 'the address to listen on (default: all)')
    .addOption(
      numberOption(
        '--workers <number>',
        'how many Instances are worked on at once; waiting runs do not count',
        1,
        1000,
      ).default(16),
    )
    .addOption(maxSeriesOption())
    .addOption(
      new Option('--log-level <level>', 'the lowest level that is logged')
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
  // By default V8 lets the heap grow to several times what is live before it collects.
  setFlagsFromString('--heap-growing-percent=20');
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
  // A bug while serving one Instance must not end the runs of all others.
  process.on('unhandledRejection', (error) =>
    log.error({ stack: (error as Error | undefined)?.stack }, messageOf(error)),
  );
  await runController(await loadConnection(options), {
    // As with every other command, -n narrows it to that namespace.
    namespaces: options.watchNamespace ?? (options.namespace ? [options.namespace] : []),
    shard: options.shard,
    maxInstanceSeries: options.maxInstanceSeries,
    workers: options.workers,
    clusterDomain: options.clusterDomain ?? DEFAULT_CLUSTER_DOMAIN,
    address: { host: options.address, port: options.port },
    log,
    signal: stopping.signal,
  });
}

// The command that serves the web view.
import type { Command } from 'commander';
import { clusterFlagsOf } from '../../../engine/api/explain/command.ts';
import { connect } from '../../../engine/index.ts';
import { Exit } from '../../exit.ts';
import { interruption } from '../../interruption.ts';
import { clusterDomainOption, type ClusterOptions, examples, numberOption } from '../../options/options.ts';
import { print, printError } from '../../output/print.ts';

interface Options extends ClusterOptions {
  port?: number;
  open: boolean;
  readOnly?: boolean;
  clusterDomain?: string;
}

async function serve(options: Options): Promise<void> {
  const { startServer } = await import('../../../ui/server/server.ts');
  const { port = 0, readOnly = false, clusterDomain, kubeconfig } = options;
  const client = await connect(options);
  // The context is always named, because the current one may change while the view is open.
  const clusterFlags = clusterFlagsOf({ kubeconfig, context: client.context });
  const context = { client, clusterFlags, clusterDomain, readOnly, signal: interruption(), log: printError };
  const { url, stopped } = await startServer(context, port);
  print(url);
  printError(
    `Whoever has this address can ${readOnly ? 'read' : 'act'} with your credentials. Ctrl-C stops the view.`,
  );
  if (options.open) {
    const { openBrowser } = await import('../../../ui/server/open-browser.ts');
    openBrowser(url, () => printError('No browser could be started, so open the address yourself.'));
  }
  const unfinished = await stopped;
  for (const { what, command } of unfinished) printError(`${what} is not finished. To continue: ${command}`);
  process.exitCode = unfinished.length > 0 ? Exit.unfinished : Exit.done;
}

export function define(command: Command): void {
  command
    .addOption(numberOption('--port <number>', 'the port on 127.0.0.1 (default: a free one)', 0, 65_535))
    .option('--no-open', 'only print the address, and start no browser')
    .option('--read-only', 'refuse every action')
    .addOption(clusterDomainOption())
    .addHelpText(
      'after',
      examples('kplan ui', 'kplan ui --context prod --read-only', 'kplan ui --port 8400 --no-open'),
    )
    .action(serve);
}

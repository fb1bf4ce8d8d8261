// Defines the flags that choose which Instances a controller serves.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { clusterDomainOption } from './options.ts';

/** Which Instances a controller serves. */
export interface WatchScopeOptions {
  watchNamespace?: string[];
  shard?: string;
  clusterDomain?: string;
}

function dnsLabel(text: string, longest: number): string {
  if (/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(text) && text.length <= longest) return text;
  throw new InvalidArgumentError(`Use up to ${longest} lower-case letters, digits and "-".`);
}

export function addWatchScopeOptions(command: Command): Command {
  const namespaces = (text: string, earlier: string[] = []): string[] => [
    ...new Set([...earlier, ...text.split(',').map((name) => dnsLabel(name, 63))]),
  ];
  return command
    .addOption(
      new Option(
        '--watch-namespace <name>',
        'serve only this namespace (repeatable; default: all)',
      ).argParser(namespaces),
    )
    .addOption(
      new Option(
        '--shard <name>',
        'serve only Instances labelled kplan.dev/shard=NAME (default: those without that label)',
      ).argParser((text: string) => dnsLabel(text, 30)),
    )
    .addOption(clusterDomainOption());
}

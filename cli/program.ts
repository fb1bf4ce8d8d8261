import { Command } from 'commander';
import { type CommandEntry, commands, groups } from './command-table.ts';
import { findCommand } from './find-command.ts';
import { clusterOptions, examples } from './options.ts';
import { printError } from './output/print.ts';

function newCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .exitOverride()
    .configureOutput({ outputError: printError })
    .showHelpAfterError(`See "${name} --help".`);
}

export async function loadCommand(name: string, entry: CommandEntry): Promise<Command> {
  const command = newCommand(`kplan ${name}`, entry.summary);
  (await entry.load()).define(command);
  command.helpOption('-h, --help', 'show this help');
  for (const option of clusterOptions()) {
    if (!command.options.some(({ long }) => long === option.long)) command.addOption(option);
  }
  return command;
}

/** The words that may follow `kplan` or one of its groups, each with its summary. */
export function commandsUnder(group?: string): Map<string, string> {
  const found = new Map<string, string>();
  for (const [name, { summary }] of Object.entries(commands)) {
    if (name.startsWith('__')) continue;
    const [first = '', second] = name.split(' ');
    if (group === undefined) found.set(first, groups[first] ?? summary);
    else if (first === group && second) found.set(second, summary);
  }
  return found;
}

/** Serves only to list commands, and to say which was meant when one is misspelt. */
function menu(group?: string): Command {
  const command = group
    ? newCommand(`kplan ${group}`, groups[group] ?? '')
    : newCommand('kplan', 'Runs declarative plans on Kubernetes').addHelpText(
        'after',
        examples(
          'kplan init',
          'kplan install zookeeper',
          'kplan plan trigger --name validation --instance zookeeper-instance',
          'kplan help install',
        ),
      );
  for (const [name, summary] of commandsUnder(group))
    command.command(name).helpOption(false).summary(summary);
  for (const option of clusterOptions()) command.addOption(option);
  return command.helpCommand(false).helpOption('-h, --help', 'show this help');
}

export async function runProgram(argv: readonly string[]): Promise<void> {
  const { words, rest } = findCommand(argv[0] === '--version' ? ['version', ...argv.slice(1)] : argv);
  const name = words.join(' ');
  const entry = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (entry) {
    await (await loadCommand(name, entry)).parseAsync(rest, { from: 'user' });
    return;
  }
  const group = Object.keys(groups).find((word) => word === words[0]);
  const unknown = words.slice(group ? 1 : 0);
  await menu(group).parseAsync(unknown.length > 0 ? unknown : rest, { from: 'user' });
}

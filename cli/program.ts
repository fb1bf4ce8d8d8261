// Loads the command that a command line names and runs it, or prints the help.
import { Command } from 'commander';
import { commands, groups } from './command-table.ts';
import { findCommand } from './find-command.ts';
import { clusterOptions, examples } from './options/options.ts';
import { refuseRepeatedFlags } from './options/repeated-flags.ts';
import { print, printError } from './output/print.ts';
import { suggestFor } from './output/suggestion.ts';
import { tuneForShortLife } from './short-lived.ts';

function newCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .exitOverride()
    .configureOutput({ outputError: printError })
    .showHelpAfterError(`See "${name} --help".`);
}

async function loadCommand(name: string): Promise<Command | undefined> {
  const entry = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (!entry) return undefined;
  const command = newCommand(`kplan ${name}`, entry.summary);
  (await entry.load()).define(command);
  command.helpOption('-h, --help', 'show this help').hook('preAction', () => suggestFor(command.opts()));
  for (const option of clusterOptions()) {
    if (!command.options.some(({ long }) => long === option.long)) command.addOption(option);
  }
  return command;
}

/** Returns the words that may follow `kplan` or one of its groups, each with its summary. */
function commandsUnder(group?: string): Map<string, string> {
  const found = new Map<string, string>();
  for (const [name, { summary }] of Object.entries(commands)) {
    const [first = '', second] = name.split(' ');
    if (group === undefined) found.set(first, groups[first] ?? summary);
    else if (first === group && second) found.set(second, summary);
  }
  return found;
}

/** Builds a command that only lists the others, and suggests one if a name is misspelt. */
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

/** In `install --dry-run web`, commander would take the package for the option's value. */
function withBareOptions(command: Command, words: string[]): string[] {
  return words.map((word, index) => {
    const { argChoices, presetArg } = command.options.find(({ long }) => long === word) ?? {};
    const isBare = typeof presetArg === 'string' && !argChoices?.includes(words[index + 1] ?? '');
    return isBare ? `${word}=${presetArg}` : word;
  });
}

/** Whether the command is given a package, or may execute an Instance's. */
function readsPackage({ registeredArguments, options }: Command): boolean {
  return (
    registeredArguments.some((each) => each.name() === 'package') ||
    options.some(({ long }) => long === '--local')
  );
}

/** The scripts of `kplan completion` call this. */
async function complete(words: string[]): Promise<void> {
  const { completions } = await import('./completion/completions.ts');
  for (const line of await completions(words, { under: commandsUnder, load: loadCommand })) print(line);
}

export async function runProgram(argv: readonly string[]): Promise<void> {
  if (argv[0] === '__complete') return complete(argv.slice(1));
  const { words, rest } = findCommand(argv[0] === '--version' ? ['version', ...argv.slice(1)] : argv);
  const command = await loadCommand(words.join(' '));
  if (command) {
    if (readsPackage(command)) await import('./preload.ts');
    if (words[0] !== 'controller' && words[0] !== 'ui') tuneForShortLife();
    refuseRepeatedFlags(command);
    await command.parseAsync(withBareOptions(command, rest), { from: 'user' });
    return;
  }
  const group = Object.keys(groups).find((word) => word === words[0]);
  const unknown = words.slice(group ? 1 : 0);
  await menu(group).parseAsync(unknown.length > 0 ? unknown : rest, { from: 'user' });
}

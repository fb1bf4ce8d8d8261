// Works out which words may complete a partly typed command line.
import type { Argument, Command, Option } from 'commander';
import { findCommand } from '../find-command.ts';
import { oneLine } from '../../engine/util/printable.ts';
import type { Candidate, CommandLine } from './names.ts';

/** Lists the commands, and loads one by its name. */
export interface Catalogue {
  under(group?: string): Map<string, string>;
  load(name: string): Promise<Command | undefined>;
}

const FILES = ':files';
// The shell puts a candidate on the command line as it is, and names come from the cluster.
const SAFE = /^[\w.=-]+$/;

interface Reading extends CommandLine {
  /** The option whose value is being typed. */
  pending?: Option;
}

function optionFor(command: Command, flag: string): Option | undefined {
  return command.options.find(({ short, long }) => flag === short || flag === long);
}

function read(name: string, command: Command, words: string[]): Reading {
  const reading: Reading = { command: name, options: {}, operands: [] };
  for (const word of words) {
    const [, flag = word, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    const option = reading.pending ?? optionFor(command, flag);
    if (reading.pending) reading.options[reading.pending.attributeName()] = word;
    else if (option && value !== undefined) reading.options[option.attributeName()] = value;
    else if (!word.startsWith('-')) reading.operands.push(word);
    reading.pending = !reading.pending && option?.required && value === undefined ? option : undefined;
  }
  return reading;
}

async function valuesOf(taker: Option | Argument | undefined, reading: Reading): Promise<Candidate[]> {
  if (!taker) return [];
  if (taker.argChoices) return taker.argChoices.map((choice) => [choice]);
  const placeholder = 'flags' in taker ? taker.flags : taker.name();
  const takesPath = /file|dir|folder|path|package|--out\b/i.test(placeholder);
  const { namesFor } = await import('./names.ts');
  // If the cluster cannot be reached, offer nothing. An error would appear in the middle of the user's command line.
  const names = await namesFor(taker.name(), reading).catch(() => []);
  return takesPath ? [...names, [FILES]] : names;
}

async function candidatesFor(typed: string[], current: string, catalogue: Catalogue): Promise<Candidate[]> {
  const { words, rest } = findCommand(typed);
  const name = words.join(' ');
  const command = await catalogue.load(name);
  if (!command) return words.length > 1 ? [] : [...catalogue.under(words[0])];
  const reading = read(name, command, rest);
  if (reading.pending) return valuesOf(reading.pending, reading);
  const [, flag] = /^(--[^=]+)=/.exec(current) ?? [];
  if (flag) {
    const values = await valuesOf(optionFor(command, flag), reading);
    return values.map(([value, about]) => [value === FILES ? value : `${flag}=${value}`, about]);
  }
  const argument = command.registeredArguments[reading.operands.length];
  if (argument && !current.startsWith('-')) return valuesOf(argument, reading);
  return command.options.flatMap(({ long, description, hidden }): Candidate[] =>
    long && !hidden ? [[long, description]] : [],
  );
}

/** Returns a line for each way to finish the last word: the candidate, a tab and its description. */
export async function completions(words: string[], catalogue: Catalogue): Promise<string[]> {
  const current = words.at(-1) ?? '';
  return (await candidatesFor(words.slice(0, -1), current, catalogue))
    .filter(([value]) => value === FILES || (value.startsWith(current) && SAFE.test(value)))
    .map(([value, about]) => (about ? `${value}\t${oneLine(about).replaceAll('\t', ' ')}` : value));
}

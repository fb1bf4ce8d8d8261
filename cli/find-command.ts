// Finds the command's name in a command line, where flags may come before it.
import { groups } from './command-table.ts';

// Options that may stand before the command's name, and whose value must not be taken for it.
const TAKES_VALUE = new Set(
  '-n --namespace --context --kubeconfig -o --output -p --parameter -P --parameter-file --instance --run --name --plan -l --selector --timeout'.split(
    ' ',
  ),
);

/** Splits a command line into the words that name the command and everything else, in order. */
export function findCommand(argv: readonly string[]): { words: string[]; rest: string[] } {
  const words: string[] = [];
  const rest: string[] = [];
  let index = 0;
  for (; index < argv.length && argv[index] !== '--' && needsAnother(words); index++) {
    const word = argv[index] ?? '';
    if (TAKES_VALUE.has(word)) rest.push(...argv.slice(index, ++index + 1));
    else if (word.startsWith('-')) rest.push(word);
    else if (word === 'help') rest.push('--help');
    else words.push(word);
  }
  // As in kubectl, `-n=web` means `-n web`.
  const all = [...rest, ...argv.slice(index)];
  return {
    words,
    rest: all.flatMap((word) => (/^-[nopP]=/.test(word) ? [word.slice(0, 2), word.slice(3)] : word)),
  };
}

function needsAnother([first, second]: string[]): boolean {
  return first === undefined || (second === undefined && Object.hasOwn(groups, first));
}

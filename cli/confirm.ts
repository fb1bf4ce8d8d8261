// Asks the person at the terminal before something that is hard to undo.
import { InputError } from '../engine/util/errors.ts';

/** Throws unless the answer is yes. */
export async function confirm(question: string, undone = 'deleted'): Promise<void> {
  const { createInterface } = await import('node:readline');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.on('close', () => resolve('')).question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new InputError(`not confirmed, so nothing was ${undone}`);
}

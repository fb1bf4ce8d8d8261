// This module prints plain text.
import { printable } from '../../engine/util/printable.ts';

function asLines(text: string): string {
  return printable(text.endsWith('\n') ? text : `${text}\n`);
}

/** Writes lines to standard output, with control characters made visible. */
export function print(text: string): void {
  process.stdout.write(asLines(text));
}

/** The same for standard error: errors, warnings and remarks that are not the command's result. */
export function printError(text: string): void {
  process.stderr.write(asLines(text));
}

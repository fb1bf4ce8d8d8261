// Reads the parameter values of a command line, and converts them to their declared types.
export { readGivenValues, unknownParameter } from '../package/parameters/given-values.ts';
export { declarationOf } from '../package/parameters/entries.ts';
export { secretReference } from '../parameters/value-from.ts';

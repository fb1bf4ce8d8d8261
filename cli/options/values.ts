// Defines the flags that give parameter values, and reads those values.
import type { Command } from 'commander';
import type { Values } from '../../engine/index.ts';
import { InputError } from '../../engine/util/errors.ts';
import { addParameterOptions, givenParameters, type ParameterOptions, repeatedOption } from './options.ts';

/** The values of -p, -P and --value-from. */
export interface ValueOptions extends ParameterOptions {
  valueFrom?: string[];
}

export function addValueOptions(command: Command): Command {
  return addParameterOptions(command).addOption(
    repeatedOption('--value-from <KEY=SECRET:KEY>', 'take a secret parameter from a key of your own Secret'),
  );
}

/** Reads -P, then -p, then --value-from. A later value replaces an earlier one. */
export function givenValues(options: ValueOptions): Values {
  return async (declarations) => {
    const { declarationOf, readGivenValues, secretReference, unknownParameter } =
      await import('../../engine/entry-points/values.ts');
    const given = await readGivenValues(declarations, givenParameters(options));
    const names = declarations.map(({ name }) => name);
    const referred = new Set<string>();
    for (const text of new Set(options.valueFrom)) {
      const [, name, secret, key] = /^([^=]+)=([a-z0-9][-a-z0-9.]*):([-\w.]+)$/.exec(text) ?? [];
      // The text is not echoed: it may be the secret itself.
      if (!name || !secret || !key) {
        throw new InputError(
          '--value-from takes KEY=SECRET:KEY, as in --value-from PASSWORD=db-login:password',
        );
      }
      if (!declarationOf(declarations, name)) throw new InputError(unknownParameter(name, names));
      if (referred.has(name))
        throw new InputError(`--value-from ${name} is given twice, with different Secrets or keys`);
      referred.add(name);
      given[name] = secretReference(secret, key);
    }
    return given;
  };
}

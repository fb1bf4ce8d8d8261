// This module reads the values for commands that work without an Instance, such as `package render`.
import { SourceError } from '../../template/source.ts';
import { readYamlDocuments } from '../../template/yaml/read.ts';
import { isJsonObject, type JsonObject } from '../../util/json.ts';
import { didYouMean } from '../../util/suggest.ts';
import { planOf } from '../offline-scope.ts';
import type { Package } from '../package.ts';
import { readTextFile } from '../text-file.ts';
import { readGivenValues, refuseChangedSpelling, type GivenValues } from './given-values.ts';

/** These are the options with which the user gives those values. */
export interface PreviewValues {
  params: JsonObject;
  args: JsonObject;
  outputs: Record<string, JsonObject>;
}

/**
 * Without an Instance, `-p` sets both the package's parameters and the plan's. A name that both have goes to the plan.
 */
export async function readPreviewValues(
  pkg: Package,
  options: GivenValues & { plan: string; outputsFile?: string },
): Promise<PreviewValues> {
  const { parameters: planParameters = [] } = planOf(pkg, options.plan);
  const given = Object.entries(await readGivenValues([...pkg.parameters, ...planParameters], options));
  const isArgument = ([name]: [string, unknown]): boolean =>
    planParameters.some((declaration) => declaration.name === name);
  return {
    params: Object.fromEntries(given.filter((entry) => !isArgument(entry))),
    args: Object.fromEntries(given.filter(isArgument)),
    outputs: options.outputsFile === undefined ? {} : await readOutputs(pkg, options.outputsFile),
  };
}

async function readOutputs(pkg: Package, file: string): Promise<Record<string, JsonObject>> {
  const { tasks } = pkg.templates.declared;
  const form = 'outputs are a map of maps: {TASK: {KEY: value}}';
  const entries = readYamlDocuments(await readTextFile(file), file).flatMap((document) => {
    if (!isJsonObject(document.value)) throw new SourceError(document.place([]), form);
    return Object.entries(document.value).map(([task, outputs]) => {
      if (!tasks.has(task))
        throw new SourceError(document.keyPlace([task]), `unknown task ${task}${didYouMean(task, tasks)}`);
      if (!isJsonObject(outputs)) throw new SourceError(document.place([task]), form);
      refuseChangedSpelling(document, [task]);
      return [task, outputs] as const;
    });
  });
  return Object.fromEntries(entries);
}

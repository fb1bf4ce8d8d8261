// This module lists the expressions and templates of triggers, and refuses the names that only a run has.
import { textsIn } from '../../tasks/definitions/spec-texts.ts';
import type { Path } from '../../template/data.ts';
import { type Place, SourceError } from '../../template/source.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import type { Json } from '../../util/json.ts';
import type { Definition } from '../definition.ts';
import type { Trigger } from '../package.ts';
import type { Verification } from './context.ts';

const NAMES_OF_A_RUN = new Set(['args', 'run', 'outputs', 'item', 'steps']);

/** A trigger's strings belong to no plan, so they have no uses. */
interface TriggerSite {
  file: YamlDocument;
  path: Path;
  text: string;
  uses: [];
}

function namesOf({ watch }: Trigger): string[] {
  if (!watch) return ['outputs', 'stdout', 'exitCode'];
  return watch.name === undefined ? ['objects'] : ['object', 'objects'];
}

export function triggerCelSites({
  operator,
  operatorFile: file,
}: Definition): (TriggerSite & { gives: 'condition'; names: string[] })[] {
  return (operator.triggers ?? []).flatMap((trigger, index) =>
    (['when', 'enabled'] as const).flatMap((field) => {
      const text = trigger[field];
      const names = field === 'when' ? namesOf(trigger) : [];
      return text
        ? { file, path: ['triggers', index, field], text, uses: [], gives: 'condition', names }
        : [];
    }),
  );
}

export function triggerTextSites({
  operator,
  operatorFile: file,
}: Definition): (TriggerSite & { takesSecrets: false })[] {
  return (operator.triggers ?? []).flatMap(({ watch, probe, args, cooldown, for: holdFor }, index) =>
    textsIn({ watch, probe, args, cooldown, for: holdFor } as unknown as Json, ['triggers', index]).map(
      (site) => ({ ...site, file, uses: [], takesSecrets: false }),
    ),
  );
}

export function checkTriggerNames({ definition, findings, pkg }: Verification): void {
  const check = ({ file, path }: TriggerSite, name: string, place: Place): void => {
    if (!NAMES_OF_A_RUN.has(name)) return;
    const problem =
      name === 'outputs'
        ? 'in a trigger, outputs has a value only in the `when` of a probe'
        : `${name} has a value only in a run, and a trigger is asked outside any`;
    findings.error('name', place.source.name === undefined ? file.place(path, place) : place, problem);
  };
  for (const site of triggerTextSites(definition).filter(({ text }) => text.includes('{{')))
    for (const { root, place } of pkg.templates.surveyText(site.text).references) check(site, root, place);
  for (const site of triggerCelSites(definition)) {
    try {
      const reads = pkg.variables.readsOf(site.text).filter(({ name }) => !site.names.includes(name));
      for (const { name, place } of reads) check(site, name, place);
    } catch (error) {
      // It is reported where the expression is checked.
      if (!(error instanceof SourceError)) throw error;
    }
  }
}

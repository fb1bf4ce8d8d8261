// This module checks what a parameter's `generate` refers to: its issuer, and the names that its expressions read.
import { appliedTemplates } from '../../tasks/definitions/queries.ts';
import type { Path } from '../../template/data.ts';
import { SourceError } from '../../template/source.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import { didYouMeanOneOf } from '../../util/suggest.ts';
import { reachableTasks } from '../calls/call-graph.ts';
import type { Parameter } from '../package.ts';
import { generateTemplates } from '../parameters/check-generated.ts';
import { hasEntries, isCertificate, isDependent } from '../parameters/entries.ts';
import { declarationLists } from '../parse.ts';
import type { Verification } from './context.ts';

interface Declared {
  parameter: Parameter;
  file: YamlDocument;
  at: Path;
}

/** One string of a `generate`. It belongs to no plan, so it has no uses. */
interface GenerateSite {
  file: YamlDocument;
  path: Path;
  text: string;
  uses: never[];
  hasItem: boolean;
}

// These have a value only in a run, or would give another value after each rollout.
const UNAVAILABLE = ['previous', 'args', 'run', 'outputs', 'state', 'steps'];

function dependentParameters({ definition }: Verification): Declared[] {
  return declarationLists(definition).flatMap(({ declarations, file, path }) =>
    declarations.flatMap((parameter, index) =>
      isDependent(parameter) ? { parameter, file, at: [...path, index] } : [],
    ),
  );
}

export function generateCelSites(
  verification: Verification,
): (GenerateSite & { gives: 'condition' | 'value'; names: string[] })[] {
  return dependentParameters(verification).flatMap(({ parameter: { generate }, file, at }) =>
    (['when', 'forEach'] as const).flatMap((field) => {
      const text = generate?.[field];
      const gives = field === 'when' ? 'condition' : 'value';
      const path = [...at, 'generate', field];
      return text === undefined ? [] : { file, path, text, uses: [], hasItem: false, gives, names: [] };
    }),
  );
}

export function generateTextSites(verification: Verification): (GenerateSite & { takesSecrets: false })[] {
  return dependentParameters(verification).flatMap(({ parameter, file, at }) =>
    generateTemplates(parameter).map(({ path, text }) => ({
      file,
      path: [...at, ...path],
      text,
      uses: [],
      hasItem: hasEntries(parameter),
      takesSecrets: false,
    })),
  );
}

/** A syntax error is reported with those of all other expressions. */
function celReads({ pkg }: Verification, text: string): { root: string; path: readonly string[] }[] {
  try {
    return pkg.variables.readsOf(text).map(({ name, path }) => ({ root: name, path }));
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return [];
  }
}

/** Otherwise a renewal would be COMPLETE while the pods keep a certificate that expires, or a CA that is removed. */
function checkRenewalPlan({ findings, pkg }: Verification, { parameter, file, at }: Declared): void {
  const { operator, templates } = pkg;
  const { name, trigger = Object.hasOwn(operator.plans, 'update') ? 'update' : 'deploy' } = parameter;
  if (!Object.hasOwn(operator.plans, trigger)) return;
  const appliedIn = (plan: string): string[] => reachableTasks(operator, plan).flatMap(appliedTemplates);
  const renewed = appliedIn(trigger);
  const reads = (template: string): boolean =>
    templates.names.includes(template) &&
    templates.survey(template).references.some(({ root, path }) => root === 'params' && path[0] === name);
  for (const template of new Set(
    appliedIn('deploy').filter((each) => !renewed.includes(each) && reads(each)),
  )) {
    const problem = `a renewal of ${name} runs plan ${trigger}, which does not apply ${template}: apply it there, or set trigger to a plan that does`;
    findings.error('parameter', file.place([...at, 'name']), problem);
  }
}

function checkIssuers(verification: Verification, declared: Declared[]): void {
  const { findings } = verification;
  const issuers = declared.flatMap(({ parameter }) => (parameter.generate?.ca ? parameter.name : []));
  for (const { parameter, file, at } of declared) {
    const issuer = parameter.generate?.certificate?.issuer;
    if (issuer === undefined) continue;
    const place = file.place([...at, 'generate', 'certificate', 'issuer']);
    const hint = didYouMeanOneOf(issuer, issuers) || ': declare one with generate: {ca: {}}';
    if (!issuers.includes(issuer))
      findings.error('parameter', place, `no parameter ${issuer} generates a CA${hint}`);
    verification.references.push({ root: 'params', path: [issuer], place, optional: false });
  }
}

export function checkGenerates(verification: Verification): void {
  const { findings, pkg } = verification;
  const declared = dependentParameters(verification);
  checkIssuers(verification, declared);
  for (const each of declared) if (isCertificate(each.parameter)) checkRenewalPlan(verification, each);
  const sites = [
    ...generateCelSites(verification).map((site) => ({ ...site, reads: celReads(verification, site.text) })),
    ...generateTextSites(verification).map((site) => ({
      ...site,
      reads: pkg.templates.surveyText(site.text).references,
    })),
  ];
  for (const { file, path, hasItem, reads } of sites) {
    const refuse = (problem: string): void => findings.error('name', file.place(path), problem);
    for (const { root, path: keys } of reads) {
      if (UNAVAILABLE.includes(root)) refuse(`generate cannot read ${root}`);
      if (root === 'item' && !hasItem) refuse('item has a value only in a certificate with forEach');
      if (root === 'params' && declared.some(({ parameter }) => parameter.name === keys[0]))
        refuse(`generate cannot read ${keys[0]}, which is itself generated from parameters`);
    }
  }
}

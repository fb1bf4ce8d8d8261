// This module runs all the static checks of a package and of its children.
import { childInstanceOf } from '../../tasks/definitions/queries.ts';
import { curlyQuotedValues, QUOTES_HINT } from '../../template/handlebars/syntax-hints.ts';
import { MalformedError } from '../../template/source.ts';
import { Templates } from '../../template/templates.ts';
import { isJsonObject } from '../../util/json.ts';
import { checkChartTasks } from '../chart-tasks/check-charts.ts';
import type { Findings } from '../findings.ts';
import { isVersionRange } from '../kubernetes-version.ts';
import type { PackageFiles } from '../package.ts';
import { unknownParameter } from '../parameters/given-values.ts';
import { isRequired } from '../parameters/parameters.ts';
import { inspectPackage, type ParsedPackage } from '../parse.ts';
import { checkScheduleTimes } from '../schedules/check-schedules.ts';
import { checkConditions } from './expressions/conditions.ts';
import { startVerification, type Verification } from './context.ts';
import { checkGenerates } from './generated.ts';
import { checkObjects } from './objects.ts';
import { checkTemplate, tasksByTemplate } from './renderings.ts';
import { celSites } from './expressions/sites.ts';
import { checkSpecTexts } from './expressions/spec-texts.ts';
import { checkSpellings } from './spellings.ts';
import { checkState } from './state.ts';
import { checkTriggerNames } from './triggers.ts';
import { checkUnused } from './unused.ts';
import { checkVariables } from './expressions/variables.ts';

/**
 * Adds every problem of a package to `findings`. `install` refuses a package with an error, so a problem is an error
 * only if no values could avoid it. Any other problem is a warning.
 */
export async function verifyFiles(
  files: PackageFiles,
  findings: Findings,
  options: { warnings: boolean },
): Promise<ParsedPackage | undefined> {
  const parsed = inspectPackage(files, findings);
  if (parsed) await verifyParsed(parsed, findings, options.warnings);
  else checkSyntaxAlone(files, findings);
  return parsed;
}

async function verifyParsed(parsed: ParsedPackage, findings: Findings, warnings: boolean): Promise<void> {
  const verification = startVerification(parsed, findings, warnings);
  const { operator, operatorFile } = parsed.definition;
  if (operator.kubernetesVersion !== undefined && !(await isVersionRange(operator.kubernetesVersion))) {
    findings.error(
      'schema',
      operatorFile.place(['kubernetesVersion']),
      'kubernetesVersion must be a range such as ">=1.28" or ">=1.28 <1.35"',
    );
  }
  checkConditions(verification, celSites(verification));
  checkGenerates(verification);
  const surveys = checkSpecTexts(verification);
  const templates = [...tasksByTemplate(verification)].filter(
    ([name, tasks]) =>
      tasks.length > 0 || (warnings && parsed.pkg.templates.pathOf(name) in parsed.pkg.files),
  );
  checkObjects(
    verification,
    templates.flatMap(([name, tasks]) => checkTemplate(verification, name, tasks)),
  );
  checkChildParameters(verification);
  checkChartTasks(verification);
  checkSpellings(verification);
  checkTriggerNames(verification);
  await checkScheduleTimes(parsed.definition, parsed.pkg.templates, findings);
  surveys.push(
    ...templates.filter(([, tasks]) => tasks.length > 0).map(([name]) => parsed.pkg.templates.survey(name)),
  );
  checkVariables(verification, surveys);
  checkState(verification);
  // If a template does not parse, its reads are unknown, so nothing can be called unused.
  const unparsed = surveys.some(({ problems }) =>
    problems.some((problem) => problem instanceof MalformedError),
  );
  if (warnings && !unparsed) checkUnused(verification, surveys);
  if (warnings) checkQuotes(verification);
  for (const [reference, child] of parsed.children)
    await verifyParsed(child, findings.within(reference), false);
}

function checkQuotes({ findings, pkg }: Verification): void {
  for (const [name, text] of Object.entries(pkg.files)) {
    if (/^(files|manifests|embedded)\//.test(name)) continue;
    for (const place of curlyQuotedValues({ name, text })) findings.warn('yaml', place, QUOTES_HINT);
  }
}

function checkChildParameters({ findings, definition, pkg }: Verification): void {
  for (const [index, task] of definition.operator.tasks.entries()) {
    const child = childInstanceOf(task);
    if (!child) continue;
    const { package: reference, parameters: given = {} } = child;
    const declarations = pkg.children.get(reference)?.parameters;
    if (!declarations || !isJsonObject(given) || Object.keys(given).some((name) => name.includes('{{')))
      continue;
    const path = ['tasks', index, 'spec', 'parameters'];
    const known = declarations.map(({ name }) => name);
    for (const name of Object.keys(given).filter((each) => !known.includes(each))) {
      findings.error(
        'child',
        definition.operatorFile.keyPlace([...path, name]),
        `${reference}: ${unknownParameter(name, known)}`,
      );
    }
    for (const { name } of declarations.filter(
      (each) => isRequired(each) && !each.generate && !Object.hasOwn(given, each.name),
    )) {
      findings.error(
        'child',
        definition.operatorFile.place(path),
        `${reference} needs the parameter ${name}`,
      );
    }
  }
}

/** Checks only the templates' syntax. Names cannot be checked while operator.yaml or params.yaml is unreadable. */
function checkSyntaxAlone(files: PackageFiles, findings: Findings): void {
  const none = new Set<string>();
  const templates = new Templates(files, { params: none, args: none, tasks: none });
  for (const problem of templates.names.flatMap((name) => templates.survey(name).problems)) {
    if (problem instanceof MalformedError) findings.report('error', 'template', problem);
  }
}

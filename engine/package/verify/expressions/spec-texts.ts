// This module checks the template strings in tasks and messages.
import type { Survey } from '../../../template/handlebars/survey.ts';
import { secretNames, type Scope } from '../../../template/scope.ts';
import type { Place } from '../../../template/source.ts';
import { SECRET_IN_SPEC } from '../../../template/templates.ts';
import type { Verification } from '../context.ts';
import { explore } from '../explore.ts';
import { checkParameterRead } from './parameter-reads.ts';
import { checkRead } from './reads.ts';
import { textSites } from './sites.ts';

export function mayReadSecret({ references }: Survey, scope: Scope): boolean {
  return references.some(({ root, path: [name] }) => {
    const secrets = secretNames(scope, root);
    return name === undefined ? secrets.length > 0 : secrets.includes(name);
  });
}

/** Checks the template strings in tasks and messages. */
export function checkSpecTexts(verification: Verification): Survey[] {
  const { findings, pkg } = verification;
  return textSites(verification).map(({ file, path, text, uses, takesSecrets }) => {
    const survey = pkg.templates.surveyText(text);
    // A place inside a partial is already in a file.
    const inFile = ({ place }: { place: Place }): Place =>
      place.source.name === undefined ? file.place(path, place) : place;
    for (const error of survey.problems) findings.error('template', inFile(error), error.problem);
    for (const reference of survey.references)
      checkRead(verification, { ...reference, place: inFile(reference) }, uses);
    for (const reference of survey.indirect)
      checkParameterRead(verification, { ...reference, place: inFile(reference) }, uses);
    const scope = verification.sampleScope(uses[0]?.plan);
    if (takesSecrets || survey.problems.length > 0 || !mayReadSecret(survey, scope)) return survey;
    for (const { result } of explore((probe) => pkg.templates.expandText(text, scope, probe), true)) {
      for (const place of result?.secretPlaces ?? [])
        findings.error('secret', inFile({ place }), SECRET_IN_SPEC);
    }
    return survey;
  });
}

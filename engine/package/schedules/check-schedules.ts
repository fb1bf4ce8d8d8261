// This module checks a package's schedules: their plans and arguments, their times, and what their templates read.
import { textsIn } from '../../tasks/definitions/spec-texts.ts';
import { isConstant } from '../../template/references.ts';
import type { Templates } from '../../template/templates.ts';
import { InputError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import type { Definition } from '../definition.ts';
import type { Findings } from '../findings.ts';
import { checkPlanAndArguments } from '../triggers/check-triggers.ts';
import type { Path } from '../../template/data.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';

/** A schedule's strings belong to no plan, so they have no uses. */
interface ScheduleSite {
  file: YamlDocument;
  path: Path;
  text: string;
  uses: [];
  takesSecrets: false;
}

export function scheduleTextSites({ operator, operatorFile: file }: Definition): ScheduleSite[] {
  return (operator.schedules ?? []).flatMap(({ cron, timeZone, args }, index) =>
    textsIn({ cron, timeZone, args } as Json, ['schedules', index]).map((site) => ({
      ...site,
      file,
      uses: [],
      takesSecrets: false,
    })),
  );
}

export function checkScheduledPlans(definition: Definition, findings: Findings): void {
  const { operator, operatorFile } = definition;
  for (const [index, schedule] of (operator.schedules ?? []).entries()) {
    checkPlanAndArguments(schedule, ['schedules', index], definition, findings);
    if (operator.plans[schedule.plan]?.internal)
      findings.error(
        'plan',
        operatorFile.place(['schedules', index, 'plan']),
        `plan ${schedule.plan} is internal, so no schedule can run it`,
      );
  }
}

/** Times that come from parameters are checked when an Instance's spec is read. */
export async function checkScheduleTimes(
  definition: Definition,
  templates: Templates,
  findings: Findings,
): Promise<void> {
  const { operator, operatorFile: file } = definition;
  if (!operator.schedules?.length) return;
  for (const { path, text } of scheduleTextSites(definition).filter((site) => site.text.includes('{{'))) {
    const read = templates.surveyText(text).references.find(({ root }) => !isConstant(root));
    if (read)
      findings.error(
        'name',
        file.place(path),
        `a schedule is fixed when the spec is read, so it cannot read ${read.root}`,
      );
  }
  const { assertUsableTimes } = await import('./cron.ts');
  const times = operator.schedules.flatMap((schedule, index) =>
    (['cron', 'timeZone'] as const).map((field) => ({
      plan: schedule.plan,
      index,
      field,
      text: schedule[field] ?? '',
    })),
  );
  for (const { plan, index, field, text } of times.filter(
    (each) => each.text.trim() && !each.text.includes('{{'),
  )) {
    try {
      assertUsableTimes({ plan, cron: '@daily', [field]: text });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      findings.error('schema', file.place(['schedules', index, field]), error.message);
    }
  }
}

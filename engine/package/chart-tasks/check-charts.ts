// This module makes the checks of Helm tasks that need no `helm`.
import { chartAppliedBy } from '../../tasks/definitions/queries.ts';
import { didYouMean } from '../../util/suggest.ts';
import { isInLoop } from '../outline.ts';
import type { Verification } from '../verify/context.ts';

export function checkChartTasks({ pkg, definition, findings, stepsByTask, references }: Verification): void {
  const holders = pkg.parameters.filter(({ chartValues }) => chartValues).map(({ name }) => name);
  for (const [index, task] of pkg.operator.tasks.entries()) {
    const chart = chartAppliedBy(task);
    if (!chart) continue;
    const { userValues, releaseName = '' } = chart;
    const placeOf = (field: string): ReturnType<typeof definition.operatorFile.place> =>
      definition.operatorFile.place(['tasks', index, 'spec', field]);
    if (userValues !== undefined) {
      const place = placeOf('userValues');
      references.push({ root: 'params', path: [userValues], place, optional: true });
      if (!holders.includes(userValues)) {
        const problem = `userValues must name a parameter with chartValues: true, and ${userValues} is none`;
        findings.error('chart', place, problem + didYouMean(userValues, holders));
      }
    }
    if (stepsByTask.get(task)?.some(isInLoop) && !/\b(item|variables)\b/.test(releaseName)) {
      const problem = `task ${task.name} is in a loop, so its releaseName must read item: otherwise each item replaces the one before`;
      findings.error('chart', placeOf('releaseName'), problem);
    }
  }
}

// Maps the names in KUDO's templates, such as `.Params` and `.Pipes`, to kplan expressions.
import type { Parameter } from '../../package/package.ts';
import type { Field } from './field.ts';
import { Unconvertible } from './findings.ts';
import type { KudoNames } from './go/values.ts';
import { kplanName, parameterExpression } from './parameters/convert-parameter.ts';
import { templateFields } from './read-package.ts';
import { artifactName } from './tasks/pipe-task.ts';
import { choose, equal, type Expression, literal, path } from './templates/expression.ts';

type Position = Record<'plan' | 'PhaseName' | 'StepName', string>;

function positionsOf(operator: Field, template: string): Position[] {
  const tasks = operator.get('tasks').items();
  const users = tasks.filter((task) => templateFields(task).some(({ value }) => value === template));
  const names = new Set(users.map((task) => task.get('name').text()));
  const plans = operator.get('plans');
  return plans.keys().flatMap((plan) =>
    plans
      .get(plan)
      .get('phases')
      .items()
      .flatMap((phase) =>
        phase
          .get('steps')
          .items()
          .filter((step) =>
            step
              .get('tasks')
              .items()
              .some((task) => names.has(task.text())),
          )
          .map((step) => ({ plan, PhaseName: phase.get('name').text(), StepName: step.get('name').text() })),
      ),
  );
}

/** kplan's templates know their plan, but not their phase or step. Usually the plan determines both. */
function position(positions: Position[], name: 'PhaseName' | 'StepName'): Expression {
  const byPlan = new Map(positions.map((one) => [one.plan, one[name]]));
  if (positions.some((one) => byPlan.get(one.plan) !== one[name]))
    throw new Unconvertible(`one plan uses this template under more than one .${name}; write a fixed name`);
  const usual = positions[0]?.[name] ?? '';
  return [...byPlan]
    .filter(([, value]) => value !== usual)
    .reduce(
      (others, [plan, value]) =>
        choose(equal(path('string', 'run', 'plan'), literal(plan)), literal(value), others),
      literal(usual),
    );
}

function pipe(operator: Field, key: string): Expression {
  const [task, ...others] = operator
    .get('tasks')
    .items()
    .filter((candidate) =>
      candidate
        .get('spec')
        .get('pipe')
        .items()
        .some((item) => item.get('key').text() === key),
    );
  if (!task || others.length > 0) throw new Unconvertible(`exactly one Pipe task must have the key ${key}`);
  return artifactName(task.get('name').text(), key);
}

export function kudoNames(operator: Field, template: string, parameters: Parameter[]): KudoNames {
  const byName = new Map(parameters.map((parameter) => [parameter.name, parameterExpression(parameter)]));
  return {
    parameter(name) {
      const expression = byName.get(kplanName(name));
      if (!expression) throw new Unconvertible(`params.yaml has no parameter ${name}`);
      return expression;
    },
    pipe: (key) => pipe(operator, key),
    position: (name) => position(positionsOf(operator, template), name),
  };
}

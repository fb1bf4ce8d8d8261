// This module shows named values, such as outputs.
import { Fragment, type VNode } from 'preact';
import type { OutputView } from '../../api/run-view.ts';

export function Values({ values }: { values: OutputView[] }): VNode | null {
  if (values.length === 0) return null;
  return (
    <dl class="values">
      {values.map(({ name, value }) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

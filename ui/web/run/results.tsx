// This module shows what a run has produced: its outputs, and the proof of a COMPLETE one.
import type { VNode } from 'preact';
import { counted } from '../../../engine/util/counted.ts';
import type { ProofView, RunView } from '../../api/run-view.ts';
import { HEALTH_LOOKS, jobLook } from '../parts/looks.ts';
import { Card } from '../parts/notice.tsx';
import { Mark } from '../parts/status.tsx';
import { When } from '../parts/time.tsx';
import { Values } from '../parts/values.tsx';
import { jobFacts } from './job.tsx';

export function Proof({
  proof: { jobs, healthy, checkedAt },
  home,
}: {
  proof: ProofView;
  home: string;
}): VNode {
  return (
    <Card
      title="Proof"
      aside={
        checkedAt && (
          <span class="muted">
            Checked <When time={checkedAt} />
          </span>
        )
      }
    >
      <div class="card-body proof">
        <h3>
          {jobs.length > 0 ? `${counted(jobs.length, 'Job')} succeeded` : 'No Job is part of the proof'}
        </h3>
        <ul>
          {jobs.map((job) => (
            <li key={job.uid}>
              <Mark look={jobLook(job)} />
              <div>
                {job.name}
                <p class="second">{jobFacts(job)}</p>
              </div>
            </li>
          ))}
        </ul>
      </div>
      <div class="card-body proof">
        <h3>
          {healthy.length > 0
            ? `${counted(healthy.length, 'object')} found healthy`
            : 'It left no object to check'}
        </h3>
        <ul>
          {healthy.map(({ kind, name, namespace = home }) => (
            <li key={`${kind}/${namespace}/${name}`}>
              <Mark look={HEALTH_LOOKS.healthy} />
              <div>
                <span class="muted">{kind}</span> {name}
                {namespace !== home && <span class="muted"> in namespace {namespace}</span>}
              </div>
            </li>
          ))}
        </ul>
      </div>
    </Card>
  );
}

export function Outputs({ outputs }: Pick<RunView, 'outputs'>): VNode | null {
  const values = outputs.flatMap(({ task, values: own }) =>
    own.map(({ name, value }) => ({ name: `${task}.${name}`, value })),
  );
  if (values.length === 0) return null;
  return (
    <Card title="Outputs">
      <div class="card-body">
        <Values values={values} />
      </div>
    </Card>
  );
}

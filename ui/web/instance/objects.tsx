// This module shows an Instance's objects down to the pods, with their health.
import type { VNode } from 'preact';
import type { ObjectView, Part } from '../../api/views.ts';
import { HEALTH_LOOKS } from '../parts/looks.ts';
import { Card, Loaded, Quiet } from '../parts/notice.tsx';
import { Status } from '../parts/status.tsx';

/** What is wrong comes first, then the workloads, and last the Jobs of earlier runs. */
function rank({ kind, health, pods }: ObjectView): number {
  if (kind === 'Job') return health === 'waiting' ? 1 : 4;
  return (health === 'healthy' ? 2 : 0) + (pods.length > 0 ? 0 : 1);
}

function ObjectItem({ object, home }: { object: ObjectView; home: string }): VNode {
  const { kind, name, namespace = home, health, reason, roles, facts, pods } = object;
  const details = [namespace === home ? '' : `in namespace ${namespace}`, reason, ...facts].filter(Boolean);
  const isHealthy = health === 'healthy';
  return (
    <li>
      <div class="object">
        <p>
          <span class="muted">{kind}</span> <b>{name}</b>{' '}
          {roles.map((role) => (
            <span key={role} class="tag tone-busy">
              {role}
            </span>
          ))}{' '}
          {isHealthy && <span class="second">{details.join(' · ')}</span>}
        </p>
        <Status look={HEALTH_LOOKS[health]} />
        {!isHealthy && <p class="message second">{details.join(' · ')}</p>}
      </div>
      {pods.length > 0 && !(kind === 'Job' && isHealthy) && (
        <ul class="pods">
          {pods.map((pod) => (
            <ObjectItem key={pod.key} object={pod} home={home} />
          ))}
        </ul>
      )}
    </li>
  );
}

/** `home` is the Instance's namespace. */
export function Objects({ part, home }: { part: Part<ObjectView[]>; home: string }): VNode {
  const all = part.state === 'ready' ? part.value : [];
  const healthy = all.filter(({ health }) => health === 'healthy').length;
  return (
    <Card
      title="Objects"
      aside={all.length > 0 && <span class="muted">{`${healthy} of ${all.length} healthy`}</span>}
    >
      <Loaded part={part}>
        {(objects) =>
          objects.length === 0 ? (
            <Quiet>This Instance has no objects.</Quiet>
          ) : (
            <ul class="objects">
              {objects
                .toSorted((a, b) => rank(a) - rank(b))
                .map((object) => (
                  <ObjectItem key={object.key} object={object} home={home} />
                ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

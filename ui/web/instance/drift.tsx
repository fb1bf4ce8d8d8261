// This module shows how the live objects differ from what kplan applied.
import type { VNode } from 'preact';
import type { InstanceId, InstanceView } from '../../api/views.ts';
import { ObjectDiffs } from '../parts/diff.tsx';
import { Card, Empty, Loaded } from '../parts/notice.tsx';

export function Drift({ id, view }: { id: InstanceId; view: InstanceView }): VNode {
  return (
    <Card title="Drift">
      <Loaded part={view.drift}>
        {({ objects }) =>
          objects.length === 0 ? (
            <Empty icon="check" title="Nothing has drifted">
              <p>The live objects are as kplan applied them.</p>
            </Empty>
          ) : (
            <div class="card-body stack tight">
              <p class="muted">
                This diff would put the objects back. Lines with <code>-</code> are live now, and lines with{' '}
                <code>+</code> are what kplan applied.
              </p>
              <ObjectDiffs objects={objects} home={id.namespace} />
            </div>
          )
        }
      </Loaded>
    </Card>
  );
}

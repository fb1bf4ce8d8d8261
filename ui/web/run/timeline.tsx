// This module draws where a run's time went.
import type { VNode } from 'preact';
import { formatDuration } from '../../../engine/util/duration.ts';
import type { RunView } from '../../api/run-view.ts';
import { Empty } from '../parts/notice.tsx';
import { Mark } from '../parts/status.tsx';
import { durationText } from '../parts/time-text.ts';
import { useNow } from '../state/clock.ts';
import { barsOf, placeOf, ticksOf } from './bars.ts';

function percent(part: number): string {
  return `${(part * 100).toFixed(2)}%`;
}

export function Timeline({ view }: { view: RunView }): VNode {
  const now = useNow();
  if (!view.startedAt) return <Empty icon="clock" title="The run has not begun" />;
  const start = Date.parse(view.startedAt);
  const end = view.finishedAt ? Date.parse(view.finishedAt) : now;
  const total = Math.max(end - start, 1);
  return (
    <section class="card timeline" aria-label="Timeline">
      <div class="axis" aria-hidden="true">
        {ticksOf(total).map((tick) => (
          <span key={tick} style={{ left: percent(tick / total) }}>
            {formatDuration(tick)}
          </span>
        ))}
      </div>
      <ol>
        {barsOf(view.nodes, view.jobs).map((bar) => {
          const [from, length] = placeOf(bar, start, end);
          return (
            <li key={bar.key} class={bar.depth === 0 ? 'is-top' : undefined}>
              <span class="bar-name" title={bar.name} style={{ '--depth': String(bar.depth) }}>
                <Mark look={bar.look} /> {bar.name}
              </span>
              <span class="track">
                {bar.startedAt && (
                  <span
                    class={`bar tone-${bar.look[2]}`}
                    style={{ left: percent(from), width: percent(length) }}
                  />
                )}
              </span>
              <span class="duration">{durationText(bar, end)}</span>
            </li>
          );
        })}
      </ol>
    </section>
  );
}

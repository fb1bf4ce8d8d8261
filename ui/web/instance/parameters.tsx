// This module shows an Instance's parameters. The browser never gets the value of a secret one.
import type { VNode } from 'preact';
import type { Field, InstanceView } from '../../api/views.ts';
import { Icon } from '../parts/icon.tsx';
import { Card, Loaded, Quiet } from '../parts/notice.tsx';
import { type Column, Table } from '../parts/table.tsx';

const SOURCES: Record<Field['source'], string> = {
  default: 'Default',
  given: 'Given',
  generated: 'Generated',
  reference: 'Reference',
  unset: 'Not set',
};

function Name({ name, description, immutable, trigger }: Field): VNode {
  return (
    <>
      <b class="mono">{name}</b> {immutable && <span class="tag">immutable</span>}
      {trigger && !immutable && <span class="tag">a change runs {trigger}</span>}
      <p class="message second">{description}</p>
    </>
  );
}

function Value({ secret, value, source }: Field): VNode | null {
  if (source === 'unset') return null;
  if (!secret) return <code class="value">{value === '' ? '""' : value}</code>;
  return (
    <span class="tag">
      <Icon name="lock" /> secret
    </span>
  );
}

function Source({ source, reference }: Field): VNode {
  return <span class={source === 'given' ? 'tag tone-busy' : 'muted'}>{reference ?? SOURCES[source]}</span>;
}

const COLUMNS: Column<Field>[] = [
  ['Name', Name],
  ['Value', Value],
  ['Source', Source],
];

function isSetByUser({ source }: Field): boolean {
  return source === 'given' || source === 'reference';
}

export function Parameters({ view }: { view: InstanceView }): VNode {
  return (
    <Card title="Parameters">
      <Loaded part={view.parameters}>
        {(fields) =>
          fields.length === 0 ? (
            <Quiet>This package has no parameters.</Quiet>
          ) : (
            <Table
              rows={fields.toSorted((a, b) => Number(isSetByUser(b)) - Number(isSetByUser(a)))}
              keyOf={({ name }) => name}
              columns={COLUMNS}
            />
          )
        }
      </Loaded>
    </Card>
  );
}

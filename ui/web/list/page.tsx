// This module is the page that lists the Instances.
import type { VNode } from 'preact';
import { commandText } from '../../../engine/api/explain/command.ts';
import type { Scope } from '../../api/streams.ts';
import { Command } from '../parts/command.tsx';
import { Link } from '../parts/link.tsx';
import { Empty, Notice } from '../parts/notice.tsx';
import { Heading, Page } from '../parts/page.tsx';
import { useAddress } from '../state/address.ts';
import { useSession } from '../state/session.ts';
import { useStream } from '../state/stream.ts';
import { Filters } from './filters.tsx';
import { ATTENTION, filterOf, inState, type List, matching, withEvent } from './rows.ts';
import { InstanceTable } from './table.tsx';

function scopeText({ all, namespaces }: Scope): string {
  if (all) return 'all namespaces';
  return namespaces.length === 1 ? `namespace ${namespaces.join()}` : `${namespaces.length} namespaces`;
}

function attentionText(count: number): string {
  if (count === 0) return 'None needs attention';
  return count === 1 ? '1 needs attention' : `${count.toLocaleString('en')} need attention`;
}

function Rows({ list: { rows } }: { list: List }): VNode {
  const filter = filterOf(useAddress().searchParams);
  const matches = matching(rows, filter);
  const shown = inState(matches, filter.state);
  return (
    <>
      <Filters rows={rows} matches={matches} filter={filter} />
      {shown.length > 0 ? (
        <InstanceTable rows={shown} />
      ) : (
        <Empty icon="search" title="No Instance matches">
          <Link to="/">Clear the search and the filters</Link>
        </Empty>
      )}
    </>
  );
}

function Instances({ list }: { list: List }): VNode {
  const { rows, scope } = list;
  const session = useSession();
  return (
    <div class="stack">
      <Heading title="Instances">
        <li>
          {rows.length.toLocaleString('en')} in {scopeText(scope)}
        </li>
        {rows.length > 0 && <li>{attentionText(inState(rows, ATTENTION).length)}</li>}
      </Heading>
      {scope.note && (
        <Notice tone="plain" icon="info" title="This list may be incomplete">
          <p class="message">{scope.note}</p>
        </Notice>
      )}
      {rows.length > 0 ? (
        <Rows list={list} />
      ) : (
        <Empty icon="box" title="No Instances yet">
          <p>Install a package, and it appears here.</p>
          {session && (
            <Command
              text={commandText({ program: 'kplan', words: ['install', 'zookeeper'] }, session.clusterFlags)}
            />
          )}
        </Empty>
      )}
    </div>
  );
}

export function ListPage(): VNode {
  // A user who may not list namespaces can name one in the address.
  const namespace = useAddress().searchParams.get('namespace');
  const { data: list, connection } = useStream(
    { topic: 'instances', ...(namespace && { namespace }) },
    withEvent,
  );
  // Only a live stream can say that there are no Instances.
  const hasContent = list && (list.rows.length > 0 || connection.state === 'live');
  return (
    <Page title="Instances" connection={connection}>
      {hasContent && <Instances list={list} />}
    </Page>
  );
}

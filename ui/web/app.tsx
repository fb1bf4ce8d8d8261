// This module shows the page that the address names.
import type { VNode } from 'preact';
import { InstancePage } from './instance/page.tsx';
import { ListPage } from './list/page.tsx';
import { Link } from './parts/link.tsx';
import { Empty } from './parts/notice.tsx';
import { Page } from './parts/page.tsx';
import { Toast } from './parts/toast.tsx';
import { RunPage } from './run/page.tsx';
import { useAddress } from './state/address.ts';
import { instancePath, type Route, routeOf, runPath } from './state/routes.ts';

function pageFor(route: Route): VNode {
  switch (route.page) {
    case 'list':
      return <ListPage />;
    // With a key of its own, a page never shows the data of the one before it.
    case 'instance':
      return <InstancePage key={instancePath(route.id)} id={route.id} tab={route.tab} />;
    case 'run':
      return <RunPage key={runPath(route.id)} id={route.id} tab={route.tab} />;
    case 'unknown':
      return (
        <Page title="Not found">
          <Empty isPage icon="search" title="There is no page at this address">
            <Link to="/">See all Instances</Link>
          </Empty>
        </Page>
      );
  }
}

export function App(): VNode {
  return (
    <>
      {pageFor(routeOf(useAddress().pathname))}
      <Toast />
    </>
  );
}

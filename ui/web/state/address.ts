// This module follows and changes the browser's address, which holds all that a reload or Back must bring back.
import { useLayoutEffect } from 'preact/hooks';
import { type Query, withQuery } from './routes.ts';
import { createStore } from './store.ts';

/** What kplan keeps with an entry of the browser's history. */
interface Entry {
  scroll?: number;
  /** The entry before this one is the same page without its dialog. */
  isDialog?: boolean;
}

const changes = createStore({});
/** Going back takes a moment, in which a second click must not go back once more. */
let isGoingBack = false;

function entry(): Entry {
  return (history.state as Entry | null) ?? {};
}

function rememberScroll(): void {
  history.replaceState({ ...entry(), scroll: scrollY }, '');
}

// The browser would restore the position before the data has come, when the page is still too short.
history.scrollRestoration = 'manual';
addEventListener('popstate', () => {
  isGoingBack = false;
  changes.set({});
});
addEventListener('beforeunload', rememberScroll);

export function useAddress(): URL {
  changes.use();
  return new URL(location.href);
}

export function navigate(to: string, { replace = false, isDialog = false } = {}): void {
  if (replace) history.replaceState({ isDialog }, '', to);
  else if (to !== location.pathname + location.search) {
    rememberScroll();
    history.pushState({ isDialog }, '', to);
  }
  changes.set({});
}

/** Changes the query, and adds no entry to the history. */
export function setQuery(query: Query): void {
  navigate(withQuery(location, query), { replace: true, isDialog: entry().isDialog });
}

export function openDialog(query: Query): void {
  navigate(withQuery(location, query), { isDialog: true });
}

export function closeDialog(): void {
  if (!entry().isDialog) return setQuery({ action: undefined, plan: undefined });
  if (!isGoingBack) history.back();
  isGoingBack = true;
}

/** Goes to where the user left this page, or else to its top, once the page has its content. */
export function useScrollPosition(hasContent: boolean): void {
  useLayoutEffect(() => {
    if (hasContent) scrollTo(0, entry().scroll ?? 0);
  }, [hasContent]);
}

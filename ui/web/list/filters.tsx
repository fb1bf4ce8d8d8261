// This module has the search and the filters of the list. Their values live in the address.
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import { INSTANCE_STATES, type InstanceRow } from '../../api/views.ts';
import { Icon } from '../parts/icon.tsx';
import { Link } from '../parts/link.tsx';
import { INSTANCE_LOOKS } from '../parts/looks.ts';
import { Status } from '../parts/status.tsx';
import { navigate, setQuery } from '../state/address.ts';
import { withQuery } from '../state/routes.ts';
import { ATTENTION, choicesOf, type Filter, inState } from './rows.ts';

function Search({ text }: { text: string }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.target === input.current || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);
  return (
    <div class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Search by name, version or cause"
        value={text}
        onInput={({ currentTarget }) => setQuery({ q: currentTarget.value })}
      />
      <kbd aria-hidden="true">/</kbd>
    </div>
  );
}

function Choice(props: {
  field: 'namespace' | 'operator';
  label: string;
  rows: InstanceRow[];
  chosen: string;
}): VNode {
  const { field, label, rows, chosen } = props;
  const options = useMemo(
    () => choicesOf(rows, field, chosen).map((choice) => <option key={choice}>{choice}</option>),
    [rows, field, chosen],
  );
  return (
    <select
      aria-label={label}
      value={chosen}
      onChange={({ currentTarget }) => navigate(withQuery(location, { [field]: currentTarget.value }))}
    >
      <option value="">All {field}s</option>
      {options}
    </select>
  );
}

function States({ matches, chosen }: { matches: InstanceRow[]; chosen: string }): VNode {
  const choices: [state: string, label: VNode | string][] = [
    ['', 'All'],
    [ATTENTION, 'Needs attention'],
    ...INSTANCE_STATES.map((state): [string, VNode] => [state, <Status look={INSTANCE_LOOKS[state]} />]),
  ];
  return (
    <nav class="chips" aria-label="State">
      {choices.map(([state, label]) => {
        const count = inState(matches, state).length;
        if (count === 0 && state && state !== chosen) return null;
        return (
          <Link key={state} to={withQuery(location, { state })} isCurrent={state === chosen}>
            {label} <span class="count">{count.toLocaleString('en')}</span>
          </Link>
        );
      })}
    </nav>
  );
}

/** `matches` are the rows that pass every filter but the state. */
export function Filters({
  rows,
  matches,
  filter,
}: {
  rows: InstanceRow[];
  matches: InstanceRow[];
  filter: Filter;
}): VNode {
  return (
    <>
      <div class="filters" role="search">
        <Search text={filter.q} />
        <Choice field="namespace" label="Namespace" rows={rows} chosen={filter.namespace} />
        <Choice field="operator" label="Operator" rows={rows} chosen={filter.operator} />
      </div>
      <States matches={matches} chosen={filter.state} />
    </>
  );
}

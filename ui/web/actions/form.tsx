// This module lists the fields of a form, with a search if there are many.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Field } from '../../api/views.ts';
import { Quiet } from '../parts/notice.tsx';
import { type Edits, isChanged } from './edits.ts';
import { FormField } from './field.tsx';

const MOST_WITHOUT_SEARCH = 6;

interface Props {
  fields: Field[];
  edits: Edits;
  errors?: Record<string, string>;
  onEdits: (edits: Edits) => void;
}

export function Fields({ fields, edits, errors = {}, onEdits }: Props): VNode {
  const [search, setSearch] = useState('');
  const errorOf = ({ name }: Field): string | undefined =>
    Object.hasOwn(errors, name) ? errors[name] : undefined;
  const matches = ({ name, displayName = '', description = '' }: Field): boolean =>
    `${name} ${displayName} ${description}`.toLowerCase().includes(search.trim().toLowerCase());
  // What will be sent always stays in sight.
  const shown = fields.filter((field) => matches(field) || isChanged(field, edits) || errorOf(field));
  const edit = (name: string, text: string | null | undefined): void => {
    const next = new Map(edits);
    if (text === undefined) next.delete(name);
    else next.set(name, text);
    onEdits(next);
  };
  return (
    <>
      {fields.length > MOST_WITHOUT_SEARCH && (
        <input
          type="search"
          aria-label="Find a parameter"
          placeholder={`Find among ${fields.length} parameters`}
          value={search}
          onInput={({ currentTarget }) => setSearch(currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
      )}
      {shown.map((field) => (
        <FormField
          key={field.name}
          field={field}
          edits={edits}
          error={errorOf(field)}
          onEdit={(text) => edit(field.name, text)}
        />
      ))}
      {shown.length === 0 && fields.length > 0 && <Quiet>No parameter matches.</Quiet>}
    </>
  );
}

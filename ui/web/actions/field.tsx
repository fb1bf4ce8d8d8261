// This module makes one field of a form from the declaration of a parameter.
import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import type { Field } from '../../api/views.ts';
import { Icon } from '../parts/icon.tsx';
import { choicesFor, type Edits, isChanged, textOf } from './edits.ts';

interface Props {
  field: Field;
  edits: Edits;
  error?: string;
  /** Null asks for the default, and undefined takes the edit back. */
  onEdit: (text: string | null | undefined) => void;
}

const FORMS: Partial<Record<Field['type'], string>> = {
  array: 'a list in YAML or JSON',
  map: 'a map in YAML or JSON',
  quantity: 'a quantity, such as 2Gi',
  duration: 'a duration, such as 90s',
};

function hintOf(field: Field): string {
  const { type, rules, immutable, reference, default: fallback } = field;
  if (immutable) return 'It cannot change after the install.';
  const form = choicesFor(field) || type === 'string' ? '' : (FORMS[type] ?? type);
  const hasOwnValue = field.value !== undefined && fallback && fallback !== field.value;
  return [form, ...rules, reference && `now from ${reference}`, hasOwnValue && `default: ${fallback}`]
    .filter(Boolean)
    .join(' · ');
}

function placeholderOf({ secret, source, name }: Field, edits: Edits): string | undefined {
  if (edits.get(name) === null) return 'The default';
  return secret && source !== 'unset' ? 'Leave it empty to keep the secret' : undefined;
}

function Control({ field, edits, error, onEdit, id }: Props & { id: string }): VNode {
  const text = textOf(field, edits);
  const choices = choicesFor(field);
  const common = {
    id,
    value: text,
    disabled: field.immutable,
    'aria-invalid': error !== undefined,
    'aria-describedby': `${id}-about`,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onEdit(currentTarget.value),
  };
  if (choices)
    return (
      <select {...common}>
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {choice || '(not set)'}
          </option>
        ))}
      </select>
    );
  const isLong = field.type === 'array' || field.type === 'map' || text.includes('\n');
  const submitOnEnter = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || isLong) return;
    event.preventDefault();
    (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
  };
  // An input would silently drop the line ends of a pasted certificate or file.
  return (
    <textarea
      {...common}
      class={field.secret ? 'secret' : undefined}
      rows={isLong ? Math.min(text.split('\n').length + 1, 10) : 1}
      placeholder={placeholderOf(field, edits)}
      spellcheck={false}
      autocomplete="off"
      autocapitalize="off"
      onKeyDown={submitOnEnter}
    />
  );
}

/** It is one button in both roles, so that it keeps the focus when it is pressed. */
function ResetButton({ field, edits, onEdit }: Props): VNode | null {
  const { name, source, immutable } = field;
  const changed = isChanged(field, edits);
  if (!changed && (immutable || (source !== 'given' && source !== 'reference'))) return null;
  const label = changed ? 'Undo' : 'Reset';
  return (
    <button
      type="button"
      class="text-button"
      aria-label={`${label} ${name}`}
      onClick={() => onEdit(changed ? undefined : null)}
    >
      {changed ? 'Undo' : 'Reset to default'}
    </button>
  );
}

export function FormField(props: Props): VNode {
  const { field, edits, error } = props;
  const id = useId();
  return (
    <div class="field">
      <div class="field-title">
        <label for={id}>
          {field.displayName} <span class="mono">{field.name}</span>
        </label>
        {field.required && field.source === 'unset' && <span class="tag">required</span>}
        {field.secret && (
          <span class="tag">
            <Icon name="lock" /> secret
          </span>
        )}
        {isChanged(field, edits) && <span class="tag tone-busy">changed</span>}
        <ResetButton {...props} />
      </div>
      <Control {...props} id={id} />
      <div id={`${id}-about`}>
        {error && (
          <p class="message field-error">
            <Icon name="cross" /> {error}
          </p>
        )}
        <p class="message second">{field.description}</p>
        <p class="second">{hintOf(field)}</p>
      </div>
    </div>
  );
}

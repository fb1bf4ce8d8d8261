// Reads the plain fields of a status: phases, flags and error messages.
import { isJsonObject, type Json } from '../../util/json.ts';
import { pathTo, type StatusPart } from '../status/status-parts.ts';
import type { Sign } from './sign.ts';
import { type Meaning, meaningOf, wordsOf } from './words.ts';

const PHASE = /^(?:phase|state|status|health|result)$/i;
const PHASE_OF_A_COMPONENT = /^(?!last|previous|desired|target).*[a-z](?:Phase|State|Status|Health)$/;
const FLAG = /^(?:is)?(?:ready|readyToUse|available|healthy|applied|synced|success|succeeded|reconciled)$/i;
const ERROR = /^(?:errors?|error(?:Message|Reason)|failure(?:Message|Reason)|validationErrors)$/i;
/** For these, `Running` means that they are not done. */
const RUNS_TO_AN_END =
  /(?<!Scheduled|Cron|Scaled)(?:Run|Job|Backup|Restore|Snapshot|Workflow|Experiment|Migration|Task|Build|Request)$/;
const LONGEST_MESSAGE = 300;

export function fieldSigns({ path, fields }: StatusPart, kind: string): Sign[] {
  const own = path === '';
  const read = (key: string, value: Json): Sign['says'] | undefined => {
    if (ERROR.test(key)) return errorSign(value, path);
    if (typeof value !== 'string' || value === '') return flagSign(key, value, own);
    if (own && PHASE.test(key)) return phaseSign(value, kind);
    return PHASE.test(key) || PHASE_OF_A_COMPONENT.test(key)
      ? componentSign(value, kind)
      : flagSign(key, value, own);
  };
  return Object.entries(fields).flatMap(([key, value]) => {
    const says = read(key, value);
    if (!says) return [];
    const message = isJsonObject(value) ? (value.message ?? value) : value;
    const shown = (typeof message === 'string' ? message : JSON.stringify(message)).slice(0, LONGEST_MESSAGE);
    return { says: says === 'good' && !own ? 'hint' : says, text: `${pathTo(path, key)} is ${shown}` };
  });
}

/** Judges the phase of the object itself. */
function phaseSign(phase: string, kind: string): Sign['says'] {
  if (/^failed$/i.test(phase)) return 'fatal';
  const meaning = phaseMeaning(phase);
  if (meaning === 'running') return RUNS_TO_AN_END.test(kind) ? 'bad' : 'good';
  if (meaning === 'good') return 'good';
  return meaning === 'bad' || meaning === 'busy' || meaning === 'idle' ? 'bad' : 'unclear';
}

/** Judges the phase of a component, which may be switched off without harm. */
function componentSign(phase: string, kind: string): Sign['says'] | undefined {
  const meaning = meaningOf(phase);
  if (meaning === 'bad' || meaning === 'busy') return 'bad';
  return meaning === 'good' || (meaning === 'running' && !RUNS_TO_AN_END.test(kind)) ? 'hint' : undefined;
}

function phaseMeaning(phase: string): Meaning | undefined {
  const meaning = meaningOf(phase);
  if (meaning === 'bad') return meaning;
  // As the phase of a whole object, these words are final states and not intermediate ones.
  if (/^(?:created|valid|installed|configured|enabled|registered|true)$/i.test(phase)) return 'running';
  if (/^(?:new|false|warning)$/i.test(phase)) return 'bad';
  const atWork = wordsOf(phase).some((word) => /...ing$/.test(word) && !meaningOf(word));
  return atWork ? 'busy' : meaning;
}

function flagSign(key: string, value: Json, own: boolean): Sign['says'] | undefined {
  const text = typeof value === 'boolean' || typeof value === 'string' ? String(value).toLowerCase() : '';
  if (text !== 'true' && text !== 'false') return undefined;
  if (FLAG.test(key)) return text === 'true' ? 'good' : 'bad';
  if (!own) return undefined;
  if (key.endsWith('Ready')) return text === 'false' ? 'bad' : undefined;
  const meaning = meaningOf(key);
  return text === 'true' && (meaning === 'bad' || meaning === 'busy') ? 'bad' : undefined;
}

/** Deep in a status, a message is often left over from something that has since succeeded. */
function errorSign(value: Json, path: string): Sign['says'] | undefined {
  const filled = typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value);
  return filled && !/[.[]/.test(path) ? 'bad' : undefined;
}

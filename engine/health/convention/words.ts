// Classifies the words in a condition's type, a reason or a phase by what they say about health.

/**
 * - `bad`: something is wrong.
 * - `busy`: the controller is still at work.
 * - `idle`: it is switched off, or its state is not known.
 * - `good`: it works, or is done.
 * - `running`: good for a service, but busy for something that runs to an end.
 * - `step`: it is a necessary step, but no proof by itself.
 * - `denial`: it says that something bad has not happened, which is no proof either.
 */
export type Meaning = 'bad' | 'busy' | 'idle' | 'good' | 'running' | 'step' | 'denial';

// The first meaning in this list that any word has applies to the whole text: `ReconcileFailed` is bad, and
// `PendingReady` is busy.
const VOCABULARY: [Meaning, string][] = [
  [
    'bad',
    `fail failed failing failure failures error errors errored err fatal faulted degraded stalled stuck broken
     invalid misconfigured missing denied rejected refused forbidden conflict conflicted mismatch pressure exceeded
     expired lost aborted timeout timedout blocked crash crashed crashloop backoff unreachable unrecoverable offline
     insufficient partial partially incomplete inconclusive canceled cancelled disconnected unschedulable
     outofsync outdated drifted critical red yellow cannot unable fallback terminal dead`,
  ],
  [
    'busy',
    `pending inprogress progressing reconciling waiting awaiting queued creating provisioning initializing
     initialising installing deploying starting restarting updating upgrading resizing migrating restoring
     recovering bootstrapping processing preparing applying configuring issuing syncing rolling rollingupdate
     scalingup scalingdown deleting terminating stopping draining`,
  ],
  ['idle', 'paused suspended stopped hibernated inactive disabled deleted terminated unknown down'],
  [
    'good',
    `ready available healthy succeeded success successful successfully complete completed established programmed
     accepted admitted reconciled deployed synced synchronized insync applied uptodate provisioned bound
     operational green ok online exists done finished connected issued stable`,
  ],
  ['running', 'running active serving started up'],
  [
    'step',
    `initialized initialised scheduled created valid validated verified configured installed resolved approved
     generated registered attached reachable found updated enabled`,
  ],
];

const MEANINGS = new Map(
  VOCABULARY.flatMap(([meaning, words]) => words.split(/\s+/).map((word) => [word, meaning] as const)),
);
const NEGATIONS = new Set(['no', 'not', 'non', 'never']);
const LONGEST_TEXT = 200;

/** `NotReady`, `not_ready` and `NOT READY` all give `not` and `ready`. */
export function wordsOf(text: string): string[] {
  const spaced = text
    .slice(0, LONGEST_TEXT)
    .replaceAll(/([a-z\d])(?=[A-Z])|([A-Z])(?=[A-Z][a-z])/g, '$1$2 ')
    .toLowerCase();
  const joined = spaced.replaceAll(
    /(?<![a-z])(?:up.to.date|out.of.sync|in.sync|in.progress|timed.out|back.off|scaling.(?:up|down))(?![a-z])/g,
    (phrase) => phrase.replaceAll(/[^a-z]/g, ''),
  );
  return joined.match(/[a-z]+/g) ?? [];
}

function meaningOfWord(word: string): Meaning | undefined {
  const known = MEANINGS.get(word);
  if (known) return known;
  const opposite = MEANINGS.get(word.replace(/^(?:un|not)/, ''));
  return opposite && isFavourable(opposite) ? 'bad' : undefined;
}

export function isFavourable(meaning: Meaning | undefined): boolean {
  return meaning === 'good' || meaning === 'running' || meaning === 'step';
}

export function meaningOf(text: string): Meaning | undefined {
  const words = wordsOf(text);
  const negation = words.findIndex((word) => NEGATIONS.has(word));
  const found = words.map((word, index): Meaning | undefined => {
    const meaning = meaningOfWord(word);
    if (!meaning || negation < 0 || index < negation) return meaning;
    return isFavourable(meaning) ? 'bad' : 'denial';
  });
  const order = [...VOCABULARY.map(([meaning]) => meaning), 'denial' as const];
  // `NoFallbackFound` denies the fallback, and does not say that something is missing.
  const denies = negation >= 0 && found[negation + 1] === 'denial';
  return denies && !found.slice(0, negation).includes('bad')
    ? 'denial'
    : order.find((meaning) => found.includes(meaning));
}

// This module renders a template several times, so that every branch is checked.
import type { Probe } from '../../template/handlebars/expand.ts';
import type { BlockNode, TemplateNode } from '../../template/handlebars/tree.ts';
import { SourceError } from '../../template/source.ts';

/** This is the result of one rendering. */
export interface Outcome<T> {
  /** Whether the values alone chose every branch. */
  natural: boolean;
  /** Expressions that failed, for which placeholders stood in. */
  failures: SourceError[];
  result?: T;
  error?: SourceError;
}

const MOST_PASSES = 24;

/** Renders once as the values say, and with `everyBranch` again until each branch has been taken. */
export function explore<T>(render: (probe: Probe) => T, everyBranch: boolean): Outcome<T>[] {
  const taken = new Set<TemplateNode[]>();
  const isNew = (branch: TemplateNode[]): boolean =>
    !taken.has(branch) ||
    branch.some((node) => 'body' in node && (isNew(node.body) || isNew(node.otherwise)));
  const met = new Set<BlockNode>();

  function pass(steer: boolean): Outcome<T> {
    const outcome: Outcome<T> = { natural: !steer, failures: [] };
    const probe: Probe = {
      enter(block, natural) {
        const [usual, other] = natural ? [block.body, block.otherwise] : [block.otherwise, block.body];
        const switches = steer && isNew(other) && !isNew(usual);
        met.add(block);
        taken.add(switches ? other : usual);
        // An empty else branch counts as taken, because rendering it would check nothing and would skip the body.
        if (block.otherwise.length === 0) taken.add(block.otherwise);
        return natural !== switches;
      },
      failed: (error) => outcome.failures.push(error),
    };
    try {
      outcome.result = render(probe);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      outcome.error = error;
    }
    return outcome;
  }

  const outcomes = [pass(false)];
  let before = -1;
  while (everyBranch && taken.size > before && outcomes.length < MOST_PASSES) {
    if (![...met].some(({ body, otherwise }) => !taken.has(body) || !taken.has(otherwise))) break;
    before = taken.size;
    outcomes.push(pass(true));
  }
  return outcomes;
}

// A user with a fixed script, so that every soak has calls, undo, firings and a preemption, whatever its timing.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dice } from '../dice.ts';
import { type Plan, type Plans, simpleStep, stateStep, type Step } from '../plans.ts';
import { type Setting, User } from './user.ts';

/** No step may time out, because the script would then wait in vain. */
const planOf = (...steps: Step[]): Plan => ({
  phases: [{ name: 'main', steps: steps.map((step) => ({ ...step, timeout: '1h' })) }],
});
const callOf = (tag: string, undo?: Step[]): Step => ({
  name: tag,
  tasks: [],
  call: { plan: 'inner', tag },
  undo,
});

/** While A is odd, `update` waits at a gate and then fails. */
const plans: Plans = {
  ...Object.fromEntries(
    ['deploy', 'tune', 'backup', 'routine'].map((name) => [name, planOf(stateStep(name))]),
  ),
  urgent: planOf(simpleStep('urgent-gate', 'hold'), stateStep('urgent')),
  update: {
    ...planOf(
      { ...stateStep('update'), undo: [simpleStep('update-undo', 'job')] },
      callOf('c1', [simpleStep('c1-undo', 'remember')]),
      { ...callOf('c2'), parity: 1 },
      simpleStep('update-gate', 'hold', { parity: 1 }),
      simpleStep('update-late', 'remember'),
      simpleStep('update-doom', 'false-assert', { parity: 1, undo: [simpleStep('doom-undo', 'mark')] }),
    ),
    finally: [simpleStep('update-last', 'mark')],
  },
  inner: {
    ...planOf(
      simpleStep('inner-job', 'job', { undo: [simpleStep('inner-undo', 'mark')] }),
      simpleStep('inner-note', 'remember'),
    ),
    finally: [simpleStep('inner-last', 'mark', { timeout: '1h' })],
    called: true,
  },
};

export class Drill extends User {
  constructor(name: string, dice: Dice, setting: Setting) {
    super(name, dice, setting, plans);
  }

  protected override async meddle() {
    await this.checkpoint();
    await this.act('A');
    await this.until(async ({ instance }) => instance.status.state?.log.match(/inner-note/g).length === 2);
    const update = await this.openRun('update', true);
    // These two wait behind the rollout, and the fault heals meanwhile.
    await this.act('backup');
    await this.faults.raise('routine');
    await this.openRun('routine', false);
    await this.faults.heal('routine');
    await this.faults.raise('urgent');
    const urgent = await this.openRun('urgent', true);
    await this.putForeign(`${update}-gate`);
    // If the rollout were not paused, it would go on now.
    await sleep(1000);
    await this.putForeign(`${urgent}-gate`);
    await this.checkpoint();
    await this.faults.heal('urgent');
    await this.act('A');
    await this.faults.raise('routine');
    await this.checkpoint();
    await this.act('restore');
  }

  /** Waits for an unfinished run of the plan, and returns its name. */
  private async openRun(plan: string, begun: boolean) {
    let name: string | undefined;
    await this.until(async ({ open }) => {
      name = open.find(({ spec, status }) => spec.plan === plan && (!begun || status?.inputs))?.metadata.name;
      return name !== undefined;
    }, true);
    return name;
  }
}

// Limits the work and the output of rendering one template.
import { Limits } from '../api/limits.ts';
import { SourceError, type Place } from './source.ts';

/** A template took too many steps, nested too deeply, or produced too much text. */
export class OverBudgetError extends SourceError {}

const BYTES_PER_STEP = 64;

/** Stops a runaway template by counting, so that the outcome does not depend on the machine. */
export class Budget {
  #steps = 0;
  #bytes = 0;

  /** Counts one step, plus more in proportion to the bytes that it handled. */
  step(place: Place, bytes = 0): void {
    this.#steps += 1 + bytes / BYTES_PER_STEP;
    if (this.#steps <= Limits.renderSteps) return;
    throw new OverBudgetError(
      place,
      `rendering takes more than ${Limits.renderSteps} steps: check the loops`,
    );
  }

  write(place: Place, bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= Limits.renderedBytes) return;
    throw new OverBudgetError(
      place,
      `renders more than ${Limits.renderedBytes / 2 ** 20} MiB: check the loops`,
    );
  }
}

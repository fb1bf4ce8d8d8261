// Shows a fleet while it runs: a live summary on a terminal, and a line for each result anywhere else.
import type { FleetItem } from '../../../engine/index.ts';
import { counted } from '../../../engine/util/counted.ts';
import { isTerminal, type Line, paint, printLines, styled, usesColour, widthOf } from '../line.ts';
import { shortened } from '../table.ts';
import { lastWaveOf, placeOf, resultLine, tallyOf } from './report.ts';

/** Receives each change of an item until it is closed. */
export interface FleetProgress {
  update(item: FleetItem): void;
  /** Prints a line that stays, such as the name of a deleted object. */
  note(this: void, text: string): void;
  print(line: Line): void;
  close(): void;
}

const BAR = 24;
const MOST_RUNNING_SHOWN = 8;
const REDRAW_EVERY = 200;
const REMIND_EVERY = 30_000;

function runningLines(items: FleetItem[], width: number): Line[] {
  const running = items.filter(({ state }) => state === 'running');
  const lines = running
    .slice(0, MOST_RUNNING_SHOWN)
    .map((item) => [
      shortened(`  ${placeOf(item)}: ${item.step}${item.message ? `: ${item.message}` : ''}`, width),
    ]);
  const more = running.length - lines.length;
  return more > 0 ? [...lines, [`  and ${more} more`]] : lines;
}

function barLine(items: FleetItem[]): Line {
  const inWaves = items.filter(({ wave }) => wave);
  const ended = inWaves.filter(({ state }) => state !== 'running' && state !== 'notBegun').length;
  const filled = Math.floor((ended * BAR) / inWaves.length);
  return [styled('cyan', '█'.repeat(filled)), styled('dim', '░'.repeat(BAR - filled)), ` ${tallyOf(items)}`];
}

export async function openFleetProgress(
  stream: NodeJS.WriteStream,
  first: readonly FleetItem[],
): Promise<FleetProgress> {
  const latest = new Map(first.map((item) => [placeOf(item), item]));
  // A hidden cursor would stay hidden after SIGKILL.
  const screen = isTerminal(stream)
    ? (await import('log-update')).createLogUpdate(stream, { showCursor: true })
    : undefined;
  const print = (line: Line): void => {
    screen?.clear();
    printLines([line], stream);
  };
  const draw = (): void => {
    const items = [...latest.values()];
    const running = runningLines(items, widthOf(stream));
    if (screen)
      screen([...running, barLine(items)].map((line) => paint(line, usesColour(stream))).join('\n'));
    else printLines([[`So far: ${tallyOf(items)}.`], ...running], stream);
  };
  const timer = setInterval(draw, screen ? REDRAW_EVERY : REMIND_EVERY).unref();
  let currentWave = 0;
  return {
    update(item) {
      const { wave = 0, state } = item;
      latest.set(placeOf(item), item);
      if (wave > currentWave) {
        currentWave = wave;
        const size = first.filter((each) => each.wave === wave && !each.passedEarlier).length;
        print([styled('bold', `Wave ${wave} of ${lastWaveOf(first)}: ${counted(size, 'Instance')}`)]);
      }
      if (state !== 'running' && (state !== 'passed' || !screen)) print(resultLine(item));
    },
    print,
    note: (text) => print([`  ${text}`]),
    close() {
      clearInterval(timer);
      screen?.clear();
    },
  };
}

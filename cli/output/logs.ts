// This module draws the output of `kplan plan logs`.
import type { LogEvent } from '../../engine/index.ts';
import { type Line, styled } from './line.ts';
import { describeJob, describeOutputs } from './run/step-details.ts';

function heading(text: string): Line {
  return [styled('bold', `── ${text}`)];
}

export function logLines(event: LogEvent): Line[] {
  switch (event.type) {
    case 'source': {
      const { step, name, attempt } = event.job;
      return [heading(`${step}: Job ${name}${attempt > 1 ? `, attempt ${attempt}` : ''}, ${event.source}`)];
    }
    case 'line':
      return [[event.text]];
    case 'result': {
      const { job } = event;
      const facts = [describeJob(job), ...describeOutputs(job.outputs).map((output) => `output ${output}`)];
      return facts.map((fact) => [styled('dim', '── '), fact]);
    }
    case 'task': {
      const { name, state, message, log = [], outputs } = event.task;
      return [
        heading(`${event.step}: task ${name} ${state}${message ? `: ${message}` : ''}`),
        ...log.map((text) => [text]),
        ...describeOutputs(outputs).map((output) => [styled('dim', '── '), `output ${output}`]),
      ];
    }
  }
}

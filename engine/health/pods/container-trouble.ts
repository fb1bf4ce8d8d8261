// This module says why one container is not ready.
import type { ContainerStatus, KubeEvent, Termination } from '../built-in-kinds.ts';
import { latestMessage, steadyText, timeOf } from './events.ts';
import { missingObjectIn, type Trouble } from '../trouble.ts';

// The container is starting, or it has run and crashed.
const NO_START_TROUBLE = new Set([
  'ContainerCreating',
  'PodInitializing',
  'CrashLoopBackOff',
  'RunContainerError',
]);
const PULLING = new Set(['ErrImagePull', 'ImagePullBackOff']);
const IMAGE_FAULTS = new Set(['InvalidImageName', 'ErrImageNeverPull']);
// A runtime's own words hold addresses and tokens that change with each try.
const PULL_CAUSES: [RegExp, string][] = [
  [/toomanyrequests|too many requests/i, 'the registry limits the rate of pulls'],
  [
    /unauthorized|forbidden|denied|authorization failed|no basic auth/i,
    'access is denied, or it does not exist',
  ],
  [/no match for platform|no matching manifest/i, "it is not built for the node's platform"],
  [/not found|manifest unknown/i, 'it does not exist'],
  [/x509|certificate/i, "the registry's certificate is not trusted"],
  [/dial tcp|no such host|i\/o timeout|unreachable|connection re/i, 'the registry cannot be reached'],
  [/no space left/i, "the node's disk is full"],
];
/** How much longer than last time a container must stay up before its crashes count as over. */
const RECOVERY_MS = 10_000;

/** Such as `exited with 137 (OOMKilled)`. */
export function describeExit({ exitCode, reason, message }: Termination): string {
  if (reason === 'StartError' || reason === 'ContainerCannotRun') {
    return `cannot start (exit code ${exitCode}): ${steadyText(message ?? reason)}`;
  }
  const plain = !reason || reason === 'Error' || reason === 'Completed';
  return `exited with ${exitCode}${plain ? '' : ` (${reason})`}`;
}

/** What keeps a container from being ready, given its Events; undefined while it is merely starting. */
export function containerTrouble(container: ContainerStatus, events: KubeEvent[]): Trouble | undefined {
  if (container.ready) return undefined;
  return (
    startTrouble(container, events) ?? crashTrouble(container, events) ?? probeTrouble(container, events)
  );
}

/** Why the kubelet cannot get as far as running the container. */
export function startTrouble({ state, image }: ContainerStatus, events: KubeEvent[]): Trouble | undefined {
  const { reason, message = '' } = state?.waiting ?? {};
  if (!reason || NO_START_TROUBLE.has(reason)) return undefined;
  if (!PULLING.has(reason)) {
    return {
      reason: `cannot start (${reason})${message && `: ${steadyText(message)}`}`,
      problem: missingObjectIn(message) ?? { type: IMAGE_FAULTS.has(reason) ? 'ImagePull' : 'CannotStart' },
    };
  }
  const pulls = events.filter((event) => event.message?.startsWith('Failed to pull image'));
  // The image's name must not be taken for the cause.
  const words = `${message} ${latestMessage(pulls) ?? ''}`.replaceAll(/"[^"]*"/g, '');
  const cause = PULL_CAUSES.find(([pattern]) => pattern.test(words))?.[1];
  return {
    reason: `cannot pull image ${image ?? ''} (ImagePullBackOff)${cause ? `: ${cause}` : ''}`,
    problem: { type: 'ImagePull' },
  };
}

// A crash loop cycles through terminated, waiting and running. All three states must give the same text.
function crashTrouble(container: ContainerStatus, events: KubeEvent[]): Trouble | undefined {
  const exit = container.state?.terminated ?? container.lastState?.terminated;
  if (!exit || hasRecovered(container, exit, events)) return undefined;
  const failedProbe = ['Liveness', 'Startup'].find((probe) =>
    probeFailures(events, probe).some((event) => timeOf(event) >= Date.parse(exit.startedAt ?? '')),
  );
  return crashLoopOf(exit, failedProbe);
}

export function crashLoopOf(exit: Termination, failedProbe?: string): Trouble {
  const why = failedProbe ? `, failing its ${failedProbe.toLowerCase()} probe` : '';
  return {
    reason: `crash-loops (CrashLoopBackOff): ${describeExit(exit)}${why}`,
    problem: { type: 'CrashLoop' },
  };
}

function hasRecovered({ state }: ContainerStatus, exit: Termination, events: KubeEvent[]): boolean {
  if (!state?.running) return false;
  const lastLife = Date.parse(exit.finishedAt ?? '') - Date.parse(exit.startedAt ?? '');
  const proof = Date.parse(state.running.startedAt ?? '') + Math.min(lastLife, 600_000) + RECOVERY_MS;
  return probeFailures(events, 'Readiness').some((event) => timeOf(event) > proof);
}

function probeTrouble({ state }: ContainerStatus, events: KubeEvent[]): Trouble | undefined {
  if (!state?.running) return undefined;
  for (const probe of ['Readiness', 'Startup']) {
    const message = latestMessage(probeFailures(events, probe));
    if (message === undefined) continue;
    const detail = message.replace(/^\w+ probe (?:failed|errored)[^:]*:?\s*/, '');
    return {
      reason: `fails its ${probe.toLowerCase()} probe${detail && `: ${detail}`}`,
      problem: { type: 'Probe' },
    };
  }
  return undefined;
}

function probeFailures(events: KubeEvent[], probe: string): KubeEvent[] {
  return events.filter(
    ({ reason, message = '' }) => reason === 'Unhealthy' && steadyText(message).startsWith(`${probe} probe`),
  );
}

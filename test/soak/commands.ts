// The real pod in which a namespace's Exec tasks run. Each command writes its start and its end to the pod's log.
import { nodeName } from '../cluster/settings.ts';
import { eventually } from '../support/eventually.ts';
import { commandsIn } from './checker/evidence.ts';
import type { Network } from './network.ts';

export const BOX = 'box';

const pods = (namespace: string) => `/api/v1/namespaces/${namespace}/pods`;

/** `words` name the Instance, the run, the task and the item. */
export function loggedCommand(seconds: number, words: string[]) {
  const say = (event: string) => `echo "${event} $EPOCHREALTIME $$ $*" >/proc/1/fd/1`;
  return ['sh', '-c', `${say('start')}; sleep ${seconds}; ${say('end')}`, 'sh', ...words];
}

export async function startBox({ asUser }: Network, namespace: string) {
  const containers = [{ name: 'main', image: 'busybox:1.35', command: ['sleep', '999999'] }];
  const pod = {
    metadata: { name: BOX },
    spec: { nodeName, containers, automountServiceAccountToken: false },
  };
  await asUser((api) => api.post(pods(namespace), pod));
  await eventually(async () => {
    const { status } = await asUser((api) => api.get(`${pods(namespace)}/${BOX}`));
    if (status.phase !== 'Running') throw new Error(`the pod ${BOX} in ${namespace} is ${status.phase}`);
  });
}

export async function commandsOf({ asUser }: Network, namespace: string) {
  return commandsIn(await asUser((api) => api.get(`${pods(namespace)}/${BOX}/log`)));
}

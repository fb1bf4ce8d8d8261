// An application of a keydb Instance: a pod that mounts the clients' Secret, and keeps writing through the Service.
import { expect } from 'vitest';
import type { Image } from '../cluster/image.ts';
import { valkey } from '../cluster/images/valkey.ts';
import { eventually } from '../support/eventually.ts';
import type { TestNamespace } from '../support/namespace.ts';

/** It reads the Secret anew for each request. */
const ASK = `ask() {
  REDISCLI_AUTH=$(</login/password) timeout 20 valkey-cli -t 5 $([[ ! -e /login/ca.crt ]] || echo --tls --cacert /login/ca.crt) -h "$@" 2>&1
}`;

const WRITER = `${ASK}
for ((n = 1; ; n++)); do
  if [[ -e /tmp/pause ]]; then touch /tmp/paused; else echo $n $(ask "$0" SADD written $n); fi
  sleep 0.2
done`;

/** As in a pool: it keeps its connection through errors, and reconnects at once when that is closed. */
const HOLDER = String.raw`while true; do (
  exec 3<>/dev/tcp/$0/6379 && printf 'AUTH %s\r\n' "$(</login/password)" >&3 && read -r <&3 || exit
  while printf 'INCR held\r\n' >&3 && read -r reply <&3; do echo "$reply" >>/tmp/held; sleep 0.05; done
); sleep 0.02; done`;

/** A pod that passes the `restricted` Pod Security Standard, and has the clients' Secret in /login. */
export const clientPod = (instance: string, image: Image, command: string[]) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'client' },
  spec: {
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 0,
    securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      {
        name: 'client',
        image: image.name,
        command,
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        volumeMounts: [{ name: 'login', mountPath: '/login' }],
      },
    ],
    volumes: [{ name: 'login', secret: { secretName: `${instance}-client` } }],
  },
});

const isAcknowledged = (line: string) => /^\d+ 1$/.test(line);

/** Resolves once the first write has been acknowledged. */
export async function startClient(ns: TestNamespace, instance: string) {
  await ns.apply(clientPod(instance, valkey, ['bash', '-c', WRITER, instance]));
  const shell = async (script: string) =>
    (await ns.kubectl(['exec', 'client', '--', 'bash', '-c', `${ASK}\n${script}`])).stdout.trim();
  const log = async () => (await ns.logs('client')).split('\n').slice(0, -1);

  async function afterNextWrite() {
    const before = (await eventually(log)).length;
    const lines = await eventually(async () => {
      const now = await log();
      expect(now.slice(before + 1).some(isAcknowledged), now.at(-1)).toBe(true);
      return now;
    });
    return {
      written: lines.filter(isAcknowledged).map((line) => line.split(' ')[0]!),
      failures: lines.filter((line) => !isAcknowledged(line)),
    };
  }

  async function afterHeldWrite() {
    await shell('rm /tmp/held');
    await eventually(async () => expect(await shell('tail -n 1 /tmp/held')).toMatch(/^:\d+$/));
  }

  await afterNextWrite();
  return {
    afterNextWrite,
    afterHeldWrite,
    holdConnection: async () => {
      await ns.kubectl([
        'exec',
        'client',
        '--',
        'bash',
        '-c',
        'bash -c "$0" "$1" &>/dev/null &',
        HOLDER,
        instance,
      ]);
      await afterHeldWrite();
    },
    ask: (host: string, command: string) => shell(`ask ${host} ${command}`),
    pause: () => shell('touch /tmp/pause; until [[ -e /tmp/paused ]]; do sleep 0.1; done'),
    resume: () => shell('rm /tmp/pause /tmp/paused'),
    /** Waits for one more write, and finds all that were acknowledged. */
    expectNothingLost: async () => {
      const { written } = await afterNextWrite();
      const stored = new Set((await shell(`ask ${instance} SMEMBERS written`)).split('\n'));
      expect(written.filter((n) => !stored.has(n))).toEqual([]);
    },
  };
}

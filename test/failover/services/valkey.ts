// The failover test's view of operators/keydb, as a Valkey primary with replicas.
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { valkey as image } from '../../cluster/images/valkey.ts';
import type { Service, Session } from './service.ts';

/** Enough of Valkey's protocol for commands with no spaces in their arguments. A reply is its lines, without the headers. */
function conversation(socket: Socket) {
  const lines = createInterface(socket).on('error', () => {});
  socket.on('close', () => lines.close());
  const incoming = lines[Symbol.asyncIterator]();
  return async (...commands: string[]) => {
    socket.write([...commands, 'ECHO end-of-reply', ''].join('\r\n'));
    const reply: string[] = [];
    for (;;) {
      const { value: line, done } = await incoming.next();
      if (done) throw new Error('the connection has ended');
      if (line === 'end-of-reply') return reply;
      if (/^-(LOADING|NOAUTH|NOPERM|WRONGPASS|ERR)/.test(line)) throw new Error(line);
      if (!/^[*$]\d+$/.test(line)) reply.push(line);
    }
  };
}

const after = (reply: string[], prefix: string) =>
  reply.find((line) => line.startsWith(prefix))!.slice(prefix.length);

async function open(socket: Socket, { password }: Record<string, string>): Promise<Session> {
  const ask = conversation(socket);
  await ask(`AUTH ${password}`);
  return {
    prepare: () => ask('PING'),
    write: async (row) => {
      const about = ['CONFIG GET replica-announce-ip', 'CONFIG GET proc-title-template', 'INFO server'];
      const reply = await ask('MULTI', `SADD numbered ${row}`, ...about, 'EXEC');
      if (!reply.includes(':1')) return undefined;
      return {
        server: reply[reply.indexOf('replica-announce-ip') + 1]!.split('.')[0]!,
        term: parseInt(after(reply, '{title} ')),
        process: after(reply, 'run_id:'),
      };
    },
    read: async () => ({
      isPrimary: (await ask('INFO replication')).includes('role:master'),
      rows: (await ask('SMEMBERS numbered')).map(Number),
    }),
  };
}

export const valkey: Service = {
  operator: 'keydb',
  images: [image],
  parameters: {
    SERVER: 'valkey',
    MODE: 'replicated',
    REPLICAS: '3',
    ANTI_AFFINITY: 'required',
    ALLOWED_COMMANDS: '["config|get"]',
    RESOURCES: '{requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}',
  },
  update: (number) => ({ SERVER_CONFIG: `{maxclients: ${1000 + number}}` }),
  namesOf: (instance) => ({
    service: instance,
    secret: `${instance}-client`,
    pods: [0, 1, 2].map((ordinal) => `${instance}-${ordinal}`),
  }),
  port: 6379,
  container: 'server',
  killCommand: ['sh', '-c', '. /etc/kplan/common.sh; kill -KILL $(info 127.0.0.1 server | field process_id)'],
  failoverPlan: 'failover',
  refusal: /Failing over could lose more than the last writes/,
  // A primary goes on until its replicas' last acknowledgement is 6 s old, which it checks once a second.
  mayLose: 8000,
  open,
  plants: {
    unfenced: { edit: { file: 'files/server/records.sh', from: '$(((servers - 1) / 2))', to: '0' } },
  },
};

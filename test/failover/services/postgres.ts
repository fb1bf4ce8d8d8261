// The failover test's view of operators/postgres.
import type { Socket } from 'node:net';
import { Client } from 'pg';
import { postgres as image } from '../../cluster/images/postgres.ts';
import type { Service, Session } from './service.ts';

// A WAL file's name begins with the timeline.
const insert = `INSERT INTO numbered VALUES ($1) RETURNING
  current_setting('cluster_name') AS server,
  ('x' || left(pg_walfile_name(pg_current_wal_insert_lsn()), 8))::bit(32)::int AS term,
  pg_postmaster_start_time()::text AS process`;

async function open(socket: Socket, { user, password, database }: Record<string, string>): Promise<Session> {
  // The driver would connect the socket, which is connected already.
  const stream = Object.assign(socket, { connect: () => setImmediate(() => socket.emit('connect')) });
  // Clients reach pods by their addresses, which no certificate names.
  const client = new Client({
    user,
    password,
    database,
    stream: () => stream,
    ssl: { rejectUnauthorized: false },
  });
  // The query that is under way fails with the same error.
  client.on('error', () => {});
  await client.connect();
  const one = async (text: string, values?: unknown[]) => (await client.query(text, values)).rows[0];
  const isPrimary = async () => !(await one('SELECT pg_is_in_recovery() AS standby')).standby;
  let wasPrimary = false;
  return {
    prepare: () => one('CREATE TABLE IF NOT EXISTS numbered (n integer PRIMARY KEY)'),
    // A standby would log each refusal. A primary cannot become a standby within a session.
    write: async (row) => {
      wasPrimary ||= await isPrimary();
      return wasPrimary ? one(insert, [row]) : undefined;
    },
    read: async () => ({
      isPrimary: await isPrimary(),
      rows: (await one("SELECT coalesce(json_agg(n), '[]') AS rows FROM numbered")).rows,
    }),
  };
}

const furthest = 'outputs.vote[a].POSITION >= outputs.vote[b].POSITION';

export const postgres: Service = {
  operator: 'postgres',
  images: [image],
  parameters: {
    SWITCH_ON_CORDON: 'true',
    ANTI_AFFINITY: 'required',
    RESOURCES: '{requests: {cpu: 100m, memory: 128Mi}}',
    SERVER_CONFIG: '{shared_buffers: 16MB}',
  },
  update: (number) => ({ SERVER_CONFIG: `{shared_buffers: ${16 + number}MB}` }),
  namesOf: (instance) => ({
    service: `${instance}-rw`,
    secret: `${instance}-superuser`,
    pods: [0, 1, 2].map((ordinal) => `${instance}-${ordinal}`),
  }),
  port: 5432,
  container: 'postgres',
  killCommand: ['bash', '-c', 'kill -KILL "$(head -n 1 /var/lib/postgresql/data/postmaster.pid)"'],
  failoverPlan: 'failover',
  refusal: /Failing over could lose commits/,
  open,
  plants: {
    asynchronous: { parameters: { SYNCHRONOUS_STANDBYS: '0', FAILOVER: 'always' } },
    'wrong-choice': { edit: { file: 'operator.yaml', from: furthest, to: furthest.replace('>=', '<=') } },
  },
};

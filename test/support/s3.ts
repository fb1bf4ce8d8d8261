// A real S3 server for a test. It runs in a namespace of its own, so its bucket outlives those of Instances.
import { randomBytes } from 'node:crypto';
import { expect, type TestContext } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { rclone } from '../cluster/images/rclone.ts';
import { s3Server } from '../cluster/images/s3.ts';
import { eventually } from './eventually.ts';
import { type TestNamespace, testNamespace } from './namespace.ts';

const bucket = 'backups';
const garage = '/opt/garage/bin/garage';
const hex = (bytes: number) => randomBytes(bytes).toString('hex');

const settings = `
metadata_dir = "/data/meta"
data_dir = "/data/blocks"
db_engine = "sqlite"
replication_factor = 1
compression_level = "none"
rpc_bind_addr = "127.0.0.1:3901"
rpc_public_addr = "127.0.0.1:3901"
[s3_api]
s3_region = "us-east-1"
api_bind_addr = "0.0.0.0:3900"`;

const setUp = `
${garage} layout assign --zone test --capacity 10G "$(${garage} node id --quiet | cut -d @ -f 1)"
${garage} layout apply --version 1
${garage} bucket create ${bucket}
${garage} key import --yes -n test "$RCLONE_S3_ACCESS_KEY_ID" "$RCLONE_S3_SECRET_ACCESS_KEY"
${garage} bucket allow --read --write ${bucket} --key test`;

function serverObjects(id: string, secret: string) {
  const env = {
    SETTINGS: settings,
    GARAGE_CONFIG_FILE: '/data/garage.toml',
    GARAGE_RPC_SECRET: hex(32),
    RUST_LOG: 'warn',
    RCLONE_S3_PROVIDER: 'Other',
    RCLONE_S3_ENDPOINT: 'http://127.0.0.1:3900',
    RCLONE_S3_ACCESS_KEY_ID: id,
    RCLONE_S3_SECRET_ACCESS_KEY: secret,
    RCLONE_S3_NO_CHECK_BUCKET: 'true',
  };
  const container = {
    name: 's3',
    image: s3Server.name,
    command: ['bash', '-ec', `echo "$SETTINGS" > "$GARAGE_CONFIG_FILE"; exec ${garage} server`],
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
    readinessProbe: { tcpSocket: { port: 3900 }, periodSeconds: 1, failureThreshold: 600 },
  };
  const metadata = { name: 's3', labels: { app: 's3' } };
  const volumes = [{ name: 'data', emptyDir: {} }];
  return [
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: metadata.labels, ports: [{ port: 3900 }] },
    },
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata,
      spec: { containers: [container], volumes, terminationGracePeriodSeconds: 1 },
    },
  ];
}

/** Starts the server with one empty bucket, and loads the client's image. `kubeconfig` is a private cluster's. */
export async function startS3(context: Pick<TestContext, 'onTestFinished'>, kubeconfig?: string) {
  await ensureImage(rclone, kubeconfig);
  await ensureImage(s3Server, kubeconfig);
  const ns = await testNamespace(context, { kubeconfig });
  const credentials = { AWS_ACCESS_KEY_ID: `GK${hex(12)}`, AWS_SECRET_ACCESS_KEY: hex(32) };
  await ns.apply(serverObjects(credentials.AWS_ACCESS_KEY_ID, credentials.AWS_SECRET_ACCESS_KEY));
  await eventually(async () =>
    expect((await ns.get('Pod', 's3')).status.containerStatuses[0].ready).toBe(true),
  );

  const exec = async (command: string[], input = '') => {
    const result = await ns.kubectl(['exec', '-i', 's3', '--', ...command], { input });
    expect(result.code, result.output).toBe(0);
    return result.stdout;
  };
  const client = (args: string[], input?: string) => exec(['rclone', '--config', '', ...args], input);
  const remote = (path: string) => `:s3:${bucket}/${path}`;
  await exec(['bash', '-ec', setUp]);

  return {
    /** The parameters of `operators/common/s3` that lead to the bucket. */
    parameters: { S3_BUCKET: bucket, S3_ENDPOINT: `http://s3.${ns.name}.svc:3900`, S3_SECRET: 's3' },
    /** Puts the Secret that `parameters` names into a namespace. */
    giveCredentials: (to: TestNamespace, changes: Partial<typeof credentials> = {}) =>
      to.apply({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 's3' },
        stringData: { ...credentials, ...changes },
      }),
    /** Takes the credentials' right to write away, or gives it back. */
    allowWrites: (allowed: boolean) =>
      exec([garage, 'bucket', allowed ? 'allow' : 'deny', '--write', bucket, '--key', 'test']),
    /** The paths of all objects in a folder, relative to it. */
    list: async (folder: string) =>
      (await client(['lsf', '--recursive', '--files-only', remote(folder)]))
        .split('\n')
        .filter(Boolean)
        .sort(),
    write: (path: string, text: string) => client(['rcat', remote(path)], text),
    move: (from: string, to: string) => client(['moveto', remote(from), remote(to)]),
  };
}

export type S3 = Awaited<ReturnType<typeof startS3>>;

// Writes the V8 code cache. It runs the bundle in the given folder through a few commands, and stores the code
// that V8 has compiled by then. It needs a plain Node process, because V8 refuses a cache that was made under
// other flags.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import v8 from 'node:v8';
import { CACHE_FILE, compileProgram, startProgram } from '../cli/compiled-program.ts';
import { startEchoServer } from './echo-server.ts';

const PACKAGE = {
  'operator.yaml': `apiVersion: kplan.dev/v1
name: sample
operatorVersion: 1.0.0
tasks:
  - name: app
    kind: Apply
    spec: {resources: [app.yaml]}
plans:
  deploy:
    phases: [{name: main, steps: [{name: app, tasks: [app]}]}]
`,
  'params.yaml': `apiVersion: kplan.dev/v1
parameters:
  - {name: REPLICAS, type: integer, default: 1, minimum: 0}
  - {name: GREETING, default: 'hello'}
`,
  'templates/app.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{instance.name}} # named for the Instance
data:
  text: |
    {{params.GREETING}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "{{instance.name}}-app"
spec:
  {{#if (gt params.REPLICAS 0)}}
  replicas: {{params.REPLICAS}}
  {{/if}}
  template:
    spec:
      containers:
        - name: app
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
`,
};

async function writeCache(folder: string, scratch: string): Promise<void> {
  mkdirSync(join(scratch, 'templates'));
  for (const [path, text] of Object.entries(PACKAGE)) writeFileSync(join(scratch, path), text);
  const kubeconfig = join(scratch, 'kubeconfig');
  const context = { name: 'echo', context: { cluster: 'echo' } };
  const cluster = { name: 'echo', cluster: { server: await startEchoServer() } };
  writeFileSync(kubeconfig, JSON.stringify({ clusters: [cluster], contexts: [context] }));
  const commands = [
    ['package', 'render', scratch, '-p', 'REPLICAS=2'],
    ['install', scratch, '--kubeconfig', kubeconfig, '--context', 'echo', '--timeout', '2m'],
  ];
  const script = compileProgram(folder);
  // The cache is loaded before the program sets its flags, so it must be made without them.
  v8.setFlagsFromString = () => {};
  for (const command of commands) {
    await new Promise((resolve) => {
      process.argv = [process.execPath, 'kplan', ...command];
      process.exit = resolve as typeof process.exit;
      startProgram(script, folder, require);
    });
    if (process.exitCode) throw new Error(`kplan ${command[0]} exited with ${process.exitCode}`);
  }
  writeFileSync(join(folder, CACHE_FILE), script.createCachedData());
}

const scratch = mkdtempSync(join(tmpdir(), 'kplan-sample-'));
void writeCache(process.argv[2] ?? '.', scratch).finally(() => rmSync(scratch, { recursive: true }));

import { join } from 'node:path';
import { describe, expect, test, type TestContext } from 'vitest';
import { type TestApp, phaseOf, stepsOf, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { configMap, job } from '../../support/manifests.ts';
import { writePackage } from '../../support/package-folder.ts';

const spec = {
  apply: { base: configMap('base'), x: configMap('x'), work: job('work', 'true') },
  tasks: { drop: ['Delete', { resources: ['x.yaml'] }] as [string, object] },
  plans: {
    deploy: ['base'],
    make: ['x'],
    drop: ['drop'],
    work: ['work'],
    brief: { phases: [phaseOf([{ name: 'x', tasks: ['x'], timeout: '1s' }])], finally: stepsOf(['drop']) },
  },
};

/** The first request of this kind is the one that is made late. */
const writes = {
  delete: { plan: 'drop', method: 'DELETE', path: '/configmaps/x' },
  create: { plan: 'make', method: 'PATCH', path: '/configmaps/x' },
  job: { plan: 'work', method: 'PATCH', path: '/jobs/' },
};
type Write = (typeof writes)['create'];

async function installed(context: TestContext, write: Write) {
  const app = await testApp(context, spec);
  await app.ok('install');
  if (write === writes.delete) await app.ok('plan trigger --name make');
  return app;
}

const trigger = (app: TestApp, plan: string, env: Record<string, string>) =>
  app.ns.start(app.argsOf(`plan trigger --name ${plan}`, []), { env });

/** A CLI that gets SIGSTOP at the worst moment: it has decided to write, and the bytes have yet to leave. */
async function pausedAt(context: TestContext, app: TestApp, write: Write, moment: 'request' | 'body') {
  const script = `
    const [http, https] = [require('node:http'), require('node:https')];
    let paused = false;
    const pause = ({ method, path }) => {
      if (paused || method !== '${write.method}' || !path.includes('${write.path}')) return;
      paused = true;
      require('node:fs').writeSync(2, 'pausing\\n');
      process.kill(process.pid, 'SIGSTOP');
    };
    const [{ request }, { end }] = [https, http.ClientRequest.prototype];
    if ('${moment}' === 'request') https.request = (options) => (pause(options), request(options));
    else http.ClientRequest.prototype.end = function (...args) { return pause(this), end.apply(this, args); };`;
  const folder = await writePackage(context, { 'pause.cjs': script });
  const cli = trigger(app, write.plan, { NODE_OPTIONS: `--require ${join(folder, 'pause.cjs')}` });
  await cli.waitFor(/pausing/);
  return async () => {
    cli.kill('SIGCONT');
    return cli.done;
  };
}

/** A CLI that is paused while the network holds its write back. `arrive` lets the write through. */
async function heldBack(context: TestContext, app: TestApp, write: Write) {
  const proxy = await faultProxy(context);
  let release = () => {};
  const held = new Promise<{ status?: number }>((resolve) => {
    const stop = proxy.intercept((seen) => {
      if (seen.method !== write.method || !seen.path.includes(write.path)) return undefined;
      stop();
      resolve(seen);
      return new Promise<void>((go) => (release = go));
    });
  });
  const cli = trigger(app, write.plan, { KUBECONFIG: proxy.kubeconfig });
  const request = await held;
  cli.kill('SIGSTOP');
  return {
    arrive: async () => {
      release();
      await eventually(() => expect(request.status).toBeDefined());
      return request.status;
    },
    wake: () => {
      cli.kill('SIGCONT');
      return cli.done;
    },
  };
}

describe.concurrent('after a later run is COMPLETE, a paused CLI', () => {
  test.for(['request', 'body'] as const)(
    'deletes nothing (paused before the %s)',
    async (moment, context) => {
      const app = await installed(context, writes.delete);
      const wake = await pausedAt(context, app, writes.delete, moment);
      await app.ok('plan cancel');
      await app.ok('plan trigger --name make');
      const before = await app.ns.get('ConfigMap', 'x');
      await wake();
      expect([await app.ns.get('ConfigMap', 'x')]).toEqual([expect.objectContaining(before)]);
    },
  );

  test.for(['request', 'body'] as const)(
    'creates nothing (paused before the %s)',
    async (moment, context) => {
      const app = await installed(context, writes.create);
      const wake = await pausedAt(context, app, writes.create, moment);
      await app.ok('plan cancel');
      await app.ok('plan trigger --name drop');
      expect((await wake()).output).not.toContain('too late');
      expect(await app.names('ConfigMap')).toEqual(['base']);
    },
  );
});

describe.concurrent('a write that the network holds back past the Lease', () => {
  test('does not delete what a later run applied, though that changed nothing', async (context) => {
    const app = await installed(context, writes.delete);
    const { arrive, wake } = await heldBack(context, app, writes.delete);
    await app.ok('plan cancel');
    await app.ok('plan trigger --name make');
    expect(await arrive()).toBe(409);
    await wake();
    expect(await app.names('ConfigMap')).toEqual(['base', 'x']);
  });

  test('is taken back if it made what a later run had deleted', async (context) => {
    const app = await installed(context, writes.create);
    const { arrive, wake } = await heldBack(context, app, writes.create);
    await app.ok('plan cancel');
    await app.ok('plan trigger --name drop');
    expect(await arrive()).toBe(201);
    const { output } = await wake();
    expect(await app.names('ConfigMap'), output).toEqual(['base']);
    expect(output).toContain('deleted ConfigMap x again');
  });

  test('is not taken back once a later run has applied the same object', async (context) => {
    const app = await installed(context, writes.create);
    const { arrive, wake } = await heldBack(context, app, writes.create);
    await app.ok('plan cancel');
    await app.ok('plan trigger --name drop');
    expect(await arrive()).toBe(201);
    await app.ok('plan trigger --name make');
    await wake();
    expect(await app.names('ConfigMap')).toEqual(['base', 'x']);
  });

  test('is taken back if it made a Job of a run that has ended', async (context) => {
    const app = await installed(context, writes.job);
    const { arrive, wake } = await heldBack(context, app, writes.job);
    await app.ok('plan cancel');
    expect(await arrive()).toBe(201);
    await wake();
    await eventually(async () => expect(await app.names('Job')).toEqual([]));
  });
});

test.concurrent('finally waits for the write of a task that timed out', async (context) => {
  const [app, proxy] = await Promise.all([installed(context, writes.create), faultProxy(context)]);
  const isCreate = ({ method, path }) => method === 'PATCH' && path.endsWith('/configmaps/x');
  proxy.inject({ delay: 4000 }, isCreate);
  const { code, output } = await trigger(app, 'brief', { KUBECONFIG: proxy.kubeconfig }).done;
  expect(code, output).toBe(1);
  await eventually(() => expect(proxy.requests.find(isCreate)?.status).toBe(201));
  expect(await app.names('ConfigMap')).toEqual(['base']);
});

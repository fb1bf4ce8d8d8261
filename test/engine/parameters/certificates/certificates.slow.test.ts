import { X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { certificatesIn } from '../../../../engine/parameters/certificates/pem.ts';
import { testApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { secret } from '../../../support/manifests.ts';
import { scratchFolder } from '../../../support/run-folder.ts';
import { tlsApp, tlsIn } from './app.ts';
import { handshake, opensslCertificate } from './tls.ts';

test.concurrent(
  'a certificate stays until it lacks a name, never goes back, and survives a reinstall',
  async (context) => {
    const app = await testApp(context, tlsApp);
    await app.ok('install --cluster-domain example.test');
    const first = await tlsIn(app.ns);
    expect(await handshake(first, first, 'app-instance-0.example.test')).toBe('ok');
    await app.ok('diff');
    const preview = (await app.run('diff -p N=2')).output;
    expect(preview).toContain('[redacted, changed]');
    await app.ok('update -p N=2');
    const second = await tlsIn(app.ns);
    expect(await handshake(second, first, 'app-instance-1.example.test')).toBe('ok');
    expect((await app.ok('rollback')).output).toContain('certificate TLS does not go back');
    expect(await tlsIn(app.ns)).toEqual(second);
    const visible = JSON.stringify([
      preview,
      await app.instance(),
      await app.runs(),
      await app.ns.list('Event'),
    ]);
    for (const { key } of [first, second]) expect(visible).not.toContain(key.split('\n')[2]);
    expect((await app.ok('get instances')).output).toMatch(
      /TLS expires on .*\n.*kplan update --instance app-instance/,
    );
    await app.ok('uninstall');
    await app.ok('install --cluster-domain example.test');
    expect(await tlsIn(app.ns)).toEqual(second);
  },
);

test.concurrent(
  'with no controller, doctor names a certificate that is due, and update renews it',
  async (context) => {
    const app = await testApp(context, tlsApp);
    await app.ok('install -p LIFE=5s');
    await app.ok('update -p N=2');
    const [first, { status }] = [await tlsIn(app.ns), await app.instance()];
    const due = Date.parse(status.certificates.find(({ parameter }) => parameter === 'TLS').renewAt);
    await eventually(() => expect(Date.now()).toBeGreaterThan(due + 1000));
    expect((await app.run('doctor')).output).toMatch(
      /! instance .*TLS expire.*renewal is due\n.*To renew it: kplan update/,
    );
    expect((await app.ok('update')).output).toContain('certificate TLS is due, so it is renewed');
    const second = await tlsIn(app.ns);
    expect([second.key === first.key, second.ca]).toEqual([false, first.ca]);
    expect((await app.ok('plan history')).output).toContain('renewal of TLS');
    // The change before the renewal is still the one that a rollback undoes.
    expect((await app.instance()).status.replaced.parameters.N).toBe(1);
  },
);

test.concurrent(
  "the user's own certificate is checked, and takes over in three rollouts",
  async (context) => {
    const [app, folder] = await Promise.all([testApp(context, tlsApp), scratchFolder()]);
    const root = await opensslCertificate(folder, 'root', { isCa: true });
    const own = await opensslCertificate(folder, 'own', { issuer: 'root' });
    await app.ns.apply(secret('mine', { 'tls.crt': own.cert, 'tls.key': own.key, 'ca.crt': root.cert }));
    await app.ok('install');
    const { output } = await app.exits(2, 'update', `--parameter=TLS=${root.key}${own.cert}`);
    expect(output.trim()).toMatch(/parameter TLS: its key does not match its certificate$/);
    await app.ok('update --value-from TLS=mine:tls.crt');
    expect([await tlsIn(app.ns), (await app.runs()).length]).toEqual([{ ...own, ca: root.cert }, 4]);
    await app.ok('rollback');
    const { cert, ca } = await tlsIn(app.ns);
    expect([new X509Certificate(cert).subject, certificatesIn(ca).length]).toEqual([
      'CN=TLS of app-instance',
      1,
    ]);
  },
);

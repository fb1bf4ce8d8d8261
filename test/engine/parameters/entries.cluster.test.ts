import { expect, test } from 'vitest';
import { type AppSpec, testApp, type TestApp } from '../../support/app.ts';
import { secret } from '../../support/manifests.ts';

const spec: AppSpec = {
  parameters: [
    { name: 'USERS', type: 'array', default: ['alice', 'bob@example.com'] },
    { name: 'PASSWORDS', generate: { forEach: 'params.USERS', length: 20 } },
  ],
  apply: { users: secret('users', { all: '{{json params.PASSWORDS}}' }) },
  plans: { deploy: ['users'] },
};
const generated = expect.stringMatching(/^[A-Za-z0-9]{20}$/);

async function after(app: TestApp, words: string) {
  await app.ok(words);
  return JSON.parse(Buffer.from((await app.ns.get('Secret', 'users')).data.all, 'base64').toString());
}

test.concurrent(
  "one entry's secret changes alone, comes back by a rollback, and survives a reinstall",
  async (context) => {
    const app = await testApp(context, spec);
    const first = await after(app, 'install');
    expect(first).toEqual({ alice: generated, 'bob@example.com': generated });
    const second = await after(app, 'update --regenerate PASSWORDS.bob@example.com');
    expect(second).toEqual({ ...first, 'bob@example.com': generated });
    expect(second).not.toEqual(first);
    expect(await after(app, 'rollback')).toEqual(first);
    const third = await after(app, 'update -p USERS=[alice,bob@example.com,carol] -p PASSWORDS.alice=007');
    expect(third).toEqual({ ...first, alice: '007', carol: generated });
    expect(JSON.stringify([await app.instance(), await app.runs()])).not.toContain(third.carol);
    await app.ok('uninstall');
    expect(await after(app, 'install -p USERS=[alice,carol]')).toEqual({ alice: '007', carol: third.carol });
  },
);

test.concurrent(
  "a removed entry's secret goes, and a mistyped key or an empty value is refused",
  async (context) => {
    const app = await testApp(context, spec);
    await app.ns.apply(secret('mine', { password: 'from-my-secret', all: 'alice: x' }));
    const first = await after(app, 'install -p USERS=[alice,bob] --value-from PASSWORDS.bob=mine:password');
    expect(first).toEqual({ alice: generated, bob: 'from-my-secret' });
    const refusal = async (words: string) => (await app.exits(2, words)).output;
    expect(await refusal('update --regenerate PASSWORDS.alise')).toContain(
      'has no entry alise (did you mean alice?)',
    );
    expect(await refusal('update -p PASSWORDS={eve:\tx}')).toContain('has no entry eve');
    expect(await refusal('update -p PASSWORDS.alice=')).toContain('PASSWORDS.alice is empty');
    expect(await refusal('update --value-from PASSWORDS=mine:all --regenerate PASSWORDS.alice')).toContain(
      'it is in the Secret',
    );
    await app.ns.remove('Secret', 'mine');
    expect(await after(app, 'update -p USERS=[alice]')).toEqual({ alice: first.alice });
    expect(await after(app, 'update -p USERS=[alice,bob]')).toEqual({ alice: first.alice, bob: generated });
  },
);

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { appFiles } from '../support/app.ts';
import { kplan } from '../support/cli.ts';
import { configMap } from '../support/manifests.ts';
import { writePackage } from '../support/package-folder.ts';

const SPY = `
const v8 = require('node:v8');
const set = v8.setFlagsFromString;
let loaded;
v8.setFlagsFromString = (flag) => ((loaded ??= process.moduleLoadList.length), set(flag));
process.on('exit', () => {
  const late = process.moduleLoadList.slice(loaded ?? 0).filter((name) => /^NativeModule (?!internal)/.test(name));
  require('node:fs').writeSync(2, JSON.stringify(late));
});
`;

// Only Node 20 is tuned.
test.runIf(process.version.startsWith('v20.'))(
  "a render loads none of Node's modules after V8 is tuned",
  async (context) => {
    const files = appFiles({ apply: { config: configMap('config') }, plans: { deploy: ['config'] } });
    const [folder, tools] = await Promise.all([
      writePackage(context, files),
      writePackage(context, { 'spy.cjs': SPY }),
    ]);
    const env = { NODE_OPTIONS: `--require "${join(tools, 'spy.cjs')}"` };
    expect(await kplan(['package', 'render', folder], { env })).toMatchObject({ code: 0, stderr: '[]' });
  },
);

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import type { ChartValuesRequest } from '../../../../engine/api/charts.ts';
import { renderChart } from '../../../../engine/helm/render.ts';
import { embeddedCharts } from '../../../../engine/package/charts/chart.ts';
import { chartInput } from '../../../../engine/package/charts/input.ts';
import { applyGivenValues, valuesAsParameter } from '../../../../engine/sources/charts/given-values.ts';
import { loadPackage } from '../../../../engine/sources/load.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { chartFiles, privateHelm } from './charts.ts';

// %#v would not tell an int64 from a float64 inside a map.
const DESCRIBE = `{{- define "describe" }}
{{- if kindIs "map" . }}({{ range $key, $each := . }}{{ $key | quote }}={{ include "describe" $each }} {{ end }})
{{- else if kindIs "slice" . }}[{{ range . }}{{ include "describe" . }} {{ end }}]
{{- else }}{{ kindOf . }}:{{ print . | quote }}{{ end }}
{{- end }}`;
const REPORT = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  values: {{ include "describe" .Values | toJson }}
`;

test.for([3, 4] as const)(
  'a chart sees the same values and types as from Helm %i itself',
  async (major, context) => {
    const { helm, env } = await privateHelm(major);
    const folder = await writePackage(context, {
      ...chartFiles({}, 'app/'),
      ...chartFiles({ name: 'sub' }, 'app/charts/sub/'),
      'app/templates/_describe.tpl': DESCRIBE,
      'app/templates/config.yaml': REPORT,
      'app/charts/sub/templates/config.yaml': REPORT,
      'app/values.yaml': { gone: 'default', kept: { a: 1, b: 2 }, list: [1, 2, 3] },
      'one.yaml':
        'kept: {b: 3}\nfloat: 20240101\nswitch: on\noctal: 0755\nhosts: [{name: a, port: 1}]\norder: file\nx: &x {a: 1}\nz: {<<: *x}',
      'two.yaml': 'kept: {c: null}\nlist: [8]\nlist: [9]\nemptied: {}\n',
      'empty.yaml': '',
      'text.txt': 'line one\r\nline "two"\n',
    });
    const at = (name: string) => join(folder, name);
    const request = {
      files: ['one.yaml', 'two.yaml', 'empty.yaml'].map(at),
      setLiteral: ['literal.a=x,y=z\\,{1}', 'last=literal'],
      setFile: [`file=${at('text.txt')},files={${at('text.txt')}}`],
      setString: ['text=1,yes=true,texts={1,null}', 'last=string'],
      set: [
        'gone=null,tag=20240101,big=9007199254740993,huge=9223372036854775808,negative=-5,plus=+7,zero=0,padded=007',
        'half=1.5,True=TRUE,no=False,empty=,equals=a=b,comma=a\\,b,dotted\\.key=1,slash=a\\\\b,blank= 1',
        'ports={80,443,x},none={},hosts[0].port=8080,hosts[2].name=c,grid[1][1]=5,order=set,last=set,',
        'global.port=1000000,global.deep.list={2000000},sub.size=3000000,__proto__.a=1,ünï=é',
      ],
      setJson: ['json={"a":[1,{"b":"x,]"}],"c":null},number=5000000 ,order="json"'],
    } satisfies ChartValuesRequest;
    const flags = {
      setLiteral: '--set-literal',
      setFile: '--set-file',
      setString: '--set-string',
      set: '--set',
      setJson: '--set-json',
      files: '-f',
    };
    const args = Object.entries(flags).flatMap(([key, flag]) =>
      request[key as 'set'].flatMap((text) => [flag, text]),
    );
    const expected = parseAllDocuments(await helm('template', 'app', at('app'), ...args)).map((each) =>
      each.toJS(),
    );

    const pkg = await loadPackage(at('app'));
    const { VALUES } = await valuesAsParameter(pkg, request);
    const input = chartInput(embeddedCharts(pkg.files)[0]!, {}, VALUES);
    const release = { releaseName: 'app', namespace: 'default', revision: 1, isUpgrade: false };
    const { objects } = await renderChart({ ...input, ...release }, { env });
    expect(objects.map(({ object }) => object)).toEqual(expected);
    expect(expected[1].data.values).toContain('"tag"=int64:"20240101"');
  },
);

test.for<[ChartValuesRequest, string]>([
  [{ set: ['hunter2'] }, '--set: a key has no value: write key=value'],
  [
    { set: ['password=hun,ter2'] },
    '--set: what follows the value of password is not key=value. In a value, write a comma as \\,',
  ],
  [{ set: ['a..b=1'] }, '--set: a key is empty'],
  [{ set: ['a={hunter2'] }, '--set: the list for a must end with "}"'],
  [{ set: ['a[-1]=1'] }, '--set: the index of a must be a number from 0 to 65536'],
  [{ set: ['a[65537]=1'] }, '--set: the index of a must be a number from 0 to 65536'],
  [{ set: ['a[0]b=1'] }, '--set: a[0] must be followed by "=", "." or "["'],
  [{ set: [`${'a.'.repeat(31)}a=1`] }, '--set: a key is nested more than 30 deep'],
  [{ set: ['a=1', 'a.b=2'] }, '--set: cannot set a.b, because a is not a map'],
  [{ setString: ['a.b=1,a[0]=2'] }, '--set-string: cannot set a[0], because a is not a list'],
  [{ setJson: ['a=hunter2'] }, '--set-json: the value of a is not valid JSON'],
  [{ setJson: ['{"a": hunter2}'] }, '--set-json: the map is not valid JSON'],
  [{ files: ['/no/such.yaml'] }, 'cannot read /no/such.yaml: there is no such file'],
])('%j is refused, and no value is quoted', async ([request, message], context) => {
  const pkg = await loadPackage(await writePackage(context, chartFiles()));
  await expect(applyGivenValues(pkg, request)).rejects.toMatchObject({ name: 'InputError', message });
});

test('a values file that the chart would carry into the cluster is refused', async (context) => {
  const folder = await writePackage(context, {
    ...chartFiles(),
    'templates/any.yaml': '{{ .Files.Get .Values.name }}',
    'values.yaml': 'name: none\n',
    'production.yaml': 'password: hunter2\n',
  });
  const pkg = await loadPackage(folder);
  await expect(applyGivenValues(pkg, { files: [join(folder, 'production.yaml')] })).rejects.toThrow(
    /production.yaml is part of the chart.* list it in the chart's .helmignore/,
  );
  expect(await applyGivenValues(pkg, { files: [join(folder, 'values.yaml')] })).toEqual({ name: 'none' });
});

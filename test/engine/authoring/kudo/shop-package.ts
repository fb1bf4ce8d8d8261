import { applyTask, kudoOperator } from './convert.ts';

export const OLD_CRD = `apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: carts.shop.k8s.io
spec:
  group: shop.k8s.io
  version: v1
  names: {kind: Cart, plural: carts}
  subresources: {status: {}}
  additionalPrinterColumns: [{name: Size, type: integer, JSONPath: .spec.size}]
  validation:
    openAPIV3Schema:
      properties:
        spec:
          type: object
          properties: {size: {type: integer}}
status:
  storedVersions: null
`;

const files = {
  name: 'files',
  kind: 'Pipe',
  spec: {
    pod: 'make-files.yaml',
    pipe: [
      { file: '/out/key.bin', kind: 'Secret', key: 'key' },
      { envFile: '/out/shop.env', kind: 'Secret', key: 'secretEnv' },
      { envFile: '/out/shop.env', kind: 'ConfigMap', key: 'env' },
      { file: '/out/shop.env', kind: 'ConfigMap', key: 'envFile' },
    ],
  },
};

/** A KUDO package with a task of every kind, and its child. */
export const shop = {
  'operator.yaml': kudoOperator(
    [
      { name: 'begin', kind: 'Dummy', spec: { done: true } },
      {
        name: 'stock',
        kind: 'KudoOperator',
        spec: { package: './stock', operatorVersion: '1.0.0', parameterFile: 'stock.yaml' },
      },
      { name: 'banner', kind: 'Toggle', spec: { parameter: 'BANNER', resources: ['banner.yaml'] } },
      files,
      applyTask('check', 'check.yaml'),
      { name: 'tidy', kind: 'Delete', spec: { resources: ['check.yaml'] } },
    ],
    { name: 'shop' },
  ),
  'params.yaml': {
    parameters: [
      { name: 'BANNER', default: 'true' },
      { name: 'SHELVES', default: '2' },
      { name: 'OWNER', default: 'Ann', trigger: 'not-allowed' },
    ],
  },
  'templates/stock.yaml': 'SHELVES: {{ .Params.SHELVES }}\nLABEL: "1.10"\nFOR: {{ .Name }}\nCOLD: "true"\n',
  'templates/banner.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Name }}-banner\n',
  'templates/make-files.yaml': String.raw`apiVersion: v1
kind: Pod
spec:
  volumes:
    - name: out
      emptyDir: {}
  initContainers:
    - name: make
      image: busybox:1.35
      command:
        - sh
        - -c
        - |
          umask 077
          printf '\000\377key' >/out/key.bin
          printf '%s\n' '# settings' '' '  OWNER={{ .Params.OWNER }}' >/out/shop.env
          printf %s 'MOTTO=a="b" \n c' >>/out/shop.env
      volumeMounts:
        - name: out
          mountPath: /out
`,
  'templates/check.yaml': `apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Name }}-check
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: check
          image: busybox:1.35
          command: [sh, -c, 'test "$OWNER" = {{ .Params.OWNER }}']
          envFrom:
            - configMapRef:
                name: {{ .Pipes.env }}
`,
  'stock/operator.yaml': kudoOperator([applyTask('app', 'stock.yaml')], { name: 'stock' }),
  'stock/params.yaml': {
    parameters: [
      { name: 'SHELVES', default: '1' },
      { name: 'LABEL' },
      { name: 'FOR' },
      { name: 'COLD', default: 'false' },
    ],
  },
  'stock/templates/stock.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Name }}
data:
  {{- range $shelf := until (int .Params.SHELVES) }}
  shelf-{{ $shelf }}: {{ $.Params.FOR }} {{ $.Params.LABEL }}{{ if eq $.Params.COLD "true" }} cold{{ end }}
  {{- end }}
`,
};

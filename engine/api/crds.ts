// Builds kplan's CustomResourceDefinitions from the JSON Schemas in schemas/.
import instance from '../../schemas/instance.json';
import operatorVersion from '../../schemas/operator-version.json';
import planRun from '../../schemas/plan-run.json';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import { groupOf, type KubeObject } from './kube-object.ts';
import { API_VERSION, Label } from './labels.ts';

interface Column {
  name: string;
  jsonPath: string;
  type?: string;
  /** With priority 1, only `-o wide` shows the column. */
  priority?: number;
}

const ready = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;
const AGE: Column = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

/** Servers before 1.31 do not know selectable fields, and refuse an apply that has them. */
export function customResourceDefinitions({ selectableFields = true } = {}): KubeObject[] {
  return [
    definition('OperatorVersion', operatorVersion, [
      { name: 'Operator', jsonPath: '.spec.name' },
      { name: 'Version', jsonPath: '.spec.version' },
      { name: 'App version', jsonPath: '.spec.appVersion' },
      AGE,
    ]),
    definition('Instance', instance, [
      { name: 'Operator version', jsonPath: '.spec.operatorVersion' },
      { name: 'Ready', jsonPath: ready('status') },
      { name: 'Reason', jsonPath: ready('reason') },
      AGE,
      { name: 'Active run', jsonPath: '.status.activeRun', priority: 1 },
      { name: 'Message', jsonPath: ready('message') },
    ]),
    definition(
      'PlanRun',
      planRun,
      [
        { name: 'Instance', jsonPath: '.spec.instance' },
        { name: 'Plan', jsonPath: '.spec.plan' },
        { name: 'State', jsonPath: '.status.state' },
        AGE,
        { name: 'Message', jsonPath: '.status.message' },
      ],
      selectableFields
        ? { selectableFields: [{ jsonPath: '.spec.instance' }, { jsonPath: '.status.state' }] }
        : {},
    ),
  ];
}

function definition(kind: string, schema: { properties: object }, columns: Column[], extra = {}): KubeObject {
  const [group, singular] = [groupOf(API_VERSION), kind.toLowerCase()];
  const { $schema, title, definitions, ...root } = schema as unknown as JsonObject;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${singular}s.${group}`, labels: { [Label.managedBy]: 'kplan' } },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, listKind: `${kind}List`, singular, plural: `${singular}s`, categories: ['kplan'] },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: inline(root, definitions as JsonObject) },
          ...('status' in schema.properties && { subresources: { status: {} } }),
          additionalPrinterColumns: columns.map((column) => ({ type: 'string', ...column })),
          ...extra,
        },
      ],
    },
  };
}

/** Replaces each $ref with its definition, because a CRD's schema may not contain one. */
function inline(node: Json, definitions: JsonObject): Json {
  if (Array.isArray(node)) return node.map((item) => inline(item, definitions));
  if (!isJsonObject(node)) return node;
  const { $ref, ...own } = node;
  const referred = typeof $ref === 'string' ? definitions[$ref.replace('#/definitions/', '')] : {};
  if (!isJsonObject(referred)) throw new Error(`the schema has no ${JSON.stringify($ref)}`);
  // A called plan has steps, which may call plans, and a CRD's schema cannot be recursive.
  if ($ref === '#/definitions/CallStatus')
    return {
      type: 'object',
      description: referred.description ?? '',
      'x-kubernetes-preserve-unknown-fields': true,
    };
  return Object.fromEntries(
    Object.entries({ ...referred, ...own }).map(([key, value]) => [key, inline(value, definitions)]),
  );
}

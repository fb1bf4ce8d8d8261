# yaml-language-server: $schema=../../schemas/params.json
apiVersion: kplan.dev/v1

parameters:
  # Images
  - name: IMAGE
    required: false
    description: The servers' image.
  - name: IMAGE_PULL_POLICY
    default: IfNotPresent
    enum: [Always, IfNotPresent, Never]
    description: When images are pulled.
  - name: IMAGE_PULL_SECRETS
    type: array
    default: []
    items: { type: string }
    description: Names of the Secrets that open the images' registries.

  # Pods
  - name: JOB_RESOURCES
    type: map
    default: { requests: { cpu: 50m, memory: 128Mi }, limits: { memory: 256Mi } }
    description: Requests and limits of the Jobs.
  - name: POD_LABELS
    type: map
    default: {}
    additionalProperties: { type: string }
    description: More labels for all pods, those of Jobs too.
  - name: POD_ANNOTATIONS
    type: map
    default: {}
    additionalProperties: { type: string }
    description: More annotations for all pods, those of Jobs too.
  - name: RUN_AS_USER
    type: integer
    default: 1000
    minimum: 1
    description: User and group of all pods. Not used where the platform assigns them, as OpenShift does.

  # Placement
  - name: ANTI_AFFINITY
    default: preferred
    enum: [preferred, required, none]
    description: Whether the servers keep to different nodes.
  - name: NODE_SELECTOR
    type: map
    default: {}
    additionalProperties: { type: string }
    description: Labels that the nodes must have.
  - name: TOLERATIONS
    type: array
    default: []
    items: { type: object }
    description: Tolerations of all pods.
  - name: PRIORITY_CLASS
    required: false
    description: Priority class of all pods.

rules:
  - that: params.POD_LABELS.all(key, !key.matches('^(app[.]kubernetes[.]io/(name|instance|component)$|kplan[.]dev/)'))
    message: POD_LABELS cannot set app.kubernetes.io/name, instance or component, or a kplan.dev/ label, because Services select pods by those

# yaml-language-server: $schema=../../../schemas/library.json
variables:
  # The importer defines servicePorts, the ports that clients and peers use. It may allow more labels in selectors.
  selectorLabels: '[]'
  ownLabels: "['app.kubernetes.io/name', 'app.kubernetes.io/instance', 'app.kubernetes.io/component']"

# Kubernetes finds nothing wrong with a workload of no pods, or with a Service that leads nowhere.
health:
  - { apiVersion: apps/v1, kind: StatefulSet, healthy: object.spec.replicas > 0 }
  - { apiVersion: apps/v1, kind: Deployment, healthy: object.spec.replicas > 0 }
  - apiVersion: v1
    kind: Service
    healthy: >-
      object.spec.ports.all(each, !(each.port in variables.servicePorts) || string(each.targetPort) == string(each.port))
      && variables.ownLabels.all(key, key in object.spec.selector)
      && object.spec.selector.all(key, key in variables.ownLabels + variables.selectorLabels)
      && object.spec.selector['app.kubernetes.io/instance'] == instance.name

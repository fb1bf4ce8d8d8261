{{! The objects that say who is primary. }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-record"
data:
  record: "{{variables.record}}"
---
apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-rw"
  labels:
    {{> labels component="server"}}
spec:
  # By name, since a new pod has no role label until kplan gives it one.
  selector:
    {{> labels component="server"}}
    statefulset.kubernetes.io/pod-name: "{{default state.primary "none"}}"
  ports:
    - {name: postgres, protocol: TCP, port: 5432, targetPort: 5432}

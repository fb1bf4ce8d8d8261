# The claim of server number `item`, as the StatefulSet would make it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data-{{instance.name}}-{{item}}
  labels:
    {{> labels component="server"}}
spec:
  {{> claim-spec size=params.DISK_SIZE}}

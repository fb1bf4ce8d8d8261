# Only ever deleted: the StatefulSet makes these claims.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "data-{{instance.name}}-{{item}}"

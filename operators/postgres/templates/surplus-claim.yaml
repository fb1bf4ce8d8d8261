apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "data-{{instance.name}}-{{item}}"

# yaml-language-server: $schema=../../schemas/params.json
apiVersion: kplan.dev/v1
parameters:
  - name: DISK_SIZE
    description: Room for notes.
    type: quantity
    default: 100Mi
    immutable: true
  - name: IMAGE
    description: An image with BusyBox.
    default: busybox:1.35

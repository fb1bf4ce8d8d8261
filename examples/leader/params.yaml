# yaml-language-server: $schema=../../schemas/params.json
apiVersion: kplan.dev/v1
parameters:
  - name: MESSAGE
    description: What each pod says after its name.
    default: hello
  - name: IMAGE
    description: An image with BusyBox.
    default: busybox:1.35

# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: notebook
operatorVersion: 1.2.0
description: Keeps notes on a disk, and serves them over HTTP.

# Several plans use this task, so it is declared once. The other tasks are written in their steps.
tasks:
  - name: count
    kind: Exec
    spec:
      pod: '{{instance.name}}-0'
      command: [sh, -c, 'echo "{\"NOTES\": $(ls /notes | grep -c txt$)}"']
      outputs: true
      idempotent: true

plans:
  deploy:
    description: Installs the server and its disk.
    steps:
      - { name: server, kind: Apply, spec: { resources: [service.yaml, statefulset.yaml] } }
      - { name: check, plan: validation }

  validation:
    description: Writes a file, and fetches it over HTTP.
    check: true
    steps:
      - name: fetch
        timeout: 1m
        kind: Exec
        spec:
          pod: '{{instance.name}}-0'
          # Through the Service's name, as a reader would.
          command:
            - sh
            - -c
            - echo "$2" > /notes/.check && [ "$(timeout 5 wget -qO- "http://$1:8080/.check")" = "$2" ]
            - fetch
            - '{{instance.name}}'
            - '{{run.id}}'
          until: exitCode == 0

  write:
    description: Saves a note, in place of any with the same title.
    message: 'Notes kept: {{outputs.count.NOTES}}'
    parameters:
      - { name: TITLE, pattern: '^[a-z0-9-]+$', description: The note's name in its URL. }
      - { name: TEXT, description: What it says. }
    steps:
      - name: write
        kind: Exec
        spec:
          pod: '{{instance.name}}-0'
          # The note is an argument, never part of the script.
          command: [sh, -c, 'printf "%s\n" "$2" > "/notes/$1.txt"', write, '{{args.TITLE}}', '{{args.TEXT}}']
          # Twice does the same as once, so kplan may repeat it when its result is lost.
          idempotent: true
      - { name: count, tasks: [count] }

  restart:
    description: Replaces the server's pod.
    message: 'Notes kept: {{outputs.count.NOTES}}'
    steps:
      - { name: restart, kind: Roll, spec: { statefulSet: '{{instance.name}}', all: true, before: [sync] } }
      - { name: count, tasks: [count] }
      - { name: check, plan: validation }

  erase:
    description: Erases all notes, once someone approves.
    steps:
      - { name: count, tasks: [count] }
      - name: ask
        when: outputs.count.NOTES > 0
        kind: Approve
        spec: { message: 'Erase all {{outputs.count.NOTES}} notes?' }
      - name: erase
        when: outputs.count.NOTES > 0
        kind: Exec
        spec: { pod: '{{instance.name}}-0', command: [sh, -c, 'rm -f /notes/*.txt'] }
      - { name: count-again, tasks: [count] }

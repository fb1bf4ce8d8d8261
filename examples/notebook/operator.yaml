# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: notebook
operatorVersion: 1.1.0
description: Keeps notes on a disk, and serves them over HTTP.

tasks:
  - name: server
    kind: Apply
    spec:
      resources: [service.yaml, statefulset.yaml]
  - name: write
    kind: Exec
    spec:
      pod: '{{instance.name}}-0'
      # The note is an argument, never part of the script.
      command: [sh, -c, 'printf "%s\n" "$2" > "/notes/$1.txt"', write, '{{args.TITLE}}', '{{args.TEXT}}']
      # Twice does the same as once, so kplan may repeat it when its result is lost.
      idempotent: true
  - name: count
    kind: Exec
    spec:
      pod: '{{instance.name}}-0'
      command: [sh, -c, 'echo "{\"NOTES\": $(ls /notes | grep -c txt$)}"']
      outputs: true
      idempotent: true
  - name: fetch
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
  - name: restart
    kind: Roll
    spec:
      statefulSet: '{{instance.name}}'
      all: true
      before: [sync]
  - name: ask
    kind: Approve
    spec:
      message: 'Erase all {{outputs.count.NOTES}} notes?'
  - name: erase
    kind: Exec
    spec:
      pod: '{{instance.name}}-0'
      command: [sh, -c, 'rm -f /notes/*.txt']

plans:
  deploy:
    description: Installs the server and its disk.
    phases:
      - name: main
        steps:
          - { name: server, tasks: [server] }
          - &check { name: check, timeout: 1m, tasks: [fetch] }
  validation:
    description: Writes a file, and fetches it over HTTP.
    check: true
    phases:
      - name: main
        steps: [*check]
  write:
    description: Saves a note, in place of any with the same title.
    message: 'Notes kept: {{outputs.count.NOTES}}'
    parameters:
      - { name: TITLE, pattern: '^[a-z0-9-]+$', description: The note's name in its URL. }
      - { name: TEXT, description: What it says. }
    phases:
      - name: main
        steps:
          - { name: write, tasks: [write, count] }
  restart:
    description: Replaces the server's pod.
    message: 'Notes kept: {{outputs.count.NOTES}}'
    phases:
      - name: main
        steps:
          - { name: restart, tasks: [restart, count] }
          - *check
  erase:
    description: Erases all notes, once someone approves.
    phases:
      - name: main
        steps:
          - { name: count, tasks: [count] }
          - { name: erase, when: outputs.count.NOTES > 0, tasks: [ask, erase, count] }

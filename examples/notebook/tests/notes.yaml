# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: a title cannot be a path
    steps:
      - render: { plan: write, args: { TITLE: ../passwd, TEXT: hello } }
        expect: { error: TITLE }

  - name: a note is never part of the script
    steps:
      - render: { plan: write, args: { TITLE: first, TEXT: $(reboot) } }
        assert:
          - { task: write, that: 'spec.command[5] == args.TEXT && !spec.command[2].contains("reboot")' }

  - name: notes outlive a restart, until they are erased
    namespaceLabels:
      pod-security.kubernetes.io/enforce: restricted
    steps:
      - install: {}
      - trigger: { plan: write, args: { TITLE: first, TEXT: 'It''s "$HOME"; exit 1' } }
      - trigger: { plan: restart }
        assert: [outputs.count.NOTES == 1]
      - update: { parameters: { DISK_SIZE: 1Mi } }
        expect: { state: REFUSED, error: DISK_SIZE }
      - trigger: { plan: erase }
        approve: true
        assert: [outputs.count.NOTES == 0]

{{! Leaves the staged copy where start.sh picks it up. }}
{{> job name="commit" holdsClaim=true}}
      containers:
        - name: commit
          {{> container}}
          command: [sh, -ec, test -d /data/restored || mv /data/incoming /data/restored; sync /data]
          resources: {{params.JOB_RESOURCES}}
          volumeMounts: [{ name: data, mountPath: /data }]
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: "data-{{instance.name}}-0" } }

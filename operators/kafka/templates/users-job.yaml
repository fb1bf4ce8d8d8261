{{> script-job name="users" secrets=(dict "users" params.USERS_SECRET)}}
          args:
            - {{variables.authorizer}}
            {{#if (ne params.ACLS null)}}
            {{! In the Job itself, so that ACLs and logins always come from one rollout. Kubernetes reads $$ as $. }}
            - |
              {{#each params.ACLS as |grants user|}}
              {{#each grants as |resources type|}}
              {{#each (ternary (eq type "cluster") (dict "kafka-cluster" resources) resources) as |operations name|}}
              {{type}} {{replace name "$" "$$"}} {{join operations ","}} {{replace user "$" "$$"}}
              {{/each}}
              {{/each}}
              {{/each}}
            {{/if}}

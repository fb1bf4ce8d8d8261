{{> script-job name="topics" secrets=(dict)}}
          args:
            {{#each params.TOPICS as |topic|}}
            - |
              {{topic.name}} {{default topic.partitions 0}} {{default topic.replicationFactor 0}}
              {{#each (default topic.config (dict)) as |value key|}}
              {{key}}={{value}}
              {{/each}}
            {{/each}}

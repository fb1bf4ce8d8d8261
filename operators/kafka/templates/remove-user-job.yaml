{{> script-job name="remove-user" secrets=(dict)}}
          args: ["{{args.USER}}"]

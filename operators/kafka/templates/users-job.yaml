{{> job job="users" secrets=(dict "users" params.USERS_SECRET)}}
          args: [set]

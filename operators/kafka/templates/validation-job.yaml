{{> validation-job certificate=args.CLIENT_SECRET}}

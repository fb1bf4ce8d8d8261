apiVersion: batch/v1
kind: Job
metadata:
  name: {{instance.name}}-migrate
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 0
      containers:
        - name: migrate
          image: busybox:1.35
          command:
            - sh
            - -c
            - |
              echo "migrating to schema {{args.SCHEMA}}"
              echo "adding column orders.currency"
              echo "building index orders_by_customer"
              case {{args.REHEARSE}} in
                failure) echo 'ERROR: duplicate key (customer, number)=(4711, 2)'; exit 3 ;;
                slow) for part in $(seq 600); do echo "indexed part $part of 600"; sleep 1; done ;;
              esac
              echo ROWS=1284903 > /dev/termination-log

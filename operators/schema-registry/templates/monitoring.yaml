{{> monitoring rules=(replace (file "metrics/alerts.yaml") "REPLICAS" (string params.REPLICAS))}}

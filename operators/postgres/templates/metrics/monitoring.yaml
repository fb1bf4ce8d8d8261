{{> monitoring rules=(replace (file "metrics/alerts.yaml") "STANDBYS" (string (sub params.REPLICAS 1)))}}

{{> monitoring rules=(file "metrics/alerts.yaml")}}
